"""A benchmark run: every model, runtime, precision and size asked for, beside its baselines."""

import json
import math
import os
import site
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from importlib.util import find_spec
from itertools import product
from pathlib import Path
from typing import Any

from ..errors import ZooError, require
from ..files import size_on_disk
from ..overlap import usable_cores
from ..registry import ARCHITECTURES, Identity, resolve
from ..registry.own import is_code
from ..restore import check_task
from ..restore.cache import bundled_graph
from ..restore.fastest import cpu_features, cpu_name, versions
from ..restore.sessions import RUNTIMES, choose, graph_for
from ..runtimes import GraphInfo, format_of, try_graph
from .counts import counts
from .worker import BASELINES, Request, measure

SIZES = (
    (120, 120),
    (240, 240),
    (480, 480),
    (480, 640),
    (960, 960),
    (1200, 1600),
    (1080, 1920),
    (2160, 3840),
)
Row = dict[str, Any]


@dataclass(frozen=True)
class Settings:
    runtimes: Sequence[str]
    precisions: Sequence[str]
    sizes: Sequence[tuple[int, int]]
    device: str
    budget: float
    baselines: bool
    untrained: bool
    timing: bool = True
    task: str | None = None


def hardware(device: str) -> dict[str, Any]:
    has = cpu_features()
    telling = ("AVX2", "AVX512F", "AVX512VNNI", "AVX512BF16", "ASIMDHP", "ASIMDDP")
    return {
        "cpu": cpu_name(),
        "instructions": ", ".join(name for name in telling if name in has),
        "cores": usable_cores(),
        "gpu": None if device == "cpu" else require("torch").cuda.get_device_name(device),
        "versions": versions(),
    }


def benchmark(
    models: Iterable[tuple[str, str | None]],
    settings: Settings,
    announce: Callable[[str], None] = lambda text: None,
) -> Row:
    """`{"hardware": …, "results": rows, "not_run": reasons}`. Each model comes with its weights, if it has
    others. Nothing runs beside a timed call."""
    run = _Run(settings, announce)
    with tempfile.TemporaryDirectory() as folder:
        for model, weights in models:
            if settings.untrained and not is_code(model):
                model = _fresh(model, Path(folder))
            run.add(model, weights)
    if not run.rows:
        raise ZooError("; ".join(run.not_run))
    return {
        "format": 1,
        "hardware": hardware(settings.device),
        "results": run.rows,
        "not_run": list(dict.fromkeys(run.not_run)),
    }


def _fresh(model: str, folder: Path) -> str:
    import torch

    from ..nets import create, save

    with torch.random.fork_rng(devices=[]):
        # The same bytes each time, so that its export is cached.
        torch.default_generator.manual_seed(0)
        net = create(model, pretrained=False)
    path = folder / f"{net.identity.name}.safetensors"
    save(net, path, tag="untrained")
    return str(path)


class _Run:
    def __init__(self, settings: Settings, announce: Callable[[str], None]) -> None:
        self.settings, self.announce = settings, announce
        self.rows: list[Row] = []
        self.not_run: list[str] = []
        self.timings: dict[str, list[Row]] = {}

    def add(self, model: str, weights: str | None) -> None:
        settings = self.settings
        sizes = sorted(settings.sizes, key=math.prod)
        if entry := format_of(model):
            info = try_graph(Path(model), [], settings.task)[0]
            identity, choices = info.identity, [(entry.name, info.precision)]
            if info.size and (identity.strategy.is_tiled or not info.is_core):
                sizes = [info.size]
        else:
            source = resolve(model, weights, settings.task)
            identity, choices = source.identity, []
            for name, precision in product(settings.runtimes, settings.precisions):
                if settings.timing:
                    choices.append(choose(source, name, precision, settings.device))
                else:  # the counts are the same in every runtime
                    choices.append((name, "fp32" if precision == "auto" else precision))
        check_task(model, identity.architecture, settings.task)
        for runtime, precision in dict.fromkeys(choices):
            label = f"{identity.name} {runtime} {precision}"
            request = Request(
                model,
                runtime,
                precision,
                settings.device,
                list(map(list, sizes)),
                settings.budget,
                weights,
                settings.task,
            )
            try:
                info, file = self._graph(request, identity)
                timings: list[Row] = [{"size": size} for size in request.sizes]
                if settings.timing:
                    self.announce(label)
                    timings = [
                        row
                        | {"file_bytes": _file_bytes(file)}
                        | self._ratios(identity, row, request)
                        for row in self._time(request)
                    ]
            except ZooError as error:
                self.not_run.append(f"{label}: {error}")
                continue
            for timing in timings:
                self.rows.append({
                    "model": identity.name, "task": identity.task.name, "runtime": runtime, "precision": precision,
                    **counts(info, tuple(timing["size"]), file), **timing,
                })  # fmt: skip

    def _graph(self, request: Request, identity: Identity) -> tuple[GraphInfo, Path | None]:
        """What runs, and its file. Any export happens here, outside the timed process."""
        file = Path(request.model) if format_of(request.model) else None
        if not file and not identity.architecture.is_own:
            source = resolve(request.model, request.weights)
            runtime = request.runtime if request.runtime in RUNTIMES else "onnx"
            # Only int8 changes the counts.
            if self.settings.timing or request.precision == "int8":
                file = graph_for(source, runtime, request.precision)
            else:
                file = bundled_graph(source, "onnx", "fp32")
        if file:
            return try_graph(file, [], request.task)[0], file
        return GraphInfo(identity, request.precision, **identity.strategy.core()), None

    def _time(self, request: Request) -> list[Row]:
        entry = ARCHITECTURES.get(request.model)
        if entry and entry.is_own:  # only this process knows the name, and the peak is not its own
            return [row | {"peak_bytes": None} for row in measure(request)]
        key = json.dumps(asdict(request))
        if key not in self.timings:
            # -P and the explicit path: the caller's folder may have a `zoo` of its own.
            paths = [str(Path(__file__).parents[2]), *filter(None, [os.environ.get("PYTHONPATH")])]
            if paths[0] in site.getsitepackages():  # OpenCV's loader fails if that comes first
                del paths[0]
            done = subprocess.run(
                [sys.executable, "-P", "-m", "zoo.bench.worker", key],
                env=os.environ | {"PYTHONPATH": os.pathsep.join(paths)},
                capture_output=True, text=True, check=False,
            )  # fmt: skip
            if done.returncode:
                raise ZooError(
                    (done.stderr.strip() or "the timing process was killed").splitlines()[-1]
                )
            self.timings[key] = [
                json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")
            ]
        return self.timings[key]

    def _ratios(self, identity: Identity, timing: Row, request: Request) -> Row:
        """Against the same architecture, or for a lite model against its paper's main network."""
        entry = identity.architecture
        if not self.settings.baselines or (entry.is_own and format_of(request.model)):
            return {}
        if not find_spec("torch"):
            self.not_run.append("the baselines, which need torch")
            return {}
        if not entry.is_own:
            request = replace(request, model=entry.stands_in_for or entry.name, weights=None)
        ratios: Row = {"baseline": request.model}
        for baseline in BASELINES if self.settings.device == "cpu" else ("eager",):
            try:
                measured = self._time(replace(request, runtime=baseline, precision="fp32"))
            except ZooError as error:  # a user's network may not export
                self.not_run.append(f"{request.model} {baseline}: {error}")
                continue
            # Past the time budget, the largest size measured is scaled by pixels.
            nearest = next((row for row in measured if row["size"] == timing["size"]), measured[-1])
            milliseconds = (
                nearest["median_ms"] * math.prod(timing["size"]) / math.prod(nearest["size"])
            )
            ratios[f"{baseline}_ms"] = round(milliseconds, 3)
            ratios[f"vs_{baseline}"] = round(milliseconds / timing["median_ms"], 2)
            ratios[f"{baseline}_scaled"] = nearest["size"] != timing["size"]
        return ratios


def _file_bytes(path: Path | None) -> int | None:
    entry = format_of(path) if path else None
    return sum(map(size_on_disk, entry.files(path))) if entry and path else None
