"""Writing an 8-bit plan into an ONNX graph, as QuantizeLinear and DequantizeLinear nodes."""

import numpy as np
import onnx
from onnx import helper, numpy_helper

from .int8 import Plan, Range

LEVELS = 64  # x86 without VNNI overflows on full-range weights


class _Writer:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: dict[str, np.ndarray] = {}

    def constant(self, name: str, value: np.ndarray) -> str:
        self.constants[name] = value
        return name

    def node(self, kind: str, inputs: list[str], output: str, **attributes: int) -> str:
        self.nodes.append(helper.make_node(kind, inputs, [output], output, **attributes))  # type: ignore[arg-type]
        return output

    def through_bytes(self, source: str, target: str, ends: Range) -> str:
        step = (ends[1] - ends[0]) / 255
        grid = [
            self.constant(f"{target}.step", np.array(step, np.float32)),
            self.constant(f"{target}.zero", np.array(round(-ends[0] / step), np.uint8)),
        ]
        packed = self.node("QuantizeLinear", [source, *grid], f"{target}.bytes")
        return self.node("DequantizeLinear", [packed, *grid], target)


def to_int8(model: onnx.ModelProto, plan: Plan, round_outputs: bool) -> onnx.ModelProto:
    """ONNX Runtime needs `round_outputs` to use its integer kernels. OpenVINO is better without."""
    graph, writer = model.graph, _Writer()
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
        grid = [
            writer.constant(f"{name}.int8", layer.weights),
            writer.constant(f"{name}.steps", layer.scales),
            writer.constant(f"{name}.zeros", np.zeros(len(layer.scales), np.int8)),
        ]
        node.input[0] = writer.through_bytes(node.input[0], f"{result}.input", layer.input_range)
        node.input[1] = writer.node("DequantizeLinear", grid, f"{result}.weights", axis=0)
        writer.nodes.append(node)
        if round_outputs and result not in clamped:
            node.output[0] = f"{result}.exact"
            writer.through_bytes(node.output[0], result, layer.output_range)

    used = {name for node in writer.nodes for name in node.input}
    constants = [tensor for name, tensor in floats.items() if name in used]
    constants += [numpy_helper.from_array(value, name) for name, value in writer.constants.items()]
    model.graph.CopyFrom(
        helper.make_graph(writer.nodes, graph.name, graph.input, graph.output, constants)
    )
    return model
