"""A training run from start to finish: budget, validation, logs and checkpoints."""

import copy
import math
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

import torch
from filelock import FileLock, Timeout

from ..datasets.splits import DataSet, find_sets
from ..errors import InputError, TrainingError
from ..files import sweep, writing
from ..nets import build, save
from ..nets.acceleration import CudaGraph
from ..nets.weights import fill, read
from ..registry import Identity
from .log import Log
from .optimisers import learning_rate
from .run_folder import RunFolder
from .settings import Recipe
from .start import starting_network
from .stepper import Stepper, make_accelerator
from .validation import Validator

LOG_STEPS = 10  # reading the loss waits for the GPU, so it is not read at every step


@dataclass
class Status:
    step: int = 0
    seconds: float = 0.0
    progress: float = 0.0
    loss: float | None = None
    # Each set's decibels: before the first step, at the last validation, and at the best one.
    first_scores: dict[str, float] = field(default_factory=dict)
    scores: dict[str, float] = field(default_factory=dict)
    best_scores: dict[str, float] = field(default_factory=dict)
    best: float | None = None  # mean of the sets' scores, in dB
    best_step: int = 0
    hardware: str = ""


def listed(scores: dict[str, float]) -> str:
    return ", ".join(f"{name} {score:.2f} dB" for name, score in scores.items())


def train(
    recipe: Recipe,
    data: Path,
    out: Path,
    report: Callable[[Status], None] = lambda status: None,
    announce: Callable[[str], None] = lambda text: None,
) -> Status | None:
    """Train into `out`, or resume the run that is there. Only the main process gets the status."""
    sets = find_sets(
        data,
        recipe.its_task.examples,
        recipe.data.exclude,
        recipe.data.unpaired,
        recipe.data.weights,
    )
    sets = [each for each in sets if recipe.data.weights.get(each.name, 1)]
    if not sets:
        raise InputError(f"data.weights gives every set in {data} a weight of 0")
    with ExitStack() as stack:
        run = _Run(recipe, sets, RunFolder(out, recipe, sets), stack)
        if run.is_main:
            for each in sets:
                weight = recipe.data.weights.get(each.name, 1)
                announce(
                    f"{each.name}: {len(each.train)} to train on, {len(each.val)} held out, weight {weight:g}"
                )
            for note in recipe.notes([each.name for each in sets]):
                announce(note)
            if run.status.first_scores:
                announce(f"Before the first step: {listed(run.status.first_scores)}")
        run.finish(report)
        return run.status if run.is_main else None


class _Run:
    def __init__(
        self, recipe: Recipe, sets: list[DataSet], folder: RunFolder, stack: ExitStack
    ) -> None:
        self.recipe, self.folder = recipe, folder
        self.accelerator = accelerator = make_accelerator(recipe)
        stack.callback(accelerator.state._reset_state, True)  # so that a later run can differ
        self.is_main = accelerator.is_main_process
        saved = folder.load()
        if saved:
            net = build(
                replace(Identity.from_dict(saved["identity"]), architecture=recipe.architecture)
            )
        else:
            net = starting_network(recipe)
        self.stepper = Stepper(net, recipe, sets, accelerator)
        stack.callback(self.stepper.loader.shutdown, cancel_futures=True)
        self.status = Status(**saved["status"]) if saved else Status()
        if saved:
            self.stepper.restore(saved)
        device = accelerator.device
        name = torch.cuda.get_device_name(device) if device.type == "cuda" else "CPU"
        self.status.hardware = f"{accelerator.num_processes} × {name}"
        self.stepper.refill(self.status.step)
        if self.is_main:
            self.validator = Validator(sets, recipe)
            with writing(folder.checkpoint):
                (folder.path / ".lock").touch()
            try:
                stack.enter_context(FileLock(folder.path / ".lock", timeout=0))
            except Timeout as error:
                raise TrainingError(f"another run is writing to {folder.path}") from error
            sweep(folder.path)
            self.log = Log(folder.path / "logs", self.status.step + 1 if saved else 0)
            if not saved:
                self.status.first_scores = self._scores()
            elif self.status.best is not None and not self.status.best_scores:
                self._rescore_best()
        accelerator.wait_for_everyone()
        if not saved:
            self._checkpoint()

    def _progress(self) -> float:
        steps, minutes = self.recipe.steps or math.inf, self.recipe.minutes or math.inf
        return min(1.0, max(self.status.step / steps, self.status.seconds / 60 / minutes))

    def finish(self, report: Callable[[Status], None]) -> None:
        status, times = self.status, self.recipe.validation.times
        status.progress = self._progress()
        losses = []
        first_step, saved_at, clock = status.step, status.seconds, time.monotonic()
        while status.progress < 1:
            before = status.progress
            losses.append(self.stepper(status.step, before).clone())
            status.step += 1
            previous, clock = clock, time.monotonic()
            # Compiling happens in the first steps, and would eat a time budget's warm-up.
            if not self.stepper.compiled or status.step > first_step + CudaGraph.WARMUP_CALLS + 1:
                status.seconds += self._mean(clock - previous)
            status.progress = self._progress()

            validate = int(status.progress * times) > int(before * times)
            checkpoint = validate or status.seconds - saved_at >= self.recipe.checkpoint_seconds
            if checkpoint or status.step % LOG_STEPS == 0:
                self._record(self._mean(torch.stack(losses).mean().item()))
                losses.clear()
            if validate and self.is_main:
                self._validate()
            if checkpoint:
                self._checkpoint()
                saved_at = status.seconds
            if self.is_main:
                report(status)

    def _mean(self, value: float) -> float:
        """The processes' mean, so that they all take the same decisions."""
        if self.accelerator.num_processes == 1:
            return value
        tensor = torch.tensor(value, device=self.accelerator.device)
        return self.accelerator.reduce(tensor, "sum").item() / self.accelerator.num_processes

    def _record(self, loss: float) -> None:
        status = self.status
        if not math.isfinite(loss) or not self.stepper.is_finite():
            raise TrainingError(
                f"the loss is not finite at step {status.step}; the last good checkpoint is kept in "
                f"{self.folder.path}; lower optimiser.rate in a new run, with --start from this one"
            )
        status.loss = loss
        if self.is_main:
            self.log.add_scalar("train/loss", loss, status.step)
            self.log.add_scalar(
                "train/rate", learning_rate(self.recipe.optimiser, status.progress), status.step
            )

    def _scores(self) -> dict[str, float]:
        scores, pictures = self.validator(self.stepper.average)
        for name, score in scores.items():
            self.log.add_scalar(f"validation/{name}", score, self.status.step)
            self.log.add_image(name, pictures[name], self.status.step)
        return scores

    def _rescore_best(self) -> None:
        """The first runs kept only a mean that had the further checks in it, which no longer compares."""
        status, weights = self.status, self.folder.weights
        status.best = None
        if weights.exists():
            best = copy.deepcopy(self.stepper.average)
            fill(best, read([weights], "safetensors"), weights)
            status.best_scores = self.validator(best)[0]
            status.best = self.validator.overall(status.best_scores)

    def _validate(self) -> None:
        status = self.status
        status.scores = self._scores()
        score = self.validator.overall(status.scores)
        if math.isfinite(score) and (status.best is None or score > status.best):
            status.best, status.best_step, status.best_scores = score, status.step, status.scores
            save(self.stepper.average, self.folder.weights)

    def _checkpoint(self) -> None:
        if self.is_main:
            self.folder.save(self.stepper.state() | {"status": asdict(self.status)})
            if self.status.step and self.status.best is None:  # usable before its first validation
                save(self.stepper.average, self.folder.weights)
