"""ONNX Runtime, on the CPU or through its CUDA or TensorRT provider."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import ModelError, UnavailableError, require
from ..overlap import usable_cores
from ..registry.identity import METADATA_KEY
from .graph import GraphInfo, Session

_PROVIDERS = {
    "cpu": "CPUExecutionProvider",
    "cuda": "CUDAExecutionProvider",
    "tensorrt": "TensorrtExecutionProvider",
}


class ForeignError(ModelError):
    """A sound file without the zoo's record."""


def start(path: Path, device: str) -> Any:
    """An `InferenceSession` that runs on `device`, or an error."""
    ort = require("onnxruntime")
    kind, _, index = device.partition(":")
    provider = _PROVIDERS[kind]
    missing = UnavailableError(
        f"ONNX Runtime can't start {provider}; install onnxruntime-gpu and its CUDA libraries"
    )
    if provider not in ort.get_available_providers():
        raise missing

    options = ort.SessionOptions()
    options.log_severity_level = 3
    # Its own default counts the host's cores, whatever this process may use.
    if usable_cores() != os.cpu_count():
        options.intra_op_num_threads = usable_cores()
    # Otherwise idle threads keep spinning while the next file is decoded.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    # A plan per input size holds a second copy of the working memory.
    options.enable_mem_pattern = False
    gpu = {"device_id": int(index or 0)}
    cuda = (_PROVIDERS["cuda"], gpu | {"use_tf32": 0})
    providers = {"cpu": [provider], "cuda": [cuda], "tensorrt": [(provider, gpu), cuda]}[kind]
    session = ort.InferenceSession(path, options, providers=providers)
    # A provider that fails to start is replaced by the CPU with only a log line.
    if provider not in session.get_providers():
        raise missing
    session.disable_fallback()
    return session


class Runner(Session):
    def __init__(self, path: Path, device: str) -> None:
        self.session = start(path, device)
        metadata = self.session.get_modelmeta().custom_metadata_map
        if METADATA_KEY not in metadata:
            raise ForeignError(f"{path} was not written by zoo export; give its task, as --task")
        self.info = GraphInfo.from_json(metadata[METADATA_KEY])

    def __call__(self, *inputs: np.ndarray) -> np.ndarray:
        return self.session.run(None, dict(zip(self.info.input_names, inputs, strict=True)))[0]
