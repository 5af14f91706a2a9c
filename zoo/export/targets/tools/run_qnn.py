"""Qualcomm's compiler and emulator for Hexagon, through ONNX Runtime.

It runs in the tool's environment, as `vendor.run_tool` describes, and so imports nothing of the zoo.
"""

import json
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime as ort
import onnxruntime_qnn as qnn


def main(graph: str) -> None:
    ort.register_execution_provider_library(qnn.get_ep_name(), qnn.get_library_path())
    devices = [each for each in ort.get_ep_devices() if each.ep_name == qnn.get_ep_name()]
    options = ort.SessionOptions()
    # Snapdragon 8 Gen 3. Any node that Hexagon does not take then fails the session.
    chip = {"backend_path": qnn.get_qnn_htp_path(), "soc_model": "57", "htp_arch": "75"}
    options.add_provider_for_devices(devices, chip | {"offload_graph_io_quantization": "0"})
    options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
    session = ort.InferenceSession(graph, options)
    session.disable_fallback()
    names = [each.name for each in session.get_inputs()]
    cases = zip(*np.load("cases.npz").values(), strict=True)
    np.savez(
        "outputs.npz",
        *(session.run(None, dict(zip(names, case, strict=True)))[0] for case in cases),
    )
    count = sum(not n.op_type.endswith("uantizeLinear") for n in onnx.load(graph).graph.node)
    Path("report.json").write_text(json.dumps({"operators": count, "on_cpu": []}))


if __name__ == "__main__":
    main(sys.argv[1])
