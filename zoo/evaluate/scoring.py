"""One model over one folder of pairs."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from ..datasets.examples import Complete, read_example, with_input
from ..datasets.pairs import Pair, find_pairs
from ..errors import InputError
from ..media.photo_writer import write_photo
from ..media.photos import Photo
from ..media.pixels import resized, scaled
from ..media.side_by_side import side_by_side
from ..metrics import score
from ..registry.architectures import DEFAULT_RATIO, Task
from ..restore import HdrRestorer, load
from ..simulation.capture import DEFAULT_BITS
from ..simulation.scenes import degrade, seed_of
from .baselines import BASELINES, Baseline

# A daylight camera's red, green and blue, before white balance.
RAW_GAINS = np.array([0.5, 1.0, 0.65], np.float32)


@dataclass(frozen=True)
class Conditions:
    """Changes to the stored pairs. The HDR ones simulate new captures from the truths."""

    clear: bool = False
    scale: float | None = None
    ratio: float | None = None
    bits: int | None = None
    raw_colours: bool = False
    size: tuple[int, int] | None = None

    def example(self, pair: Pair, task: Task) -> Complete:
        recaptured = self.ratio or self.bits or self.raw_colours
        if (self.clear or self.scale or self.size) if task == "hdr" else recaptured:
            raise InputError(
                "clear, scale and size are for dehazers; ratio, bits and raw colours for HDR models"
            )
        if recaptured:
            truth = read_example(pair, task).truth.clip(0, 1) * (
                RAW_GAINS if self.raw_colours else 1
            )
            ratio = self.ratio or DEFAULT_RATIO
            return (
                degrade(truth, task, seed_of(pair.truth), ratio, self.bits or DEFAULT_BITS),
                truth,
                ratio,
            )
        picture, truth, stated = with_input(pair, task)
        if self.scale:
            picture, truth = (
                scaled(picture, self.scale).clip(0, 1),
                scaled(truth, self.scale).clip(0, 1),
            )
        if self.size:
            picture, truth = (resized(x, self.size).clip(0, 1) for x in (picture, truth))
        return truth if self.clear else picture, truth, stated


def _method(model: str, settings: dict[str, Any]) -> tuple[Baseline, tuple[int, int] | None]:
    """With the only size that it takes, if it has one."""
    if model in BASELINES:
        return BASELINES[model], None
    restore = load(model, **settings)
    if isinstance(restore, HdrRestorer):
        return Baseline(
            "hdr", lambda mosaic, ratio: restore(mosaic[..., 0], ratio or DEFAULT_RATIO)
        ), None
    return Baseline("dehaze", lambda photo, _: restore(photo)), restore.only_size


def evaluate(
    model: str,
    data: Path,
    conditions: Conditions = Conditions(),
    *,
    extras: Sequence[str] = (),
    pictures: Path | None = None,
    track: Callable[[list[Pair]], Iterable[Pair]] = iter,
    **settings: Any,
) -> dict[str, Any]:
    """`{"mean": {metric: value}, "images": [{"name": …, metric: value}]}`. `settings` go to `zoo.load`."""
    if not data.is_dir():
        raise InputError(f"{data} is not a folder")
    subject, only_size = _method(model, settings)
    conditions = replace(conditions, size=conditions.size or only_size)
    pairs = find_pairs(data, subject.task)
    if not pairs:
        layout = "hazy/ and clear/" if subject.task == "dehaze" else "capture/ and truth/"
        raise InputError(
            f"{data} has no pairs for the {subject.task} model {model}; it needs {layout}"
        )
    scores = {}
    for pair in track(pairs):
        picture, truth, ratio = conditions.example(pair, subject.task)
        result = subject.method(picture, ratio)
        scores[pair.path.name] = score(subject.task, result, truth, extras)
        if pictures:
            write_photo(
                pictures / f"{pair.path.name}.compare.png",
                Photo(side_by_side(picture, result, truth)),
            )
    metrics = next(iter(scores.values()))
    return {
        "format": 1,
        "model": model,
        "task": subject.task,
        "simulated_inputs": pairs[0].input is None
        or bool(conditions.ratio or conditions.bits or conditions.raw_colours),
        "resized_to": conditions.size,
        "mean": {metric: fmean(image[metric] for image in scores.values()) for metric in metrics},
        "images": [{"name": name, **values} for name, values in scores.items()],
    }
