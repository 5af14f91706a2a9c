"""Rockchip's compiler and simulator.

It runs in the tool's environment, as `vendor.run_tool` describes, and so imports nothing of the zoo.
"""

import json
import os
import re
import sys
from pathlib import Path

import numpy as np
import onnx
from rknn.api import RKNN

# A row of the layer table: its number, operator, type and place.
_ROW = re.compile(r"\] \d+\s+(\w+)\s+(?:U?INT\d+|FLOAT\d*)\s+(NPU|CPU|GPU)\b")
_ENDS = ("InputOperator", "OutputOperator")  # the host's buffers


def state_clamps(graph: onnx.GraphProto) -> None:
    """The core leaves them to the rounding, but this compiler merges convolutions across a rounding."""
    nodes, convolved = [], {node.output[0] for node in graph.node if node.op_type == "Conv"}
    for node in graph.node:
        name = node.output[0]
        if (
            name.startswith(("relu", "hardtanh"))
            and node.op_type == "QuantizeLinear"
            and node.input[0] in convolved
        ):
            nodes.append(onnx.helper.make_node("Relu", [node.input[0]], [f"{name}.clamped"]))
            node.input[0] = f"{name}.clamped"
        nodes.append(node)
    graph.ClearField("node")
    graph.node.extend(nodes)


def channels_first(graph: str) -> str:
    """Without the core's transposes, which overflow the NPU's registers at 1080p. Its runtime transposes instead."""
    model = onnx.load(graph)
    first, *_, last = (node for node in model.graph.node if node.op_type == "Transpose")
    for node, end in ((first, model.graph.input[0]), (last, model.graph.output[0])):
        node.op_type = "Identity"
        node.ClearField("attribute")
        shape = end.type.tensor_type.shape.dim
        batch, height, width, channels = (side.dim_value for side in shape)
        for side, length in zip(shape, (batch, channels, height, width), strict=True):
            side.dim_value = length
    state_clamps(model.graph)
    onnx.save(model, "planar.onnx")
    return "planar.onnx"


def main(graph: str, compiled: str) -> None:
    # The compiler's table goes to the process's own output, past its log file.
    console = os.dup(1)
    with Path("log.txt").open("w") as file:
        os.dup2(file.fileno(), 1)
        try:
            tool = RKNN(verbose=True)
            tool.config(target_platform="rk3588")
            failed = (
                tool.load_onnx(channels_first(graph))
                or tool.build(do_quantization=False)
                or tool.export_rknn(compiled)
            )
        finally:
            sys.stdout.flush()
            os.dup2(console, 1)
            print(log := Path("log.txt").read_text(errors="replace"))
    if failed:
        sys.exit("the build failed")
    rows = [row for row in _ROW.findall(log) if row[0] not in _ENDS]
    if not rows:
        sys.exit("the log has no table of layers")
    on_cpu = [operator for operator, place in rows if place != "NPU"]
    Path("report.json").write_text(json.dumps({"operators": len(rows), "on_cpu": on_cpu}))
    cases = list(zip(*np.load("cases.npz").values(), strict=True))
    if cases:
        tool.init_runtime()
    results = (tool.inference(list(case), data_format="nhwc")[0] for case in cases)
    np.savez("outputs.npz", *(result.transpose(0, 2, 3, 1) for result in results))


if __name__ == "__main__":
    main(*sys.argv[1:])
