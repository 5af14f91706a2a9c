"""OpenVINO on the CPU."""

from pathlib import Path

import numpy as np

from ..errors import UnavailableError, require
from ..registry.identity import METADATA_KEY
from .graph import GraphInfo, Session


class Runner(Session):
    def __init__(self, path: Path, device: str) -> None:
        core = require("openvino", "openvino").Core()
        model = core.read_model(path)
        self.info = GraphInfo.from_json(model.get_rt_info([METADATA_KEY]).astype(str))
        native = core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")
        if self.info.precision == "bf16" and "BF16" not in native:
            raise UnavailableError("this CPU has no bfloat16 instructions; use fp32")
        # Left alone, OpenVINO computes in 16 bits wherever the CPU can.
        hint = {"bf16": "bf16", "fp16": "f16" if "FP16" in native else "f32"}.get(
            self.info.precision, "f32"
        )
        settings = {"INFERENCE_PRECISION_HINT": hint, "PERFORMANCE_HINT": "LATENCY"}
        self.model = core.compile_model(model, "CPU", settings)

    def __call__(self, *inputs: np.ndarray) -> np.ndarray:
        return self.model(list(inputs))[0]
