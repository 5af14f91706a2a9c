"""What the trainer asks of a task. The defaults are for RGB photos, in pairs or made by `Task.degrade`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import torch
from torch import Tensor

from ..datasets.examples import Example
from ..datasets.pairs import Pair
from ..media.pixels import from_unit
from ..nets import Network
from .pool import ESTIMATED, Pool, crop
from .settings import Recipe

if TYPE_CHECKING:
    from ..tasks import Task

Batch = tuple[tuple[Tensor, ...], Tensor]  # the network's inputs, and their truth


class Training:
    recipe: type[Recipe] = Recipe
    # The settings for a network that is given in a recipe's place.
    defaults: ClassVar[dict[str, Any]] = {
        "steps": 10_000,
        "data": {"batch": 8, "patch": [128, 128]},
        "loss": {"l1": 1},
        "optimiser": {"rate": 1e-3, "warmup": 0.02, "clip": 1},
    }

    def __init__(self, task: "Task") -> None:
        self.task, self.examples = task, task.examples

    def pooled(self, pair: Pair) -> tuple[np.ndarray, float]:
        """The truth's channels and then the input's, compactly, and the pool's `recorded` value."""
        if pair.input is None:
            truth = self.examples.read_alone(pair.truth)
            return from_unit(np.dstack([truth, truth]), np.uint8), 0.0
        example = self.examples.read_pair(pair)
        both = from_unit(np.dstack([example.truth, example.input]), np.uint8)
        return both, ESTIMATED if pair.estimated else 1.0

    def batch(self, pool: Pool, data: Any) -> Batch:
        crops, recorded = crop(pool, data, keep_phase=False)
        truth, given = crops.mul_(1 / 255).split(3, dim=1)
        if pool.needs_inputs:
            given = torch.where(recorded > 0, given, self.task.degrade(truth.clone()).clamp(0, 1))
        return (given.contiguous(),), truth

    def forward(
        self, model: Callable[..., Any], net: Network, batch: Batch, loss: Any
    ) -> tuple[Tensor, Tensor | float]:
        """The result, and the task's own terms of the loss. `model` is `net` as the trainer runs it."""
        return model(*batch[0]), 0.0

    def head_start(self, net: Network) -> None:
        """Give fresh weights a better start, for `head_start = true`."""

    def adapted(self, name: str, value: Tensor, target: Tensor) -> Tensor:
        """A starting network's parameter, in the shape of `target` if it can have that."""
        return value

    def held_out(self, pair: Pair, data: Any) -> Example:
        return self.examples.read(pair)

    def checks(self, pair: Pair, example: Example, data: Any) -> dict[str, Example]:
        """Further cases by name, whose scores are shown but choose no weights."""
        return {}
