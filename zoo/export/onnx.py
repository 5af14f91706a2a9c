"""ONNX: one self-contained, simplified file."""

from pathlib import Path

import onnx
import onnxsim
import torch

from ..registry.identity import METADATA_KEY
from . import onnx_fp16, onnx_int8, onnx_integer, onnx_opset
from .job import OPSET, Job

INTEGERS = "uint8"
LEVELS = onnx_int8.LEVELS


def trace(job: Job) -> onnx.ModelProto:
    """What `torch.onnx.export` gives, with no further work."""
    program = torch.onnx.export(
        job.module,
        job.example(batch=2),
        input_names=job.info.input_names,
        output_names=[job.info.output_name],
        dynamic_shapes=job.dynamic_shapes("batch", "height", "width"),
        opset_version=max(job.opset, OPSET),
        dynamo=True,
        verbose=False,
    )
    assert program is not None
    return program.model_proto


def simplified(job: Job) -> onnx.ModelProto:
    # onnxsim's own verdict compares no numbers; the parity check does.
    # An 8-bit plan finds its layers by their weights, so no scale may be folded into those.
    folds = ["fuse_mul_into_conv", "fuse_preceding_mul_into_conv"]
    model, _ = onnxsim.simplify(
        trace(job), skipped_optimizers=folds if job.info.precision == "int8" else None
    )
    # The exporter notes source files and stack traces on nearly everything.
    graph = model.graph
    for part in (
        graph,
        *graph.node,
        *graph.input,
        *graph.output,
        *graph.value_info,
        *graph.initializer,
    ):
        part.ClearField("metadata_props")
        part.ClearField("doc_string")
    return model


def _unfusable(model: onnx.ModelProto) -> None:
    """OpenCV fuses a sum into the convolution before it, and then can't broadcast. A Reshape keeps them apart."""
    graph = model.graph
    sides = {
        each.name: [side.dim_value for side in each.type.tensor_type.shape.dim[2:]]
        for each in graph.value_info
    }
    convolved, nodes = {node.output[0] for node in graph.node if node.op_type == "Conv"}, []
    for node in graph.node:
        if node.op_type == "Add" and [sides.get(name) for name in node.input].count([1, 1]) == 1:
            for index, name in enumerate(node.input):
                if name in convolved:
                    node.input[index] = f"{node.output[0]}.{index}"
                    nodes.append(
                        onnx.helper.make_node("Reshape", [name, "same"], [node.input[index]])
                    )
        nodes.append(node)
    if len(nodes) > len(graph.node):
        graph.initializer.append(
            onnx.helper.make_tensor("same", onnx.TensorProto.INT64, [4], [0] * 4)
        )
        graph.ClearField("node")
        graph.node.extend(nodes)


def write(model: onnx.ModelProto, job: Job, path: Path) -> None:
    onnx.helper.set_model_props(model, {METADATA_KEY: job.info.to_json()})
    path.write_bytes(model.SerializeToString())


def convert(job: Job, path: Path) -> None:
    model = simplified(job)
    if job.info.size and job.reader == "cpu" and job.info.io != "core":
        _unfusable(model)
    if job.opset < OPSET:
        model = onnx_opset.lowered(model, job.opset)
    if job.info.grids:
        model = onnx_integer.to_integer(model, job)
    elif job.plan:
        signed = job.reader == "tensorrt"
        model = onnx_int8.to_int8(model, job.plan, round_outputs=not signed, signed=signed)
    write(onnx_fp16.to_fp16(model) if job.info.precision == "fp16" else model, job, path)
