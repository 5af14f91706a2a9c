"""Rockchip's compiler and simulator.

It runs in the tool's environment, as `vendor.run_tool` describes, and so imports nothing of the zoo.
"""

import json
import os
import re
import sys
from pathlib import Path

import numpy as np
from rknn.api import RKNN

# A row of the layer table: its number, operator, type and place.
_ROW = re.compile(r"\] \d+\s+(\w+)\s+(?:U?INT\d+|FLOAT\d*)\s+(NPU|CPU|GPU)\b")
_ENDS = ("InputOperator", "OutputOperator")  # the host's buffers


def main(graph: str, compiled: str) -> None:
    # The compiler's table goes to the process's own output, past its log file.
    console = os.dup(1)
    with Path("log.txt").open("w") as file:
        os.dup2(file.fileno(), 1)
        try:
            tool = RKNN(verbose=True)
            tool.config(target_platform="rk3588")
            failed = (
                tool.load_onnx(graph)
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
    # Its names for layouts assume a graph with channels first; this one passes the array as it is.
    np.savez("outputs.npz", *(tool.inference(list(case), data_format="nchw")[0] for case in cases))


if __name__ == "__main__":
    main(*sys.argv[1:])
