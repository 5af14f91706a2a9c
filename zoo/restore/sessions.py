"""Choosing a runtime for a model, and getting its graph from the export cache."""

import re
import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from ..errors import InputError, require
from ..files import StrPath
from ..registry import Source, resolve
from ..registry.hub import HUB_CORE, HUB_GRAPH, HUB_MAPS, HubRepo, is_hub
from ..runtimes import FORMATS, GraphInfo, Session, format_of, open_graph
from ..runtimes.graph import PRECISIONS
from .cache import bundled_graph, cached_graph
from .fastest import Choice, fastest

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
    if precision not in (*PRECISIONS, "auto"):
        raise InputError(f"precision is auto or one of {', '.join(PRECISIONS)}, not {precision!r}")
    if not re.fullmatch(r"cpu|cuda(:\d+)?", device):
        raise InputError(f"device is cpu, cuda or cuda:N, not {device!r}")
    place = _place(runtime, device)

    if entry := format_of(model):
        if runtime != "auto" and (RUNTIMES.get(runtime) or runtime) != entry.name:
            raise InputError(
                f"{model} is a file for {entry.name}, not {runtime}; leave the runtime out"
            )
        if weights is not None:
            raise InputError(f"{model} has its own weights; leave the others out")
        session = open_graph(Path(model), place, task)
        if precision not in ("auto", "fp32", session.info.precision):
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
        name = next(name for name in (HUB_CORE, HUB_MAPS, HUB_GRAPH) if name in repo.files)
        return open_graph(repo.fetch(name), place)

    source = resolve(model, weights, task)
    start = cache(partial(_start, source, device))
    return start(*choose(source, runtime, precision, device, start))


def choose(
    source: Source,
    runtime: str,
    precision: str,
    device: str,
    start: Callable[[str, str], Session] | None = None,
) -> Choice:
    """What `auto` stands for."""
    if "auto" not in (runtime, precision):
        return runtime, precision
    # PyTorch runs any module. On a GPU nothing has been timed, so it is the plain choice there too.
    start = start or partial(_start, source, device)
    is_timed = device == "cpu" and not source.identity.architecture.is_own
    if is_timed and (found := fastest(source, runtime, precision, start)):
        return found
    plain = "onnx" if precision == "int8" else "torch"
    return plain if runtime == "auto" else runtime, "fp32" if precision == "auto" else precision


def graph_for(source: Source, runtime: str, precision: str) -> Path | None:
    """The file that a runtime is given for one of the zoo's networks, which may take an export."""
    if (format_name := RUNTIMES[runtime]) is None:
        return None
    if (runtime, precision) == ("tensorrt", "int8"):
        return cached_graph(source, format_name, precision, runtime)
    return bundled_graph(source, format_name, precision) or cached_graph(
        source, format_name, precision
    )


def _place(runtime: str, device: str) -> str:
    """TensorRT is one of ONNX Runtime's providers, which its runner takes as a device."""
    return f"tensorrt:{device.partition(':')[2]}" if runtime == "tensorrt" else device


def _start(source: Source, device: str, runtime: str, precision: str) -> Session:
    format_name, place = RUNTIMES[runtime], _place(runtime, device)
    if format_name and source.identity.architecture.is_own:
        return _exported_now(source, format_name, precision, place)
    if path := graph_for(source, runtime, precision):
        return open_graph(path, place, runtime=format_name)
    return _in_torch(source, precision, device, compiled=runtime == "torch_compile")


def _exported_now(source: Source, format_name: str, precision: str, place: str) -> Session:
    """A user's code can change unseen, so its graph is not cached. Another process may not have it."""
    from ..export import export
    from ..export.job import Reader
    from ..nets import from_source

    with tempfile.TemporaryDirectory(prefix="zoo-", ignore_cleanup_errors=True) as folder:
        path = Path(folder, "graph" + FORMATS[format_name].suffix)
        reader: Reader = "tensorrt" if place.startswith("tensorrt") else "cpu"
        export(from_source(source), path, precision=precision, reader=reader)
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
    # A GPU does the full-size work faster than the host would.
    if device == "cpu":
        info = replace(info, **source.identity.strategy.core())
    return Tuned(from_source(source), info, device, compiled)
