"""What a network is. Weights files and exported files carry this record."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from ..errors import ModelError, WeightsError
from ..files import MARK
from .architectures import ARCHITECTURES, Architecture, architecture, own_architecture
from .late import find_task, late
from .options import Options

if TYPE_CHECKING:
    from ..strategies import Strategy
    from ..tasks import Task

FORMAT_VERSION = 1
METADATA_KEY = MARK
RUN_WEIGHTS = "weights.safetensors"
UNTRAINED = "untrained"


@dataclass(frozen=True)
class Identity:
    architecture: Architecture
    options: Options
    tag: str  # a registry tag, "custom" for a user's weights, or `UNTRAINED`

    @property
    def name(self) -> str:
        return f"{self.architecture.name}.{self.tag}"

    @property
    def task(self) -> "Task":
        return find_task(self.architecture.task)

    @cached_property
    def strategy(self) -> "Strategy":
        return late(self.architecture.strategy)(self)

    def as_dict(self) -> dict[str, Any]:
        record = {
            "format": FORMAT_VERSION,
            "architecture": self.architecture.name,
            "options": self.options.as_dict(),
            "tag": self.tag,
        }
        if self.architecture.is_own:
            record["own"] = {"task": self.architecture.task}
        return record

    @classmethod
    def from_dict(cls, record: dict[str, Any]) -> Self:
        if record["format"] != FORMAT_VERSION:
            raise ModelError(f"format {record['format']} needs a newer clearshot-zoo")
        name = record["architecture"]
        entry = (
            _own(str(name), str(record["own"]["task"])) if "own" in record else architecture(name)
        )
        stated = entry.options.UNSTATED | record["options"]
        # Guessing a missing option could give a wrong picture without any error.
        if missing := sorted(entry.options.as_dict().keys() - stated.keys()):
            raise ModelError(f"option {missing[0]} is not stated")
        return cls(entry, entry.options.updated(stated), str(record["tag"]))


def _own(name: str, task: str) -> Architecture:
    """The class that this process has registered under the name, or else no class. It is never imported."""
    known = ARCHITECTURES.get(name)
    if known and known.is_own and known.task == task:
        return known
    return own_architecture(name, task, None)


def _metadata(path: Path) -> dict[str, str]:
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(path, "numpy") as file:
            return file.metadata() or {}
    except (SafetensorError, OSError) as error:
        raise WeightsError(
            f"{path} is not a readable safetensors file ({error}); a plain state dict goes with a "
            "model's name, as --weights"
        ) from error


def is_plain(path: Path) -> bool:
    """Whether it is a file without the zoo's record, which should then be a plain state dict."""
    try:
        return path.is_file() and METADATA_KEY not in _metadata(path)
    except WeightsError:
        return True


def read_identity(path: Path) -> Identity:
    """The record in a safetensors file's header."""
    metadata = _metadata(path)
    try:
        return Identity.from_dict(json.loads(metadata[METADATA_KEY]))
    except ModelError as error:
        raise WeightsError(f"{path}: {error}") from error
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise WeightsError(
            f"{path} does not state its architecture and options; write it with zoo.save, or give it "
            "as --weights with a model's name"
        ) from error
