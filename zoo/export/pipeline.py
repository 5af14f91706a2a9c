"""Lower, convert, check, and only then put the files in place."""

import copy
import importlib
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass, replace
from io import StringIO
from pathlib import Path
from types import ModuleType

from torch import nn

from ..errors import ExportError, InputError, ZooError, first_line
from ..files import StrPath, guard, is_ours, size_on_disk, staging, sweep, writing
from ..media.pixels import check_size
from ..nets import Network, as_network, lower
from ..nets.interfaces import with_interface
from ..runtimes import FORMATS, Format, GraphInfo, coreml, format_of
from ..runtimes.graph import Grid
from . import int8, integer, parity, tuned
from .cost import cost_of, count
from .job import OPSET, Job, Reader
from .onnx_opset import NEWEST, OLDEST
from .samples import calibration_inputs


@dataclass(frozen=True)
class Report:
    files: list[Path]
    info: GraphInfo
    bytes: int
    distance: float | None  # dB from PyTorch in float32; None if the runtime does not run here


def export(
    module: nn.Module,
    path: StrPath,
    *,
    format: str | None = None,
    precision: str = "fp32",
    size: tuple[int, int] | None = None,
    io: str = "float",
    core: bool = False,
    opset: int | None = None,
    reader: Reader = "cpu",
    calibration: Path | None = None,
    overwrite: bool = False,
) -> Report:
    """Write a network to `path`. The format follows the suffix unless it is given.

    Without `overwrite`, it replaces only an earlier export. Converters change the process that they
    run in, so a library's caller gets this through `apart`.
    """
    net, path = as_network(module), Path(path)
    entry = choose_format(path, format)
    if format_of(path) != entry:
        path = path.with_name(path.name + entry.suffix)
    if not overwrite:
        guard_export(entry, path)
    info = GraphInfo(net.identity, precision, size, io)
    if core:
        if io != "float":
            raise InputError("a core has inputs and outputs of its own; leave --io out")
        info = replace(info, **net.identity.strategy.core(size))
    _check_request(entry, info, opset)
    converter = importlib.import_module(f".{entry.name}", __package__)
    job = replace(
        _job(net, info, converter, calibration, reader), opset=opset or OPSET, reader=reader
    )
    reference = with_interface(copy.deepcopy(net).cpu().float().eval(), info.io)

    sweep(path.parent)
    with writing(path), staging(path.parent) as scratch:
        folder = scratch / "new"
        folder.mkdir()
        staged = folder / path.name
        try:
            with quiet():
                converter.convert(job, staged)
                runs_here = entry.name != "coreml" or coreml.RUNS_HERE
                distance = parity.check(staged, job.info, reference) if runs_here else None
        except (ZooError, OSError, ModuleNotFoundError):
            raise
        except Exception as error:  # each converter has its own exception types
            remedy = (
                "; a fixed --size may work" if net.identity.architecture.is_own and not size else ""
            )
            raise ExportError(
                f"{net.identity.name} did not convert to {entry.name}: {first_line(_root(error))}{remedy}"
            ) from error
        # The main file goes last, so that whoever finds it finds its companions too.
        made = sorted(folder.iterdir(), key=lambda file: file == staged)
        total = sum(map(size_on_disk, made))
        if staged.is_dir() and path.is_dir():
            path.rename(scratch / "replaced")
        files = [file.replace(path.with_name(file.name)) for file in made]
    return Report(files[::-1], job.info, total, distance)


def _root(error: BaseException) -> BaseException:
    """Converters wrap the cause in advice."""
    return _root(error.__cause__) if error.__cause__ else error


def _job(
    net: Network, info: GraphInfo, converter: ModuleType, calibration: Path | None, reader: Reader
) -> Job:
    lowered = lower(net).cpu().float().eval().requires_grad_(False)
    job = Job(with_interface(lowered, info.io), info)
    parameters = count(net)
    levels = getattr(converter, "LEVELS", 0) if reader == "cpu" else 127
    if info.precision == "int8" and info.io == "core":
        inputs, contract = (
            list(calibration_inputs(info, calibration)),
            info.identity.strategy.contract,
        )
        module = lowered.integer_core().eval().requires_grad_(False)
        known = tuned.load_into(module, net)
        plan = int8.plan(module, inputs, levels, is_whole=True)
        if known:
            plan = replace(plan, ranges=integer.named_ranges(plan.module, known))
        else:
            plan = replace(plan, ranges=integer.choose_ranges(plan.module, inputs, contract))
        if kind := converter.INTEGERS:
            first, last = (
                Grid.spanning(end.range, kind) for end in (contract.input, contract.output)
            )
            info = replace(info, grids=(first, last))
        job = Job(plan.module, info, plan)
    elif info.precision == "int8":
        plan = int8.plan(job.module, calibration_inputs(info, calibration), levels)
        parameters -= count(job.module) - count(plan.module)  # the blocks that int8 drops
        job = Job(plan.module, info, plan)
    return replace(job, info=replace(info, cost=cost_of(job, parameters)))


def guard_export(entry: Format, path: Path) -> None:
    files = entry.files(path)
    for other in FORMATS.values():
        rival = path.with_suffix(other.suffix)
        if other != entry and set(other.companions) & set(entry.companions) and rival.exists():
            raise InputError(f"{path.stem}.bin belongs to {rival.name}; choose another name")
    # One file of an export has the zoo's record, and answers for the others if they are all there.
    if not (all(map(Path.exists, files)) and _has_record(files)):
        guard(files, overwrite=False)


def _has_record(files: list[Path]) -> bool:
    return is_record(files[-1]) if files[-1].suffix == ".json" else is_ours(files[0])


def is_record(path: Path) -> bool:
    try:
        GraphInfo.from_json(path.read_bytes())
    except (ValueError, LookupError, TypeError):
        return False
    return True


def choose_format(path: Path, name: str | None) -> Format:
    by_suffix = format_of(path)
    if name is None:
        if by_suffix is None and path.suffix:
            suffixes = ", ".join(entry.suffix for entry in FORMATS.values())
            raise InputError(f"{path.suffix} is no export format; use {suffixes} or give --format")
        return by_suffix or FORMATS["onnx"]
    if name not in FORMATS:
        raise InputError(f"no format called {name!r}; choose from {', '.join(FORMATS)}, web")
    if by_suffix and by_suffix.name != name:
        raise InputError(f"{name} files end in {FORMATS[name].suffix}, not {path.suffix}")
    return FORMATS[name]


def _check_request(entry: Format, info: GraphInfo, opset: int | None) -> None:
    if opset is not None and not (entry.name == "onnx" and OLDEST <= opset <= NEWEST):
        raise InputError(f"--opset is for ONNX files, and from {OLDEST} to {NEWEST}")
    if info.precision not in entry.precisions + (
        entry.core_precisions if info.io == "core" else ()
    ):
        raise InputError(
            f"{entry.name} exports as {' or '.join(entry.precisions)}, not {info.precision}"
        )
    if info.size:
        check_size(info.size, "the size")
    elif not entry.any_size:
        raise InputError(f"{entry.name} needs a fixed size; give one such as --size 1080x1920")
    if info.is_core and info.io != info.identity.strategy.core().get("io"):
        raise InputError(f"io is float or uint8, not {info.io!r}")
    if info.io == "uint8" and not (entry.bytes_io and info.identity.task.takes_photos):
        able = ", ".join(entry.name for entry in FORMATS.values() if entry.bytes_io)
        raise InputError(f"uint8 io is for models of RGB photos, in these formats: {able}")


@contextmanager
def quiet() -> Iterator[None]:
    """Converters print pages of progress and advice. Their failures still raise."""
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(), redirect_stdout(StringIO()), redirect_stderr(StringIO()):
            warnings.simplefilter("ignore")
            yield
    finally:
        logging.disable(before)
