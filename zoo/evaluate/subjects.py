"""What can be scored: a model, a task's baseline, or a folder of anyone's results."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..datasets.examples import Example, check_sizes
from ..datasets.pairs import Pair, find_pairs, pictures, scene_name, subfolder
from ..errors import InputError
from ..media.pixels import resized
from ..registry import all_tasks, find_task
from ..registry.identity import RUN_WEIGHTS
from ..registry.source import is_name
from ..restore import load
from .scoring import Method

if TYPE_CHECKING:
    from ..restore.photos import Restorer
    from ..tasks import Task


@dataclass
class Subject:
    name: str
    task: "Task"
    method: Method | None = None
    restorer: "Restorer | None" = None

    @property
    def only_size(self) -> tuple[int, int] | None:
        return self.restorer.only_size if self.restorer else None

    def at_any_size(self) -> Method | None:
        size, method = self.only_size, self.method
        if size is None or method is None:
            return method
        return lambda photo: resized(method(resized(photo, size).clip(0, 1)), photo.shape[:2])

    def result(self, pair: Pair, example: Example, data: Path) -> np.ndarray:
        assert self.method is not None
        return self.method(example.input, *example.others)


class Results(Subject):
    """Files named after the inputs, in one folder or in a folder for each set."""

    def __init__(self, name: str, task: "Task") -> None:
        super().__init__(name, task)
        self.listed: dict[Path, dict[str, list[Path]]] = {}

    def result(self, pair: Pair, example: Example, data: Path) -> np.ndarray:
        if pair.input is None:
            raise InputError(f"{data} has no inputs for the results in {self.name} to come from")
        path = self._find(pair.input, data)
        result = self.task.scoring.result(path, pair)
        check_sizes(path, result, pair.truth, example.truth)
        return result

    def _find(self, source: Path, data: Path) -> Path:
        if data not in self.listed:
            self.listed[data] = self._index(data)
        index, roles = self.listed[data], self.task.examples.input_folders
        scene = scene_name(source, roles)
        keys = (
            source.name.lower(),
            source.stem.lower(),
            scene,
            f"{source.stem.lower()}*",
            f"{scene}*",
        )
        found = next((index[key] for key in keys if key in index), [])
        if len(found) != 1:
            names = " and ".join(path.name for path in found)
            raise InputError(
                f"{self.name} has {names or 'no result'} for {source.name}; it needs one"
            )
        return found[0]

    def _index(self, data: Path) -> dict[str, list[Path]]:
        """By their stems, and as `start*` without a last word such as `_out`."""
        folder = Path(self.name)
        for part in data.resolve().parts[-2:]:  # as in results/set/test
            folder = subfolder(folder, (part.lower(),)) or folder
        index = defaultdict(list)
        for path in pictures(folder):
            stem = path.stem.lower()
            if not stem.endswith(".compare"):
                index[stem].append(path)
                index[
                    re.sub(r"[_.-][a-z][a-z\d]*$", "*", stem)
                    if re.search(r"[_.-][a-z]", stem)
                    else ""
                ].append(path)
        return index


def is_results(model: str) -> bool:
    run_files = (RUN_WEIGHTS, "checkpoint.pt", "Manifest.json")  # the last is Core ML's
    path = Path(model)
    return not is_name(model) and path.is_dir() and not any((path / x).exists() for x in run_files)


def task_of_data(data: Path) -> str:
    tasks = []
    for task in all_tasks().values():
        with suppress(InputError):
            if any(pair.input for pair in find_pairs(data, task.examples)):
                tasks.append(task.name)
    if len(tasks) != 1:
        raise InputError(
            f"the task can't be told from {data}; give --task {' or '.join(all_tasks())}"
        )
    return tasks[0]


def open_subject(model: str, task: str | None, data: Path, **settings: Any) -> Subject:
    """`settings` go to `zoo.load`."""
    for each in [find_task(task)] if task else all_tasks().values():
        if model in each.scoring.baselines:
            return Subject(model, each, each.scoring.baselines[model])
    if is_results(model):
        return Results(model, find_task(task or task_of_data(data)))
    restorer = load(model, task=task, **settings)
    return Subject(model, restorer.info.identity.task, restorer.example, restorer)
