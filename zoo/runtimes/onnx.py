"""ONNX Runtime, on the CPU or through its CUDA or TensorRT provider."""

import os
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import ModelError, naming_exhaustion, require
from ..overlap import usable_cores
from ..registry.identity import METADATA_KEY
from .graph import GraphInfo, Session


class ForeignError(ModelError):
    """A sound file without the zoo's record."""


def _options(ort: Any) -> Any:
    options = ort.SessionOptions()
    options.log_severity_level = 3
    # Its own default counts the host's cores, whatever this process may use.
    if usable_cores() != os.cpu_count():
        options.intra_op_num_threads = usable_cores()
    # Otherwise idle threads keep spinning while the next file is decoded.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    # x86 without VNNI overflows on full-range 8-bit weights, as in the files for accelerators.
    options.add_session_config_entry("session.x64quantprecision", "1")
    # A plan per input size holds a second copy of the working memory.
    options.enable_mem_pattern = False
    return options


def start(path: Path, device: str) -> Any:
    """An `InferenceSession` that runs on `device`, or an error."""
    ort = require("onnxruntime")
    if device == "cpu":
        return ort.InferenceSession(path, _options(ort), providers=["CPUExecutionProvider"])
    from . import onnx_gpu

    return onnx_gpu.start(ort, path, device, partial(_options, ort))


class Runner(Session):
    def __init__(self, path: Path, device: str) -> None:
        self.session = start(path, device)
        metadata = self.session.get_modelmeta().custom_metadata_map
        if METADATA_KEY not in metadata:
            raise ForeignError(f"{path} was not written by zoo export; give its task, as --task")
        self.info = GraphInfo.from_json(metadata[METADATA_KEY])

    def __call__(self, *inputs: np.ndarray) -> np.ndarray:
        with naming_exhaustion():
            return self.session.run(None, dict(zip(self.info.input_names, inputs, strict=True)))[0]
