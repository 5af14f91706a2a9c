"""Scoring a network on held-out pictures during a run."""

from collections import defaultdict
from dataclasses import replace
from statistics import fmean

import numpy as np
import torch

from ..datasets.examples import Example
from ..datasets.splits import DataSet
from ..errors import InputError
from ..nets import Network
from ..nets.base import to_batch, to_picture
from .settings import Recipe

# A network may return a picture that needs nothing exactly; past this, that must not hide a harmed one.
UNTOUCHED = 40.0


class Validator:
    def __init__(self, sets: list[DataSet], recipe: Recipe) -> None:
        training, self.examples = recipe.its_task.training, recipe.its_task.examples
        self.cases: list[tuple[str, Example]] = []
        self.sets = [each.name for each in sets if each.val]
        for each in sets:
            for pair in each.val[: recipe.validation.images]:
                example = training.held_out(pair, recipe.data)
                picture, truth = (
                    self.examples.reduced(x, recipe.validation.side)
                    for x in (example.input, example.truth)
                )
                example = replace(example, input=picture, truth=truth)
                self.cases += [
                    (each.name, example),
                    *training.checks(pair, example, recipe.data).items(),
                ]
        if not self.cases:
            raise InputError(
                "nothing is left to validate on; give a val/ folder or at least two scenes"
            )

    def overall(self, scores: dict[str, float]) -> float:
        """What chooses the best weights: the mean over the sets, without the task's further checks."""
        return fmean(scores[name] for name in self.sets)

    @torch.no_grad()
    def __call__(self, net: Network) -> tuple[dict[str, float], dict[str, np.ndarray]]:
        """Each set's mean decibels, and a picture of its first input, result and truth."""
        device = next(net.parameters()).device
        scores, pictures = defaultdict(list), {}
        for name, example in self.cases:
            result = net(to_batch(example.input).to(device, copy=True), *example.others)
            score = self.examples.decibels(result, to_batch(example.truth).to(device))
            scores[name].append(min(score, UNTOUCHED) if example.input is example.truth else score)
            if name not in pictures:
                row = self.examples.side_by_side(example.input, to_picture(result), example.truth)
                stride = max(1, row.shape[1] // 1500)
                pictures[name] = row[::stride, ::stride]
        return {name: fmean(values) for name, values in scores.items()}, pictures
