"""ncnn's Vulkan back end, on any GPU or on software Vulkan.

It runs in the tool's environment, as `vendor.run_tool` describes, and so imports nothing of the zoo.
"""

import json
import os
import sys
from pathlib import Path

import ncnn
import numpy as np

NO_DEVICE = 3


def main(graph: Path) -> None:
    if not ncnn.get_gpu_count():
        sys.exit(NO_DEVICE)
    net = ncnn.Net()
    net.opt.use_vulkan_compute = True
    if net.load_param(str(graph)) or net.load_model(str(graph.with_suffix(".bin"))):
        sys.exit("ncnn refused the layers or the weights")
    on_cpu = [layer.type for layer in net.layers() if not layer.support_vulkan]
    Path("report.json").write_text(json.dumps({"operators": len(net.layers()), "on_cpu": on_cpu}))
    results = []
    for picture, *others in zip(*np.load("cases.npz").values(), strict=True):
        arrays = [np.ascontiguousarray(array) for array in (picture[0], *others)]
        with net.create_extractor() as extractor:
            for index, array in enumerate(arrays):
                extractor.input(f"in{index}", ncnn.Mat(array).clone())
            results.append(np.array(extractor.extract("out0")[1])[None])
    np.savez("outputs.npz", *results)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
    os._exit(0)  # some drivers crash as they are unloaded
