"""What an evaluation asks of a task. The defaults are for RGB photos."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from ..datasets.examples import Example
from ..datasets.pairs import Pair, find_pairs
from ..media.pixels import parse_size, resized, scaled
from ..metrics import perceptual, psnr
from ..nets.base import to_batch

if TYPE_CHECKING:
    from ..tasks import Task

Method = Callable[..., np.ndarray]  # an example's input and its others → the result
Scores = dict[str, float | None]
Published = dict[str, dict[str, dict[str, float]]]  # model → column → metric


@dataclass(frozen=True)
class Column:
    """Of the published table: a folder of the data, and the conditions there."""

    folder: str
    conditions: dict[str, Any] = field(default_factory=dict)


class Scoring:
    baselines: ClassVar[dict[str, Method]] = {"input": lambda picture: picture}
    main: ClassVar[dict[str, Column]] = {}  # every model gets these; the first is the headline
    shown = ("psnr", "ssim")  # the metrics of a short table
    optional_metric = "lpips"  # the condition that adds one, and changes no input

    def __init__(self, task: "Task") -> None:
        self.task, self.examples = task, task.examples

    def cases(self, data: Path, conditions: Any) -> list[Pair]:
        return find_pairs(data, self.examples)

    def example(self, pair: Pair, conditions: Any) -> Example:
        return self.resized(self.examples.read(pair), conditions)

    def resized(self, example: Example, conditions: Any) -> Example:
        both = [example.input, example.truth]
        if conditions.scale:
            both = [scaled(x, conditions.scale).clip(0, 1) for x in both]
        if conditions.size:
            both = [resized(x, parse_size(conditions.size)).clip(0, 1) for x in both]
        return Example(both[0], both[1])

    def result(self, path: Path, pair: Pair) -> np.ndarray:
        """A stored result, lined up with the example's truth."""
        return self.examples.read_truth(path)

    def is_simulated(self, pair: Pair, conditions: Any) -> bool:
        return pair.input is None

    def scores(
        self,
        pair: Pair,
        example: Example,
        result: np.ndarray,
        method: Method | None,
        conditions: Any,
    ) -> Scores:
        """`method` takes any size, and is None for stored results."""
        scores: Scores = {
            "psnr": psnr(to_batch(result), to_batch(example.truth)),
            "ssim": perceptual.ssim(result, example.truth, 1),
        }
        if conditions.lpips:
            scores["lpips"] = perceptual.lpips(result, example.truth)
        return scores

    def average(self, metric: str, values: list[float]) -> float:
        return fmean(values)

    def notes(self, record: dict[str, Any]) -> list[str]:
        """What the reader of an evaluation's table should know."""
        return ["The inputs were simulated from the truths."] if record["simulated_inputs"] else []

    def columns(self, model: str, is_reduced: bool) -> dict[str, Column]:
        """What the published table has for an architecture or a baseline."""
        return self.main

    def manual(self, scores: Published) -> dict[str, str]:
        """The manual's generated tables, by name."""
        return {}
