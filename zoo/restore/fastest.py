"""`auto`: timing the installed runtimes once for each machine and model, and remembering the winner."""

import hashlib
import json
import platform
import re
import time
from collections.abc import Callable
from contextlib import suppress
from importlib import metadata
from importlib.util import find_spec
from itertools import product
from pathlib import Path

import cv2
import numpy as np

from ..errors import ExportError, OutputError, UnavailableError, missing
from ..files import cache_dir, write_bytes
from ..overlap import usable_cores
from ..registry import Source
from ..runtimes import FORMATS, Session
from .cache import EXPORTER_VERSION, bundled_graph, log

Choice = tuple[str, str]  # a runtime and a precision
CANDIDATES = ("onnx", "openvino", "ncnn")
LARGE, SMALL = (720, 1280), (240, 320)  # the timed picture, for an edge model and for any other
ROUNDS, MOST_CALLS, SECONDS = 3, 6, 0.15
MARGIN = 0.95  # of an earlier candidate's time, which a later one must beat


def cpu_name() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    text = cpuinfo.read_text() if cpuinfo.exists() else ""
    found = re.search(r"(?:model name|CPU part)\s*: (.*)", text)
    return found[1] if found else platform.processor()


def cpu_features() -> list[str]:
    features = np._core._multiarray_umath.__cpu_features__  # type: ignore[attr-defined]
    return sorted(name for name, has in features.items() if has)


def versions() -> dict[str, str]:
    found = {}
    for name in ("torch", "onnxruntime", "openvino", "ncnn"):
        with suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(name)
    return found


def smooth_picture(height: int, width: int) -> np.ndarray:
    """Random 8-bit RGB."""
    coarse = np.random.default_rng(0).integers(0, 256, (24, 32, 3), np.uint8)
    return cv2.resize(coarse, (width, height))


def candidates(source: Source, runtime: str, precision: str) -> list[Choice]:
    """What can run here, the most exact first."""
    # x86 has no half-precision arithmetic to gain from.
    half = ["fp16"] if platform.machine().lower() in ("arm64", "aarch64") else []
    precisions = ["fp32", *half, "bf16", "int8"] if precision == "auto" else [precision]
    found = [
        (name, each)
        for each, name in product(precisions, CANDIDATES if runtime == "auto" else [runtime])
        if name in FORMATS and name != "torch" and FORMATS[name].runs_here(each)
    ]
    bundled = [choice for choice in found if bundled_graph(source, *choice)]
    # A model that comes with its graphs starts at once, unless it is asked to try everything.
    if not find_spec("torch") or (bundled and precision != "auto"):
        return bundled
    return found


def fastest(
    source: Source, runtime: str, precision: str, start: Callable[[str, str], Session]
) -> Choice | None:
    """None if no graph can run here."""
    choices = candidates(source, runtime, precision)
    if not choices and not find_spec("torch"):
        raise missing("torch")
    if len(choices) < 2:
        return choices[0] if choices else None
    # Cloud machines share a name and a home folder, but not their instructions.
    machine = cpu_name(), cpu_features(), usable_cores(), versions()
    facts = machine, source.digest, source.identity.as_dict(), EXPORTER_VERSION, choices
    path = cache_dir() / "fastest" / f"{hashlib.sha256(repr(facts).encode()).hexdigest()[:20]}.json"
    with suppress(OSError, ValueError, LookupError, TypeError):
        if (known := tuple(json.loads(path.read_bytes())["choice"])) in choices:
            return known

    log.info(f"Timing {source.identity.name} in {len(choices)} ways, once for this machine")
    seconds = _timings(source, choices, start)
    best = next(iter(seconds))
    for choice, taken in seconds.items():
        best = choice if taken < MARGIN * seconds[best] else best
    times = {" ".join(choice): round(taken * 1e3, 2) for choice, taken in seconds.items()}
    with suppress(OutputError):  # a device's disk may be read-only
        write_bytes(
            path, json.dumps({"model": source.identity.name, "choice": best, "ms": times}).encode()
        )
    return best


def _timings(
    source: Source, choices: list[Choice], start: Callable[[str, str], Session]
) -> dict[Choice, float]:
    """Of whole calls, taken in turns so that a busy moment hurts all alike."""
    picture = smooth_picture(*(LARGE if source.identity.architecture.stands_in_for else SMALL))
    calls, failure = {}, None
    for choice in choices:
        try:
            calls[choice] = source.identity.task.restorer(start(*choice)).timed_call(picture)
        except (ExportError, UnavailableError) as error:  # such as a precision that fails its check
            log.info(f"Passing over {' '.join(choice)}: {error}")
            failure = failure or error
    if failure and not calls:
        raise failure
    seconds = dict.fromkeys(calls, np.inf)
    for _, (choice, call) in product(range(ROUNDS), calls.items()):
        end = time.perf_counter() + SECONDS
        for _ in range(MOST_CALLS):
            before = time.perf_counter()
            call()
            seconds[choice] = min(seconds[choice], time.perf_counter() - before)
            if time.perf_counter() > end:
                break
    return seconds
