"""One subject over one folder of pairs, or of photos without truths."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch

from ..datasets.examples import Example
from ..datasets.pairs import Pair
from ..errors import InputError
from ..media.photos import Photo, write_picture
from ..media.pixels import parse_size
from ..registry.identity import UNTRAINED
from .subjects import Subject, open_subject

if TYPE_CHECKING:
    from ..tasks import Task

Track = Callable[[list[Pair]], Iterable[Pair]]
Watch = Callable[[Pair, Example, np.ndarray], None]


def conditions_for(task: "Task", given: Mapping[str, Any]) -> Any:
    known = [field.name for field in dataclasses.fields(task.conditions)]
    if unknown := [key.replace("_", "-") for key in given if key not in known]:
        raise InputError(f"--{unknown[0]} does not apply to {task.name} models")
    return task.conditions(**given)


@torch.no_grad()
def score_folder(
    subject: Subject,
    data: Path,
    given: Mapping[str, Any] = {},
    track: Track = iter,
    watch: Watch | None = None,
) -> dict[str, Any]:
    """`{"mean": {metric: value}, "images": [{"name": …, metric: value}]}`, under the `given` conditions."""
    task, scoring = subject.task, subject.task.scoring
    if subject.only_size:
        given = {"size": "{}x{}".format(*subject.only_size), **given}
    conditions = conditions_for(task, given)
    size = parse_size(given["size"]) if "size" in given else None
    pairs = scoring.cases(data, conditions)
    if not pairs:
        raise InputError(
            f"{data} has no pairs for the {task.name} model {subject.name}; it needs {task.examples.layout}"
        )
    is_simulated = scoring.is_simulated(pairs[0], conditions)
    if subject.method is None and given.keys() - {scoring.optional_metric}:
        raise InputError(f"{subject.name} holds finished results, so their inputs can't be changed")

    images: list[dict[str, Any]] = []
    for pair in track(pairs):
        example = scoring.example(pair, conditions)
        result = subject.result(pair, example, data)
        scores = scoring.scores(pair, example, result, subject.at_any_size(), conditions)
        images.append({"name": pair.path.name, **scores})
        if watch:
            watch(pair, example, result)
    mean = {}
    for metric in scores:
        values = [row[metric] for row in images if row[metric] is not None]
        mean[metric] = scoring.average(metric, values) if values else None
    return {
        "format": 1,
        "model": subject.name,
        "task": task.name,
        "untrained": bool(subject.restorer and subject.restorer.info.identity.tag == UNTRAINED),
        "has_truths": not pairs[0].estimated,
        "simulated_inputs": is_simulated,
        "resized_to": size,
        "mean": mean,
        "images": images,
    }


def evaluate(
    model: str,
    data: Path,
    given: Mapping[str, Any] = {},
    *,
    task: str | None = None,
    pictures: Path | None = None,
    overwrite: bool = False,
    track: Track = iter,
    **settings: Any,
) -> dict[str, Any]:
    """`settings` go to `zoo.load`. `pictures` is a folder for each input, result and truth in a row."""
    if not data.is_dir():
        raise InputError(f"{data} is not a folder")
    subject = open_subject(model, task, data, **settings)

    def draw(pair: Pair, example: Example, result: np.ndarray) -> None:
        after = [result] if pair.estimated else [result, example.truth]
        row = subject.task.examples.side_by_side(example.input, *after)
        write_picture(Path(pictures or "", f"{pair.path.name}.compare.png"), Photo(row), overwrite)

    return score_folder(subject, data, given, track, draw if pictures else None)
