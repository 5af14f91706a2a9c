"""What an evaluation can vary. Each field of a task's conditions is an option of `zoo eval`."""

from dataclasses import dataclass, field
from typing import Any


def option(default: Any, help: str, **limits: float) -> Any:
    return field(default=default, metadata={"help": help, **limits})


@dataclass(frozen=True)
class Conditions:
    """A task that has none uses this as it is."""


@dataclass(frozen=True)
class PhotoConditions(Conditions):
    scale: float | None = option(None, "Resize the pairs first.", min=0.01, max=4)
    size: str | None = option(None, "Resize the pairs to HxW first.")
    lpips: bool = option(False, "Add LPIPS.")
