"""Reading a recipe: a TOML file, a bundled one, or a network in its place, with the user's changes."""

import copy
import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from ..errors import InputError, ModelError, suggest
from ..files import project_file
from ..registry import ARCHITECTURES, Architecture, all_tasks, find_task
from ..registry.architectures import architecture
from ..registry.own import from_code, is_code
from .settings import Recipe

if TYPE_CHECKING:
    from ..tasks import Task

GENTLER = 0.2  # of the rate for fresh weights, which would undo what trained ones know


def recipe_files() -> dict[str, Path]:
    folder = project_file("train/recipes")
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def parse_changes(texts: Iterable[str]) -> dict[str, Any]:
    """`data.batch=4` → `{"data.batch": 4}`. A value is TOML, or else text."""
    changes = {}
    for text in texts:
        key, equals, value = (part.strip() for part in text.partition("="))
        if not (key and equals):
            raise InputError(f"--set takes key=value, such as data.batch=4, not {text!r}")
        value = value.lower() if value in ("True", "False") else value
        try:
            changes[key] = tomllib.loads(f"value = {value}")["value"]
        except tomllib.TOMLDecodeError:
            changes[key] = None if value.lower() == "none" else value
    return changes


def load_recipe(
    name: str | Path, changes: Mapping[str, Any] = {}, *, gentle: bool = True, **flags: Any
) -> Recipe:
    """`changes` has dotted keys, and `flags` top-level ones. A budget among them replaces the recipe's."""
    changes = {key: value for key, value in flags.items() if value is not None} | dict(changes)
    is_users = Path(name).is_file() and Path(name).suffix != ".py"
    written = _read(name, is_users)
    settings = copy.deepcopy(written)
    if changes.keys() & {"steps", "minutes"}:
        settings |= {"steps": None, "minutes": None}
    for key, value in changes.items():
        _change(settings, key, value)

    entry = _architecture(name, settings, Path(name).parent if is_users else Path())
    task = find_task(entry.task)
    if written.keys() == {"model"} and not is_users:
        settings = _merged(task.training.defaults, settings)
    if not entry.is_own:
        settings.pop("task", None)
    recipe = _validated(name, settings, task)

    # A rate that the user gave, or that a bundled recipe has for its own start, stands.
    given = _merged(written if is_users else {}, _nested(changes))
    if is_users:
        is_rated = "rate" in given.get("optimiser", {})
    else:
        is_rated = "rate" in given.get("optimiser", {}) or recipe.start == written.get("start")
    if gentle and recipe.start and not is_rated:
        rates = {key: getattr(recipe.optimiser, key) * GENTLER for key in ("rate", "final_rate")}
        recipe = recipe.model_copy(update={"optimiser": recipe.optimiser.model_copy(update=rates)})
        recipe._notes.append(
            f"Starting from trained weights, at the gentler rate {rates['rate']:.3g}; "
            "--set optimiser.rate=… changes it"
        )
    recipe._architecture = entry
    recipe._named_sets = set(given.get("data", {}).get("weights", ()))
    return recipe


def _read(name: str | Path, is_users: bool) -> dict[str, Any]:
    path = Path(name) if is_users else recipe_files().get(str(name))
    if path is None:
        if is_code(str(name)) or str(name) in ARCHITECTURES:
            return {"model": str(name)}
        if Path(name).suffix == ".py":
            raise InputError(f"{name} needs the name of its class, as in {name}:MyNet")
        raise InputError(f"no recipe called {name}; {suggest(Path(name).stem, recipe_files())}")
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not TOML in UTF-8: {error}") from error


def _change(settings: dict[str, Any], key: str, value: Any) -> None:
    # No table lies deeper than a section's, and a set's name or a pattern may have dots.
    *tables, last = (part.strip("\"'") for part in key.split(".", 2))
    for table in tables:
        settings = settings.setdefault(table, {})
        if not isinstance(settings, dict):
            raise InputError(f"can't set {key}, since {table} is not a table")
    settings[last] = value


def _nested(changes: Mapping[str, Any]) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for key, value in changes.items():
        _change(settings, key, value)
    return settings


def _merged(base: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    merged = {**base, **over}
    for key in base.keys() & over.keys():
        if isinstance(base[key], dict) and isinstance(over[key], dict):
            merged[key] = _merged(base[key], over[key])
    return merged


def _architecture(name: str | Path, settings: dict[str, Any], folder: Path) -> Architecture:
    model, task = settings.get("model"), settings.get("task")
    if not isinstance(model, str) or not isinstance(task, str | None):
        raise InputError(f'{name}: model and task must be text, such as model = "nets.py:MyNet"')
    try:
        if is_code(model):
            file = re.sub(r":\w+$", "", model)
            return from_code(str(folder / model) if (folder / file).is_file() else model, task)
        entry = architecture(model)
        if task not in (None, entry.task):
            raise ModelError(f"{model} is for the task {entry.task}, not {task}")
        if isinstance(settings.get("options"), dict):
            entry.options.updated(settings["options"])
    except ModelError as error:
        raise InputError(f"{name}: model: {error}") from error
    return entry


def _validated(name: str | Path, settings: dict[str, Any], task: "Task") -> Recipe:
    try:
        return task.training.recipe.model_validate(settings)
    except ValidationError as error:
        found = error.errors()
    problems = [text for problem in found if (text := _describe(problem, task))]
    if problems:
        raise InputError(f"{name}: {'; '.join(problems)}")
    for section, key in (problem["loc"] for problem in found):
        del settings[str(section)][key]
    return _validated(name, settings, task)


def _describe(problem: Any, task: "Task") -> str | None:
    """None for another task's key at its default, which changes nothing."""
    key = ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden":
        for other in all_tasks().values() if len(problem["loc"]) == 2 else ():
            section = other.training.recipe.model_fields[problem["loc"][0]].annotation
            if field := getattr(section, "model_fields", {}).get(problem["loc"][1]):
                is_default = problem["input"] == field.default
                return None if is_default else f"{key} does not apply to {task.name} models"
        return f"unknown key {key}"
    message = problem["msg"].removeprefix("Value error, ")
    found = "" if isinstance(problem["input"], dict) else f", not {problem['input']!r}"
    return f"{key}: {message}{found}" if key else message
