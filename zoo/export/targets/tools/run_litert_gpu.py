"""LiteRT's GPU accelerator, on any GPU or on software Vulkan.

It runs in the tool's environment, as `vendor.run_tool` describes, and so imports nothing of the zoo.
"""

import json
import sys
from pathlib import Path

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.compiled_model import CompiledModel
from ai_edge_litert.hardware_accelerator import HardwareAccelerator


def main(graph: str) -> None:
    try:
        model = CompiledModel.from_file(graph, hardware_accel=HardwareAccelerator.GPU)
    except RuntimeError:
        # The log says which operators it lacks, or that there is no adapter.
        sys.exit(1)
    count = schema.Model.GetRootAs(Path(graph).read_bytes()).Subgraphs(0).OperatorsLength()
    on_cpu = [] if model.is_fully_accelerated() else ["unnamed"]
    Path("report.json").write_text(json.dumps({"operators": count, "on_cpu": on_cpu}))
    (key,) = model.get_signature_list()
    shape, results = model.get_output_tensor_details(key)["output_0"]["shape"], []
    for case in zip(*np.load("cases.npz").values(), strict=True):
        inputs = {
            f"args_{i}": model.create_input_buffer_by_name(key, f"args_{i}")
            for i in range(len(case))
        }
        for buffer, array in zip(inputs.values(), case, strict=True):
            buffer.write(np.ascontiguousarray(array))
        output = model.create_output_buffer_by_name(key, "output_0")
        model.run_by_name(key, inputs, {"output_0": output})
        results.append(output.read(int(np.prod(shape)), np.float32).reshape(shape))
    np.savez("outputs.npz", *results)


if __name__ == "__main__":
    main(sys.argv[1])
