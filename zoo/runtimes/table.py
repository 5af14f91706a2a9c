"""The file formats. Each has a module of its name here, to run it, and in `zoo.export`, to write it."""

import importlib
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from ..errors import ModelError, UnavailableError, ZooError, first_line
from ..files import StrPath
from ..registry.hub import is_hub
from .graph import Session


@dataclass(frozen=True)
class Format:
    name: str
    suffix: str
    packages: tuple[str, ...]
    precisions: tuple[str, ...]
    any_size: bool = True  # False: it needs a fixed size
    bytes_io: bool = True
    gpu: bool = False

    @property
    def installed(self) -> bool:
        return all(map(find_spec, self.packages))


FORMATS = {
    entry.name: entry
    for entry in (
        Format("onnx", ".onnx", ("onnxruntime",), ("fp32", "fp16", "int8"), gpu=True),
        Format("openvino", ".xml", ("openvino",), ("fp32", "fp16", "bf16", "int8")),
        Format("ncnn", ".param", ("ncnn", "pnnx"), ("fp32", "fp16", "int8"), bytes_io=False),
        Format("litert", ".tflite", ("ai_edge_litert",), ("fp32", "fp16", "int8"), any_size=False),
        Format(
            "coreml",
            ".mlpackage",
            ("coremltools",),
            ("fp32", "fp16"),
            any_size=False,
            bytes_io=False,
        ),
        Format("torch", ".pt2", ("torch",), ("fp32",), gpu=True),
    )
}


def format_of(model: StrPath) -> Format | None:
    """The format of an exported file, by its suffix; None for any other kind of model."""
    suffix = None if is_hub(model) else Path(model).suffix.lower()
    return next((entry for entry in FORMATS.values() if entry.suffix == suffix), None)


def open_graph(path: Path, device: str = "cpu") -> Session:
    """Load an exported file in its own runtime."""
    entry = format_of(path)
    if entry is None or not path.exists():
        raise ModelError(f"{path} does not exist, or is not an exported model")
    if device != "cpu" and not entry.gpu:
        raise UnavailableError(f"the zoo runs {entry.name} on the CPU only, not on {device}")
    try:
        return importlib.import_module(f".{entry.name}", __package__).Runner(path, device)
    except ZooError:
        raise
    except Exception as error:  # each runtime has its own exception types
        raise ModelError(
            f"{path} is damaged or was not written by zoo export ({first_line(error)}); export it again"
        ) from error
