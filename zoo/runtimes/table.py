"""The file formats. Each has a module of its name here, to run it, and in `zoo.export`, to write it."""

import importlib
import sys
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

import numpy as np

from .. import apart
from ..errors import ModelError, UnavailableError, ZooError, first_line, naming_missing_packages
from ..files import StrPath
from ..registry.hub import is_hub
from .foreign import Foreign
from .graph import GraphInfo, Session
from .onnx import ForeignError


@dataclass(frozen=True)
class Format:
    name: str
    suffix: str
    packages: tuple[str, ...]
    precisions: tuple[str, ...]
    any_size: bool = True  # False: it needs a fixed size
    bytes_io: bool = True
    core_precisions: tuple[str, ...] = ()  # further ones, for edge cores
    gpu: bool = False
    companions: tuple[str, ...] = ()  # suffixes of the other files; the zoo's record is in a .json
    conditional: bool = False  # being installed is not enough, and its module has `is_usable`
    shuns_torch: bool = False  # on macOS each brings an OpenMP library, and two abort the process

    def files(self, path: Path) -> list[Path]:
        return [path, *map(path.with_suffix, self.companions)]

    @property
    def clashes(self) -> bool:
        return self.shuns_torch and sys.platform == "darwin" and "torch" in sys.modules

    def runs_here(self, precision: str) -> bool:
        if (
            precision not in self.precisions
            or self.clashes
            or not all(map(find_spec, self.packages))
        ):
            return False
        return not self.conditional or _runtime(self).is_usable(precision)


FORMATS = {
    entry.name: entry
    for entry in (
        Format("onnx", ".onnx", ("onnxruntime",), ("fp32", "fp16", "int8"), gpu=True),
        Format(
            "openvino",
            ".xml",
            ("openvino",),
            ("fp32", "fp16", "bf16", "int8"),
            companions=(".bin",),
            conditional=True,
        ),
        Format(
            "ncnn",
            ".param",
            ("ncnn", "pnnx"),
            ("fp32", "fp16", "int8"),
            bytes_io=False,
            companions=(".bin", ".param.json"),
            conditional=True,
            shuns_torch=True,
        ),
        Format("litert", ".tflite", ("ai_edge_litert",), ("fp32", "fp16", "int8"), any_size=False),
        Format(
            "coreml",
            ".mlpackage",
            ("coremltools",),
            ("fp32", "fp16"),
            any_size=False,
            bytes_io=False,
            core_precisions=("int8",),
        ),
        Format("torch", ".pt2", ("torch",), ("fp32",), core_precisions=("int8",), gpu=True),
    )
}


def format_of(model: StrPath) -> Format | None:
    """The format of an exported file, by its suffix; None for any other kind of model."""
    suffix = None if is_hub(model) else Path(model).suffix.lower()
    return next((entry for entry in FORMATS.values() if entry.suffix == suffix), None)


def _runtime(entry: Format) -> ModuleType:
    return importlib.import_module(f".{entry.name}", __package__)


def open_graph(
    path: Path, device: str = "cpu", task: str | None = None, runtime: str | None = None
) -> Session:
    """Load an exported file, by default in its own runtime. With `task`, it may be anyone's ONNX file."""
    entry = FORMATS[runtime] if runtime else format_of(path)
    if entry is None or not path.exists():
        raise ModelError(f"{path} does not exist, or is not an exported model")
    if device != "cpu" and not entry.gpu:
        raise UnavailableError(f"the zoo runs {entry.name} on the CPU only, not on {device}")
    if entry.clashes:
        raise UnavailableError(
            f"on macOS, {entry.name} can't share a process with torch; use runtime onnx here"
        )
    try:
        with naming_missing_packages():
            return _runtime(entry).Runner(path, device)
    except ForeignError:
        if task is None:
            raise
        return Foreign(path, device, task)
    except ZooError:
        raise
    except Exception as error:  # each runtime has its own exception types
        raise ModelError(
            f"{path} is damaged or was not written by zoo export ({first_line(error)}); export it again"
        ) from error


def try_graph(
    path: Path, cases: list[tuple[np.ndarray, ...]], task: str | None = None
) -> tuple[GraphInfo, list[np.ndarray]]:
    """A file's record and its outputs, for a caller that has torch loaded."""
    entry = format_of(path)
    if entry and entry.shuns_torch:
        record, outputs = apart.call("runtimes.table.outputs_of", path, cases)
        return GraphInfo.from_json(record), outputs
    session = open_graph(path, task=task)
    return session.info, [session(*inputs) for inputs in cases]


def outputs_of(path: Path, cases: list[tuple[np.ndarray, ...]]) -> tuple[str, list[np.ndarray]]:
    session = open_graph(path)
    return session.info.to_json(), [session(*inputs) for inputs in cases]
