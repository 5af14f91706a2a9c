"""The trainer's speed beside a plain float32 loop, and the share of a step that goes into data."""

import time
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Any

import torch

from ..datasets.splits import find_sets
from ..nets.acceleration import CudaGraph
from ..train.losses import Objective
from ..train.settings import Recipe
from ..train.start import starting_network
from ..train.stepper import Stepper, make_accelerator

SECONDS = 2.0


class TrainingSpeed:
    def __init__(self, recipe: Recipe, data: Path) -> None:
        net = starting_network(recipe)
        self.accelerator = make_accelerator(recipe)
        device = self.accelerator.device
        sets = find_sets(data, recipe.its_task.examples, recipe.data.exclude)
        self.recipe, stepper, steps = recipe, Stepper(net, recipe, sets, self.accelerator), count()
        stepper.refill(0)

        @torch.no_grad()
        def make_batch() -> torch.Tensor:
            return stepper.make_batch(stepper.pool, recipe.data)[1]

        # The plain loop gets one ready batch, so it pays nothing for data.
        inputs, truth = stepper.make_batch(stepper.pool, recipe.data)
        inputs, truth = [x.contiguous() for x in inputs], truth.contiguous()
        plain = starting_network(recipe).to(device).train()
        objective, adam = (
            Objective(recipe.loss).to(device),
            torch.optim.Adam(plain.parameters(), 1e-5),
        )

        def plain_step() -> None:
            adam.zero_grad()
            objective(plain(*inputs), truth).backward()
            adam.step()

        self.work: dict[str, Callable[[], Any]] = {
            "trainer": lambda: stepper(next(steps), 0.99),
            "plain": plain_step,
            "data": CudaGraph(make_batch) if device.type == "cuda" else make_batch,
        }
        for work in self.work.values():
            for _ in range(CudaGraph.WARMUP_CALLS + 2 if device.type == "cuda" else 1):
                work()

    def _seconds(self, work: Callable[[], Any]) -> float:
        wait = torch.cuda.synchronize if self.accelerator.device.type == "cuda" else lambda: None
        wait()
        calls, start = 0, time.perf_counter()
        while calls < 2 or time.perf_counter() - start < SECONDS:
            work()
            calls += 1
            if calls % 10 == 0:
                wait()
        wait()
        return (time.perf_counter() - start) / calls

    def measure(self) -> dict[str, Any]:
        seconds = {name: self._seconds(work) for name, work in self.work.items()}
        data = self.recipe.data
        pixels = data.batch * data.patch[0] * data.patch[1]
        return {
            "model": self.recipe.model,
            "precision": self.accelerator.mixed_precision,
            "trainer_pixels_a_second": round(pixels / seconds["trainer"]),
            "plain_pixels_a_second": round(pixels / seconds["plain"]),
            "data_share": round(seconds["data"] / seconds["trainer"], 3),
        }
