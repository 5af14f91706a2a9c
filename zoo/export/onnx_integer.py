"""An edge core in ONNX with every tensor in 8 bits, its input and output too."""

import copy
from collections import Counter
from collections.abc import Iterator

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

from ..errors import ExportError
from ..runtimes.graph import Grid
from .job import Job
from .onnx_int8 import Writer
from .samples import probes

_CLAMPS = ("Relu", "Clip")
# These keep their input's grid, as accelerators need.
_MOVES = ("Transpose", "Resize", "AveragePool", "MaxPool", "Reshape")


def _grids(model: onnx.ModelProto, job: Job) -> dict[str, Grid]:
    assert job.plan and job.plan.ranges and job.info.grids
    shown, (source,) = copy.deepcopy(model), job.info.input_names
    names = [name for node in model.graph.node for name in node.output]
    shown.graph.ClearField("output")
    shown.graph.output.extend(map(helper.make_empty_tensor_value_info, names))
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(shown.SerializeToString(), options)

    def tensors_of(probe: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
        return zip(names, session.run(None, {source: probe}), strict=True)

    ranges = job.plan.ranges.matched(probes(job.info), tensors_of)
    grids = {name: Grid.spanning(ends) for name, ends in ranges.items()}
    grids[source], grids[job.info.output_name] = job.info.grids
    for node in model.graph.node:
        if node.output[0] == job.info.output_name:
            grids[node.input[0]] = job.info.grids[1]
        elif node.op_type in _MOVES:
            grids[node.output[0]] = grids[node.input[0]]
        elif node.output[0] not in grids:
            raise ExportError(f"the converter added a {node.op_type}, which has no 8-bit range")
    return grids


def _without_clamps(nodes: list[onnx.NodeProto]) -> list[onnx.NodeProto]:
    """Rounding to the clamped tensor's grid clamps it too."""
    readers = Counter(name for node in nodes for name in node.input)
    makers, kept = {node.output[0]: node for node in nodes}, []
    for node in nodes:
        maker = makers.get(node.input[0])
        is_own = maker is not None and readers[node.input[0]] == 1 and maker.op_type not in _MOVES
        if maker is not None and node.op_type in _CLAMPS and is_own:
            maker.output[0] = node.output[0]
        else:
            kept.append(node)
    return kept


def to_integer(model: onnx.ModelProto, job: Job) -> onnx.ModelProto:
    assert job.plan
    graph, writer, grids = model.graph, Writer(), _grids(model, job)
    floats = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    job.plan.check_written(floats[n.input[1]].tobytes() for n in graph.node if n.op_type == "Conv")
    source, result = graph.input[0].name, graph.output[0].name
    entry = writer.dequantised(source, f"{source}.float", grids[source])
    for node in _without_clamps(list(graph.node)):
        made = node.output[0]
        if node.op_type == "Conv":
            layer = job.plan.layers[floats[node.input[1]].tobytes()]
            node.input[1] = writer.by_channel(f"{made}.weights", layer.weights, layer.scales)
            if node.input[2:]:
                steps = layer.scales * np.float32(grids[node.input[0]].scale)
                bias = np.rint(floats[node.input[2]] / steps).clip(-(2**30), 2**30)
                node.input[2] = writer.by_channel(f"{made}.bias", bias.astype(np.int32), steps)
        elif node.op_type in ("Add", "Sub", "Mul"):
            for index, name in enumerate(node.input):
                if (value := floats.get(name)) is not None:
                    grid = Grid.spanning((min(0, value.min()), max(0, value.max())))
                    stored = writer.constant(f"{made}.{index}.bytes", np.array(grid.encode(value)))
                    node.input[index] = writer.dequantised(stored, f"{made}.{index}", grid)
        node.input[:] = [entry if name == source else name for name in node.input]
        node.output[0] = f"{made}.exact"
        writer.nodes.append(node)
        if made == result:
            writer.quantised(node.output[0], result, grids[made])
        else:
            writer.through_bytes(node.output[0], made, grids[made])
    for end in (graph.input[0], graph.output[0]):
        end.type.tensor_type.elem_type = onnx.TensorProto.UINT8
    return writer.finish(model)
