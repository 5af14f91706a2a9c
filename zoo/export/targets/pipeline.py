"""Export for an accelerator, have its vendor's tool place and run the file, and only then keep it."""

import copy
import json
import math
import zipfile
from dataclasses import dataclass, replace
from pathlib import Path

from torch import nn

from ...errors import ExportError, InputError, suggest
from ...files import StrPath, guard, size_on_disk, staging, sweep, writing
from ...nets import Network, as_network
from ...nets.interfaces import with_interface
from ...registry.identity import METADATA_KEY
from ...runtimes import FORMATS
from .. import parity
from ..pipeline import Report, export, guard_export, is_record
from .table import TARGETS, Target
from .vendor import Outcome, python_for, run_tool

DEFAULT_SIZE = (1080, 1920)
EMULATED_SIZE = (96, 128)  # emulators are slow
HALF_BOUND = 38.0  # dB; the CPU's check of a half-precision file computes in float32


@dataclass(frozen=True)
class TargetReport(Report):
    target: Target
    operators: int  # all on the accelerator, or there would be no report
    emulated: tuple[int, int] | None  # the size that `distance` is for; None: it is the CPU's
    remark: str


def export_for(
    module: nn.Module,
    name: str,
    path: StrPath,
    *,
    size: tuple[int, int] | None = None,
    calibration: Path | None = None,
    overwrite: bool = False,
) -> TargetReport:
    if name not in TARGETS:
        raise InputError(f"no target called {name!r}; {suggest(name, TARGETS)}")
    net, target, path = as_network(module), TARGETS[name], _checked_path(TARGETS[name], Path(path))
    is_edge, entry = net.identity.options.has_edge_core, FORMATS[target.format]
    precision = target.precision if is_edge else target.other_precision
    if precision is None:
        raise InputError(f"{name} needs a core that is all 8-bit, and {net.identity.name} has none")
    python, record = python_for(target), path.with_name(f"{path.name}.json")
    if not overwrite and target.suffix == entry.suffix:
        guard_export(entry, path)
    elif not overwrite and not (path.exists() and record.exists() and is_record(record)):
        guard([path, record], overwrite)

    def convert(file: Path, size: tuple[int, int] | None) -> Report:
        return export(
            net,
            file,
            precision=precision,
            size=size,
            core=True,
            calibration=calibration,
            reader="npu",
        )

    sweep(path.parent)
    with writing(path), staging(path.parent) as scratch:
        (final := scratch / "final").mkdir()
        graph = scratch / f"graph{entry.suffix}" if target.is_compiled else final / path.name
        report = convert(graph, size or (None if entry.name == "ncnn" else DEFAULT_SIZE))
        is_tiled, info = net.identity.strategy.is_tiled, report.info
        is_small = not is_tiled or math.prod(info.size or ()) <= math.prod(EMULATED_SIZE)
        outcome, distance, emulated = _prove(
            target, python, net, report, final / path.name, is_small
        )
        if target.executes and not is_small:
            small = convert(scratch / f"small{entry.suffix}", EMULATED_SIZE)
            _, distance, emulated = _prove(target, python, net, small, None, True)
        if target.is_compiled and target.suffix == ".tflite":
            with zipfile.ZipFile(final / path.name, "a") as archive:
                archive.writestr(METADATA_KEY, info.to_json())
        elif target.is_compiled:
            stated = json.loads(info.to_json()) | {
                "output_layout": "NCHW"
            }  # as Rockchip's runtime gives it
            (final / record.name).write_text(json.dumps(stated))
        made = sorted(final.iterdir(), key=lambda file: file.name == path.name)
        total = sum(map(size_on_disk, made))
        files = [file.replace(path.with_name(file.name)) for file in made]
    return TargetReport(
        files[::-1], info, total, distance, target, outcome.operators, emulated, outcome.remark
    )


def _checked_path(target: Target, path: Path) -> Path:
    if path.suffix and path.suffix.lower() != target.suffix:
        raise InputError(f"files for {target.name} end in {target.suffix}, not {path.suffix}")
    return path if path.suffix else path.with_suffix(target.suffix)


def _prove(
    target: Target, python: str, net: Network, report: Report, compiled: Path | None, run: bool
) -> tuple[Outcome, float | None, tuple[int, int] | None]:
    info = replace(report.info, size=report.info.size or EMULATED_SIZE)
    scenes, hard = parity.cases(info) if run and target.executes else ([], [])
    scenes, hard = scenes[:2], hard[:2]
    inputs = [parity.encoded(info, case) for case in (*scenes, *hard)]
    outcome = run_tool(
        target, python, report.files[0], inputs, compiled if target.is_compiled else None
    )
    if outcome.on_cpu:
        raise ExportError(
            f"{target.name} would leave {len(outcome.on_cpu)} of {outcome.operators} operators to the CPU: "
            f"{', '.join(sorted(set(outcome.on_cpu)))}"
        )
    if not inputs:
        return outcome, report.distance, None
    reference = with_interface(copy.deepcopy(net).cpu().float().eval(), info.io)
    if info.precision != "int8":
        info = replace(info, precision="fp16")
    bound = parity.BOUNDS["int8"] if info.precision == "int8" else HALF_BOUND
    outputs = [x if x.dtype.kind == "f" else info.decoded(x) for x in outcome.outputs]
    return outcome, parity.judge(info, reference, scenes, hard, outputs, bound), info.size
