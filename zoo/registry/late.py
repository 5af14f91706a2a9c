"""Finding the classes that the registry's rows name, so that reading a row imports nothing."""

import importlib
from typing import TYPE_CHECKING, Any

from ..errors import ModelError, suggest

if TYPE_CHECKING:
    from ..tasks import Task


def late(place: str) -> Any:
    """`place` is `module:name` within this package. It never comes from a stored file."""
    module, _, name = place.partition(":")
    return getattr(importlib.import_module(f"..{module}", __package__), name)


def all_tasks() -> dict[str, "Task"]:
    return late("tasks:TASKS")


def find_task(name: str) -> "Task":
    if name not in all_tasks():
        raise ModelError(f"no task called {name!r}; {suggest(name, all_tasks())}")
    return all_tasks()[name]
