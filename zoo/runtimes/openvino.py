"""OpenVINO on the CPU."""

import threading
from pathlib import Path

import numpy as np

from ..errors import UnavailableError, require
from ..registry.identity import METADATA_KEY
from .graph import GraphInfo, Session


def has_bfloat16() -> bool:
    core = require("openvino", "openvino").Core()
    return "BF16" in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")


def is_usable(precision: str) -> bool:
    return precision != "bf16" or has_bfloat16()


class Runner(Session):
    def __init__(self, path: Path, device: str) -> None:
        core = require("openvino", "openvino").Core()
        model = core.read_model(path)
        place = ["framework", METADATA_KEY] if path.suffix == ".onnx" else [METADATA_KEY]
        self.info = GraphInfo.from_json(model.get_rt_info(place).astype(str))
        native = core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")
        if not is_usable(self.info.precision):
            raise UnavailableError(
                "this CPU has no bfloat16 instructions; use runtime torch, or fp32"
            )
        # Left alone, OpenVINO computes in 16 bits wherever the CPU can.
        hint = {"bf16": "bf16", "fp16": "f16" if "FP16" in native else "f32"}.get(
            self.info.precision, "f32"
        )
        settings = {"INFERENCE_PRECISION_HINT": hint, "PERFORMANCE_HINT": "LATENCY"}
        self.model = core.compile_model(model, "CPU", settings)
        self.turn = threading.Lock()

    def __call__(self, *inputs: np.ndarray) -> np.ndarray:
        with self.turn:
            return self.model(list(inputs))[0]
