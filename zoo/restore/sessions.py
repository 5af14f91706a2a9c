"""Choosing a runtime for a model, and getting its graph from the export cache."""

import re
import tempfile
from dataclasses import replace
from pathlib import Path

from ..errors import InputError, require
from ..files import StrPath
from ..registry import Architecture, Source, resolve
from ..registry.hub import HUB_GRAPH, HUB_MAPS, HubRepo, is_hub
from ..runtimes import FORMATS, GraphInfo, Session, format_of, open_graph
from ..runtimes.graph import PRECISIONS
from .cache import cached_graph

# Runtime → the format that it runs; None for PyTorch, which runs the network itself.
RUNTIMES = {
    "onnx": "onnx", "tensorrt": "onnx", "openvino": "openvino", "ncnn": "ncnn",
    "torch": None, "torch_compile": None,
}  # fmt: skip
TORCH_PRECISIONS = ("fp32", "fp16", "bf16")


def open_session(
    model: StrPath,
    runtime: str,
    precision: str,
    device: str,
    weights: StrPath | None = None,
    task: str | None = None,
) -> Session:
    runtime = {"onnxruntime": "onnx"}.get(runtime, runtime)
    if precision not in PRECISIONS:
        raise InputError(f"precision is one of {', '.join(PRECISIONS)}, not {precision!r}")
    if not re.fullmatch(r"cpu|cuda(:\d+)?", device):
        raise InputError(f"device is cpu, cuda or cuda:N, not {device!r}")
    # TensorRT is one of ONNX Runtime's providers, which its runner takes as a device.
    place = f"tensorrt:{device.partition(':')[2]}" if runtime == "tensorrt" else device

    if entry := format_of(model):
        if runtime != "auto" and (RUNTIMES.get(runtime) or runtime) != entry.name:
            raise InputError(
                f"{model} is a file for {entry.name}, not {runtime}; leave the runtime out"
            )
        if weights is not None:
            raise InputError(f"{model} has its own weights; leave the others out")
        session = open_graph(Path(model), place, task)
        if precision not in ("fp32", session.info.precision):
            raise InputError(
                f"{model} was exported as {session.info.precision}; export it again for {precision}"
            )
        return session
    if runtime != "auto" and runtime not in RUNTIMES:
        raise InputError(
            f"runtime is auto or one of {', '.join(RUNTIMES)}; for {runtime}, load an exported file"
        )
    if (
        is_hub(model)
        and weights is None
        and precision == "fp32"
        and (RUNTIMES.get(runtime) == "onnx" or (runtime, device) == ("auto", "cpu"))
    ):
        repo = HubRepo.open(str(model))
        return open_graph(repo.fetch(HUB_MAPS if HUB_MAPS in repo.files else HUB_GRAPH), place)

    source = resolve(model, weights, task)
    if runtime == "auto":
        runtime = fastest_runtime(source.identity.architecture, precision, device)
    if format_name := RUNTIMES[runtime]:
        if source.identity.architecture.is_own:
            return _exported_now(source, format_name, precision, place)
        return open_graph(cached_graph(source, format_name, precision), place)
    return _in_torch(source, precision, device, compiled=runtime == "torch_compile")


def fastest_runtime(architecture: Architecture, precision: str, device: str) -> str:
    if device != "cpu":
        return "torch"
    names = architecture.int8_runtimes if precision == "int8" else architecture.runtimes
    formats = (FORMATS[name] for name in names)
    return next((f.name for f in formats if f.runs_here(precision)), "torch")


def _exported_now(source: Source, format_name: str, precision: str, place: str) -> Session:
    """A user's code can change unseen, so its graph is not cached. Another process may not have it."""
    from ..export import export
    from ..nets import from_source

    with tempfile.TemporaryDirectory(prefix="zoo-", ignore_cleanup_errors=True) as folder:
        path = Path(folder, "graph" + FORMATS[format_name].suffix)
        export(from_source(source), path, precision=precision)
        return open_graph(path, place)


def _in_torch(source: Source, precision: str, device: str, compiled: bool) -> Session:
    if precision not in TORCH_PRECISIONS:
        raise InputError(
            f"PyTorch runs {', '.join(TORCH_PRECISIONS)}, not {precision}; use runtime onnx"
        )
    require("torch")
    from ..nets import from_source
    from ..runtimes.torch import Tuned

    info = GraphInfo(source.identity, precision)
    if device == "cpu":
        info = replace(info, **source.identity.strategy.core())
    return Tuned(from_source(source), info, device, compiled)
