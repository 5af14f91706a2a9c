"""ONNX Runtime, on the CPU or through its CUDA or TensorRT provider."""

import os
from pathlib import Path

import numpy as np

from ..errors import UnavailableError, require
from ..overlap import usable_cores
from ..registry.identity import METADATA_KEY
from .graph import GraphInfo, Session

_PROVIDERS = {
    "cpu": "CPUExecutionProvider",
    "cuda": "CUDAExecutionProvider",
    "tensorrt": "TensorrtExecutionProvider",
}


class Runner(Session):
    def __init__(self, path: Path, device: str) -> None:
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
        self.session = ort.InferenceSession(path, options, providers=providers)
        # A provider that fails to start is replaced by the CPU with only a log line.
        if provider not in self.session.get_providers():
            raise missing
        self.session.disable_fallback()
        self.info = GraphInfo.from_json(
            self.session.get_modelmeta().custom_metadata_map[METADATA_KEY]
        )

    def __call__(self, *inputs: np.ndarray) -> np.ndarray:
        return self.session.run(None, dict(zip(self.info.input_names, inputs, strict=True)))[0]
