"""ONNX Runtime's CUDA and TensorRT providers."""

import json
import math
import sys
import tempfile
from collections.abc import Callable
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import UnavailableError, naming_exhaustion
from ..files import cache_dir, sha256, writing
from ..registry.identity import METADATA_KEY
from .graph import GraphInfo

CUDA, TENSORRT = "CUDAExecutionProvider", "TensorrtExecutionProvider"
PROBE_SIDE = 128
USUAL, LONGEST = (1080, 1920), 4096  # a TensorRT engine serves sides up to this without a rebuild


def _remedy() -> str:
    installed = {(each.name or "").lower() for each in metadata.distributions()}
    if {"onnxruntime", "onnxruntime-gpu"} <= installed:
        cause = "onnxruntime and onnxruntime-gpu overwrite each other's files; "
    else:
        cause = ""
    return f"{cause}run: pip uninstall -y onnxruntime onnxruntime-gpu && pip install 'onnxruntime-gpu[cuda,cudnn]'"


def shapes(inputs: list[Any], height: int, width: int) -> dict[str, list[int]]:
    """Each input's shape for one picture of that size."""
    found = {}
    for each in inputs:
        sides = iter((height, width))
        found[each.name] = [
            side if isinstance(side, int) else next(sides, 1) if axis else 1
            for axis, side in enumerate(each.shape)
        ]
    return found


def tensorrt_settings(path: Path, inputs: list[Any], info: GraphInfo | None) -> dict[str, Any]:
    # Engines are found by the graph's names, not its weights, so each file gets a folder.
    folder = cache_dir() / "tensorrt" / sha256(path)[:20]
    with writing(folder / "engine"):
        settings: dict[str, Any] = {
            "trt_engine_cache_enable": True,
            "trt_engine_cache_path": str(folder),
            "trt_timing_cache_enable": True,
            "trt_timing_cache_path": str(folder.parent),
            "trt_fp16_enable": bool(info and info.precision == "fp16"),
            "trt_int8_enable": bool(info and info.precision == "int8"),
        }
    if info and not info.size:
        cell = info.identity.architecture.multiple if info.is_core else 1
        side = min(math.isqrt(info.identity.architecture.pixel_limits[0]), LONGEST)
        # It plans memory for the largest shape, so a paper network's profile ends near its tiles'.
        most = min(2 * side, LONGEST)
        sizes = {"min": (1, 1), "opt": [min(x, side) for x in USUAL], "max": (most, most)}
        for name, size in sizes.items():
            each = shapes(inputs, *(-(-x // cell) for x in size))
            listed = (f"{key}:{'x'.join(map(str, shape))}" for key, shape in each.items())
            settings[f"trt_profile_{name}_shapes"] = ",".join(listed)
    return settings


def start(ort: Any, path: Path, device: str, make_options: Callable[[], Any]) -> Any:
    kind, _, index = device.partition(":")
    provider = TENSORRT if kind == "tensorrt" else CUDA
    missing = UnavailableError(f"ONNX Runtime can't start {provider}; {_remedy()}")
    if provider not in ort.get_available_providers():
        raise missing
    if "torch" not in sys.modules:  # which would have loaded CUDA's libraries from their wheels
        ort.preload_dlls()
    plain = ort.InferenceSession(path, make_options(), providers=["CPUExecutionProvider"])
    record = plain.get_modelmeta().custom_metadata_map.get(METADATA_KEY)
    info, inputs = record and GraphInfo.from_json(record), plain.get_inputs()
    gpu = {"device_id": int(index or 0)}
    providers = [(CUDA, gpu | {"use_tf32": 0})]
    if provider == TENSORRT:
        if info and info.grids:
            raise UnavailableError(
                f"TensorRT takes no unsigned 8-bit tensors, as {path} has; load the model by name"
            )
        providers.insert(0, (TENSORRT, gpu | tensorrt_settings(path, inputs, info)))

    with tempfile.TemporaryDirectory(prefix="zoo-") as folder, naming_exhaustion():
        options = make_options()
        options.enable_profiling, options.profile_file_prefix = True, f"{folder}/profile"
        session = ort.InferenceSession(path, options, providers=providers)
        # A provider that fails to start is replaced by the CPU with only a log line.
        if provider not in session.get_providers():
            raise missing
        session.disable_fallback()
        # One that starts may still take no nodes, which only a run shows.
        probe = shapes(inputs, PROBE_SIDE, PROBE_SIDE)
        types = {x.name: {"float": "float32"}.get(x.type[7:-1], x.type[7:-1]) for x in inputs}
        session.run(None, {name: np.ones(shape, types[name]) for name, shape in probe.items()})
        events = json.loads(Path(session.end_profiling()).read_bytes())
    if provider not in {event.get("args", {}).get("provider") for event in events}:
        raise UnavailableError(
            f"{provider} runs no part of {path}; use fp32 or fp16, or runtime torch"
        )
    return session
