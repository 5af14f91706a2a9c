"""Times one model in one runtime, in a process of its own so that the peak memory is its own.

It reads a `Request` as JSON from its argument, and prints one JSON line for each size.
"""

import json
import re
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import ZooError
from ..registry.architectures import UNTILED
from ..restore import load
from ..restore.fastest import smooth_picture
from ..runtimes import GraphInfo

BASELINES = ("eager", "plain")
MAX_RUNS = 30
SECONDS_A_SIZE = 1.0


@dataclass(frozen=True)
class Request:
    model: str
    runtime: str  # one of `zoo.load`'s, or of BASELINES
    precision: str
    device: str
    sizes: list[list[int]]
    budget: float  # a size is skipped if one call would take longer, in seconds
    weights: str | None = None
    task: str | None = None


def _baseline(request: Request) -> Any:
    from ..nets import create
    from ..runtimes.torch import Eager
    from .plain import Plain

    net = create(request.model, weights=request.weights, task=request.task)
    if request.runtime == "eager":
        whole = net.identity.task.restorer(Eager(net, GraphInfo(net.identity), request.device))
    else:
        whole = net.identity.task.restorer(Plain(net, request.device))
    whole.limits = UNTILED
    return whole


def _seconds(call: Callable[[], Any]) -> float:
    start = time.perf_counter()
    call()  # it returns an array on the host, so a GPU has finished too
    return time.perf_counter() - start


def peak_memory() -> int | None:
    """In bytes, on Linux. `getrusage` would report the parent's peak too."""
    status = Path("/proc/self/status")
    found = re.search(r"VmHWM:\s*(\d+)", status.read_text()) if status.exists() else None
    return int(found[1]) * 1024 if found else None


def measure(request: Request) -> Iterator[dict[str, Any]]:
    if request.runtime in BASELINES:
        restore = _baseline(request)
    else:
        restore = load(
            request.model,
            request.runtime,
            request.precision,
            request.device,
            weights=request.weights,
            task=request.task,
        )
    seconds_a_pixel = 0.0
    for height, width in request.sizes:
        if seconds_a_pixel * height * width > request.budget:
            return
        call = restore.timed_call(smooth_picture(height, width))
        first = _seconds(call)
        for _ in range(0 if request.device == "cpu" else 4):  # until the CUDA graph is captured
            first = _seconds(call)
        # Never fewer than three: ONNX Runtime's second call also allocates, and the median drops it.
        runs = min(MAX_RUNS, max(3, int(SECONDS_A_SIZE / first)))
        times = [_seconds(call) for _ in range(runs)]
        low, median, high = np.percentile(times, [25, 50, 75])
        if restore.strategy.is_tiled:
            seconds_a_pixel = median / (height * width)
        yield {
            "size": [height, width],
            "median_ms": round(median * 1e3, 3),
            "spread_ms": round((high - low) * 1e3, 3),
            "runs": runs,
            "peak_bytes": peak_memory(),
        }


if __name__ == "__main__":
    try:
        for row in measure(Request(**json.loads(sys.argv[1]))):
            print(json.dumps(row), flush=True)
    except ZooError as error:
        sys.exit(str(error))
