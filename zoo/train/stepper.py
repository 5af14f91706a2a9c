"""One optimisation step, and the state that it changes."""

import copy
import random
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any

import torch
from accelerate import Accelerator
from torch import Tensor
from torch.optim.swa_utils import get_ema_multi_avg_fn

from ..datasets.splits import DataSet
from ..errors import TrainingError
from ..nets import Network, create
from ..nets.acceleration import CudaGraph, has_bfloat16
from .losses import Objective
from .optimisers import learning_rate, make_optimisers
from .pool import Pool, fill_pool
from .settings import Data, Recipe
from .training import Batch

PIECE_PIXELS = 600_000


def make_accelerator(recipe: Recipe) -> Accelerator:
    gpu = torch.cuda.is_available()
    precision = recipe.precision
    if precision == "auto":
        bfloat16 = has_bfloat16(torch.device("cuda" if gpu else "cpu"))
        precision = "bf16" if bfloat16 else "fp16" if gpu else "fp32"
    return Accelerator(cpu=not gpu, mixed_precision="no" if precision == "fp32" else precision)


def in_pieces(make: Callable[[Pool, Data], Batch], pool: Pool, data: Data) -> Batch:
    """The same batch for a CPU, where large temporaries cost more in page faults than in arithmetic."""
    most = max(2, PIECE_PIXELS // (data.patch[0] * data.patch[1]))
    sizes = [min(most, data.batch - start) for start in range(0, data.batch, most)]
    inputs, truths = zip(
        *(make(pool, data.model_copy(update={"batch": size})) for size in sizes), strict=True
    )
    return tuple(map(torch.cat, zip(*inputs, strict=True))), torch.cat(truths)


class Stepper:
    """All randomness in step `n` follows from the seed, the process and `n`, so resuming is exact."""

    def __init__(
        self, net: Network, recipe: Recipe, sets: list[DataSet], accelerator: Accelerator
    ) -> None:
        self.recipe, self.sets, self.accelerator = recipe, sets, accelerator
        task, device = net.identity.task, accelerator.device
        self.training = task.training
        # A user's code may need the usual memory order, or wait for the device.
        self.is_ours = not net.identity.architecture.is_own
        self.net = net.to(device)
        # Channels-last suits 16-bit kernels; in float32 on a CPU it is a quarter slower.
        for parameter in (
            net.parameters() if self.is_ours and accelerator.mixed_precision != "no" else ()
        ):
            if parameter.ndim == 4:
                parameter.data = parameter.data.to(memory_format=torch.channels_last)
        self.average = copy.deepcopy(net).eval().requires_grad_(False)
        self.teacher = None
        if recipe.loss.teacher:
            self.teacher = create(recipe.loss.teacher).to(device).requires_grad_(False)
            if self.teacher.identity.task is not task:
                raise TrainingError(f"the teacher {recipe.loss.teacher} is not a {task.name} model")

        # On a CPU, compiling needs a C++ compiler, takes minutes and gains little.
        self.compiled = recipe.compile and device.type == "cuda"
        prepare: Callable[..., Any] = torch.compile if self.compiled else lambda function: function
        self.make_batch = prepare(self.training.batch)
        if device.type == "cpu":
            self.make_batch = partial(in_pieces, self.training.batch)
        self.objective = prepare(Objective(recipe.loss).to(device))
        net.forward = prepare(net.forward)
        self.model, *self.optimisers = accelerator.prepare(
            net.train(), *make_optimisers(net.bare, recipe.optimiser)
        )
        self.parameters, self.averages = list(net.parameters()), list(self.average.parameters())

        self.loader = ThreadPoolExecutor(1)
        self.pool: Pool | None = None
        self.round = -1
        self.upcoming: Future[Pool] | None = None
        self.run: Callable[[], Tensor] = self._optimise

    def __call__(self, step: int, progress: float) -> Tensor:
        self.refill(step)
        seed = random.Random(
            f"{self.recipe.seed} {self.accelerator.process_index} {step}"
        ).getrandbits(63)
        if self.accelerator.device.type == "cuda":
            torch.cuda.manual_seed(seed)
        else:
            torch.default_generator.manual_seed(seed)
        rate = learning_rate(self.recipe.optimiser, progress)
        for optimiser in self.optimisers:
            for group in optimiser.param_groups:
                group["lr"].fill_(rate * group["factor"])
        loss = self.run()
        decay = min(self.recipe.optimiser.ema, (1 + step) / (10 + step))
        get_ema_multi_avg_fn(decay)(self.averages, self.parameters, None)
        if not self.is_ours:  # such as batch normalisation's statistics
            for kept, current in zip(self.average.buffers(), self.net.buffers(), strict=True):
                kept.copy_(current.detach())
        return loss

    def refill(self, step: int) -> None:
        """Swap in the pictures for this step, and start decoding the next lot in the background."""
        wanted = step // self.recipe.data.refresh_steps
        if wanted == self.round or (self.pool is not None and self.pool.complete):
            return
        self.pool, self.run = None, self._optimise  # free the old pool first
        self.pool = (self.upcoming or self._load(wanted)).result().to(self.accelerator.device)
        self.round = wanted
        self.upcoming = None if self.pool.complete else self._load(wanted + 1)
        # Gradient exchange and loss scaling both need the host between kernels.
        alone = self.accelerator.num_processes == 1 and self.accelerator.scaler is None
        if self.accelerator.device.type == "cuda" and alone and self.is_ours:
            self.run = CudaGraph(self._optimise)

    def _load(self, number: int) -> Future[Pool]:
        seed = f"{self.recipe.seed} {self.accelerator.process_index} {number}"
        return self.loader.submit(
            fill_pool, self.sets, self.training.pooled, self.recipe.data, seed
        )

    def _optimise(self) -> Tensor:
        with torch.no_grad():
            inputs, truth = self.make_batch(self.pool, self.recipe.data)
        result, own = self.training.forward(self.model, self.net, (inputs, truth), self.recipe.loss)
        loss = self.objective(result, truth)
        if self.teacher is not None:
            with self.accelerator.autocast():
                taught = self.teacher(*inputs).float()
            loss = torch.lerp(loss, self.objective(result, taught), self.recipe.loss.teacher_share)
        loss = loss + own
        self.accelerator.backward(loss)
        if self.recipe.optimiser.clip:
            self.accelerator.clip_grad_norm_(self.parameters, self.recipe.optimiser.clip)
        for optimiser in self.optimisers:
            optimiser.step()
            optimiser.zero_grad()
        return loss.detach()

    def is_finite(self) -> bool:
        return bool(torch.nn.utils.get_total_norm(self.parameters).isfinite())

    def state(self) -> dict[str, Any]:
        scaler = self.accelerator.scaler
        return {
            "identity": self.net.identity.as_dict(),
            "net": self.net.state_dict(),
            "average": self.average.state_dict(),
            "optimisers": [optimiser.state_dict()["state"] for optimiser in self.optimisers],
            "scaler": scaler.state_dict() if scaler else None,
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.net.load_state_dict(state["net"])
        self.average.load_state_dict(state["average"])
        for optimiser, saved in zip(self.optimisers, state["optimisers"], strict=True):
            # The groups' settings stay this machine's: a run may move between CPU and GPU.
            optimiser.load_state_dict(optimiser.state_dict() | {"state": saved})
        if self.accelerator.scaler and state["scaler"]:
            self.accelerator.scaler.load_state_dict(state["scaler"])
