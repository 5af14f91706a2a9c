"""Writing an 8-bit plan into an ONNX graph, as QuantizeLinear and DequantizeLinear nodes."""

import numpy as np
import onnx
from onnx import helper, numpy_helper

from ..runtimes.graph import Grid
from .int8 import Plan, Range

LEVELS = 64  # x86 without VNNI overflows on full-range weights


class Writer:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: dict[str, np.ndarray] = {}

    def constant(self, name: str, value: np.ndarray) -> str:
        self.constants[name] = value
        return name

    def node(self, kind: str, inputs: list[str], output: str, **attributes: int) -> str:
        self.nodes.append(helper.make_node(kind, inputs, [output], output, **attributes))  # type: ignore[arg-type]
        return output

    def _grid(self, name: str, grid: Grid) -> list[str]:
        return [
            self.constant(f"{name}.step", np.array(grid.scale, np.float32)),
            self.constant(f"{name}.zero", np.array(grid.zero, grid.type)),
        ]

    def quantised(self, source: str, target: str, grid: Grid) -> str:
        return self.node("QuantizeLinear", [source, *self._grid(target, grid)], target)

    def dequantised(self, source: str, target: str, grid: Grid) -> str:
        return self.node("DequantizeLinear", [source, *self._grid(source, grid)], target)

    def through_bytes(self, source: str, target: str, grid: Grid) -> str:
        return self.dequantised(self.quantised(source, f"{target}.bytes", grid), target, grid)

    def by_channel(self, name: str, integers: np.ndarray, scales: np.ndarray) -> str:
        inputs = [
            self.constant(f"{name}.integers", integers),
            self.constant(f"{name}.steps", scales),
            self.constant(f"{name}.zeros", np.zeros(len(scales), integers.dtype)),
        ]
        return self.node("DequantizeLinear", inputs, name, axis=0)

    def finish(self, model: onnx.ModelProto) -> onnx.ModelProto:
        graph, used = model.graph, {name for node in self.nodes for name in node.input}
        constants = [tensor for tensor in graph.initializer if tensor.name in used]
        constants += [numpy_helper.from_array(x, name) for name, x in self.constants.items()]
        graph.CopyFrom(
            helper.make_graph(self.nodes, graph.name, graph.input, graph.output, constants)
        )
        return model


def _symmetric(ends: Range) -> Grid:
    return Grid("int8", max(map(abs, ends)) / 127, 0)


def to_int8(
    model: onnx.ModelProto, plan: Plan, round_outputs: bool, signed: bool = False
) -> onnx.ModelProto:
    """ONNX Runtime needs `round_outputs` to use its integer kernels. OpenVINO is better without.

    TensorRT takes only `signed` integers whose zero is 0.
    """
    graph, writer, grid = model.graph, Writer(), _symmetric if signed else Grid.spanning
    floats = {tensor.name: tensor for tensor in graph.initializer}
    kernels = (node.input[1] for node in graph.node if node.op_type == "Conv")
    keys = {
        name: numpy_helper.to_array(floats[name]).tobytes() for name in kernels if name in floats
    }
    plan.check_written(keys.values())
    # A clamp becomes part of the rounding of the next layer's input.
    clamped = {node.input[0] for node in graph.node if node.op_type in ("Relu", "Clip")}
    for node in graph.node:
        name = node.input[1] if node.op_type == "Conv" else ""
        layer = plan.layers.get(keys.get(name, b""))
        if not layer:
            writer.nodes.append(node)
            continue
        result = node.output[0]
        node.input[0] = writer.through_bytes(
            node.input[0], f"{result}.input", grid(layer.input_range)
        )
        node.input[1] = writer.by_channel(f"{result}.weights", layer.weights, layer.scales)
        writer.nodes.append(node)
        if round_outputs and result not in clamped:
            node.output[0] = f"{result}.exact"
            writer.through_bytes(node.output[0], result, grid(layer.output_range))
    return writer.finish(model)
