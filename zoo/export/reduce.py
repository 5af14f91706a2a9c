"""Reducing an ONNX graph's precision. The layers that carry the picture itself stay float32."""

import tempfile
from pathlib import Path

import numpy as np
import onnx
from onnxruntime import quantization
from onnxruntime.transformers.float16 import convert_float_to_float16
from onnxruntime.transformers.onnx_model import OnnxModel

from .job import Job

MIN_CHANNELS = 16


def _feature_convs(model: onnx.ModelProto) -> list[onnx.NodeProto]:
    """Convolutions from features to features, in order; not those that read or write pixels."""
    shapes = {tensor.name: tensor.dims for tensor in model.graph.initializer}

    def inner(node: onnx.NodeProto) -> bool:
        outputs, inputs = shapes[node.input[1]][:2]
        grouped = any(a.name == "group" and a.i > 1 for a in node.attribute)
        return outputs >= MIN_CHANNELS and (inputs >= MIN_CHANNELS or grouped)

    return [
        node
        for node in model.graph.node
        if node.op_type in ("Conv", "ConvTranspose") and inner(node)
    ]


def to_fp16(model: onnx.ModelProto) -> onnx.ModelProto:
    """Half precision for the feature convolutions and what lies directly between them."""
    half = {node.name for node in _feature_convs(model)}
    features: set[str] = set()
    for node in model.graph.node:
        follows = node.op_type in ("Relu", "LeakyRelu", "Add") and features.intersection(node.input)
        if node.name in half or follows:
            half.add(node.name)
            features.update(node.output)
    kept = [node.name for node in model.graph.node if node.name not in half]
    # The converter's own floor would move every weight that is already zero in float16.
    reduced = convert_float_to_float16(
        model, min_positive_val=6e-8, keep_io_types=True, node_block_list=kept
    )
    wrapper = OnnxModel(reduced)
    wrapper.remove_cascaded_cast_nodes()
    wrapper.topological_sort()
    return wrapper.model


class _Reader(quantization.CalibrationDataReader):
    def __init__(self, job: Job) -> None:
        self.names, self.inputs = job.info.input_names, job.calibration_inputs()

    def get_next(self) -> dict[str, np.ndarray] | None:
        inputs = next(self.inputs, None)
        return None if inputs is None else dict(zip(self.names, inputs, strict=True))


def _residual_branches(model: onnx.ModelProto) -> list[str]:
    """Every `conv → ReLU → conv` whose result is added to its own input."""
    maker = {node.output[0]: node for node in model.graph.node}
    names = []
    for add in model.graph.node:
        for skip, branch in (add.input, add.input[::-1]) if add.op_type == "Add" else ():
            chain: list[onnx.NodeProto] = []
            while branch in maker and branch != skip and len(chain) < 5:
                chain.append(maker[branch])
                branch = chain[-1].input[0]
            if (
                branch == skip
                and chain
                and all(n.op_type in ("Conv", "Relu", "Clip") for n in chain)
            ):
                names += [node.name for node in chain]
    return names


def to_int8(model: onnx.ModelProto, job: Job) -> onnx.ModelProto:
    """Eight bits inside the residual branches, which hold most of the arithmetic.

    The sums that they add to stay float, so rounding does not pile up or band the picture.
    """
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder) / "float.onnx", Path(folder) / "int8.onnx"
        onnx.save(model, source)
        quantization.quantize_static(
            source,
            target,
            _Reader(job),
            nodes_to_quantize=_residual_branches(model),
            per_channel=True,
            reduce_range=True,  # x86 without VNNI overflows on full-range weights
            activation_type=quantization.QuantType.QUInt8,
            weight_type=quantization.QuantType.QInt8,
        )
        return onnx.load(target)
