"""Users' own networks: registered under a name, or typed as `nets.py:MyNet`."""

import hashlib
import importlib
import importlib.util
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from ..errors import ModelError, first_line
from ..files import StrPath
from .architectures import ARCHITECTURES, Architecture, own_architecture
from .hub import is_hub
from .late import all_tasks, find_task

if TYPE_CHECKING:
    from ..tasks import Task


def register(name: str, network: Callable[..., Any], task: "str | Task") -> None:
    """Make `name` a model for `zoo.create`, `zoo.load`, recipes and the commands of this process.

    Args:
        network: an `nn.Module` class with the task's inputs and outputs, a function that makes such a
            module, or one that is already made and has its weights.
        task: a task's name, or a `zoo.Task` of your own.
    """
    if not isinstance(name, str) or not re.fullmatch(r"\w[\w-]*", name):
        raise ModelError(f"a model's name has letters, digits, _ and -, unlike {name!r}")
    if name in ARCHITECTURES and not ARCHITECTURES[name].is_own:
        raise ModelError(f"{name} is one of the zoo's models; choose another name")
    if not callable(network):
        raise ModelError(f"{name} needs an nn.Module class, not a {type(network).__name__}")
    if not isinstance(task, str):
        if any(row.task == task.name and not row.is_own for row in ARCHITECTURES.values()):
            raise ModelError(f"{task.name} is one of the zoo's tasks; give it by that name")
        all_tasks()[task.name] = task
        task = task.name
    ARCHITECTURES[name] = own_architecture(name, find_task(task).name, network)


def is_code(model: StrPath) -> bool:
    """Whether the user typed `file.py:Name` or `package.module:Name`."""
    if not isinstance(model, str) or is_hub(model) or Path(model).exists():
        return False
    return bool(re.fullmatch(r"(.+\.py|\w+(\.\w+)*):\w+", model))


def from_code(model: str, task: str | None) -> Architecture:
    """Import what the user typed. Never call this with text from a stored file."""
    place, _, name = model.rpartition(":")
    if task is None:
        raise ModelError(f"{model} needs its task; give --task {' or '.join(all_tasks())}")
    if place.endswith(".py") and not Path(place).is_file():
        raise ModelError(f"{place} does not exist; check the name")
    try:
        module = _from_file(Path(place).resolve()) if place.endswith(".py") else _by_name(place)
    except Exception as error:  # it is the user's code
        raise ModelError(
            f"can't import {place}: {type(error).__name__}: {first_line(error)}"
        ) from error
    if not callable(getattr(module, name, None)):
        raise ModelError(f"{place} has no class or function called {name}")
    return own_architecture(name, find_task(task).name, getattr(module, name))


@contextmanager
def _on_path(folder: Path) -> Iterator[None]:
    sys.path.insert(0, str(folder))
    try:
        yield
    finally:
        sys.path.remove(str(folder))


def _by_name(name: str) -> ModuleType:
    with _on_path(Path.cwd()):
        return importlib.import_module(name)


def _from_file(path: Path) -> ModuleType:
    # A private name, since two files may both be `nets.py`, and one may change between calls.
    name = "_zoo_own_" + hashlib.sha256(bytes(path) + path.read_bytes()).hexdigest()[:12]
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec is not None
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            with _on_path(path.parent):  # it may import its neighbours, as a script would
                exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
