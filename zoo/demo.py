"""Each task on samples that are made on the spot, with pictures, times and scores."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .files import guard
from .media.caption import caption
from .media.photos import Photo, write_picture
from .nets.base import to_batch
from .registry import all_tasks
from .restore import load


@dataclass(frozen=True)
class Result:
    model: str
    picture: Path
    size: tuple[int, ...]
    milliseconds: float
    before: float  # dB
    after: float


def run_demo(folder: Path, overwrite: bool) -> Iterator[Result]:
    tasks = [task for task in all_tasks().values() if task.default_model]
    guard((folder / f"{task.name}.jpg" for task in tasks), overwrite)
    for task in tasks:
        model, (example, plain, label) = str(task.default_model), task.examples.demo()
        restore = load(model).example
        restore(example.input, *example.others)
        start = time.perf_counter()
        result = restore(example.input, *example.others)
        milliseconds = (time.perf_counter() - start) * 1e3

        before, after = (
            task.examples.decibels(to_batch(x), to_batch(example.truth)) for x in (plain, result)
        )
        row, path = task.examples.side_by_side(example.input, result), folder / f"{task.name}.jpg"
        caption(row, label.format(before))
        caption(row[:, result.shape[1] :], f"{model}, {after:.1f} dB, {milliseconds:.0f} ms")
        write_picture(path, Photo(row), overwrite)
        yield Result(model, path, result.shape[:2], milliseconds, before, after)
