"""Quantisation-aware training: a tag's 8-bit core learns to give what its float core gives."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from ..datasets.splits import find_sets
from ..export import int8, integer, tuned
from ..nets import Network, create, lower
from ..runtimes import GraphInfo
from .pool import fill_pool
from .recipe import load_recipe

PICTURES, CALIBRATED, BATCH = 1200, 160, 4
RATE = 6e-4


def _rounded(x: Tensor, scale: float, zero: int) -> Tensor:
    return torch.fake_quantize_per_tensor_affine(x, scale, zero, 0, 255)


@torch.no_grad()
def _inputs(net: Network, data: Path) -> Tensor:
    """What the core is given, for pictures drawn as by the model's own recipe."""
    identity, strategy = net.identity, net.identity.strategy
    settings, training = load_recipe(identity.architecture.name).data, identity.task.training
    sets = find_sets(data, training.examples, settings.exclude, settings.unpaired, settings.weights)
    pool = fill_pool(sets, training.pooled, settings, "integer")
    info, few, made = (
        GraphInfo(identity, **strategy.core()),
        settings.model_copy(update={"batch": 8}),
        [],
    )
    for _ in range(PICTURES // 8):
        (pictures, *others), _ = training.batch(pool, few)
        for index, picture in enumerate(pictures):
            seen = torch.nn.functional.interpolate(
                picture[None], info.size or picture.shape[1:], mode="area"
            )
            values = tuple(float(other[index]) for other in others)
            made.append(strategy.graph_inputs(seen.numpy(), values, info)[0])
    return torch.from_numpy(np.concatenate(made))


def tune(model: str, data: Path, steps: int, layers: tuple[str, ...]) -> Iterator[float]:
    """Trains the parameters whose names start with one of `layers`, and yields each step's loss."""
    torch.manual_seed(0)
    net = create(model)
    inputs, lowered = _inputs(net, data), lower(net).requires_grad_(False)
    teacher, core = lowered.core().eval(), int8.with_plain_convs(lowered.integer_core()).eval()
    with torch.no_grad():
        wanted = torch.cat([teacher(batch) for batch in inputs.split(BATCH)])
    calibration = [(x[None].numpy(),) for x in inputs[:CALIBRATED]]
    ranges = integer.choose_ranges(core, calibration, net.identity.strategy.contract)
    student = integer.with_rounding(ranges, _rounded)
    trained = {name: x for name, x in core.named_parameters() if name.startswith(layers)}
    # Each layer moves in proportion to its size, since their scales differ widely.
    groups = [
        {"params": [x.requires_grad_()], "lr": RATE * float(x.detach().square().mean() ** 0.5) * 4}
        for x in trained.values()
    ]
    optimiser = torch.optim.Adam(groups, betas=(0.9, 0.99))
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min(step / 30, 1 - step / steps)
    )
    for _ in range(steps):
        chosen = torch.randint(len(inputs), (BATCH,))
        error = student(inputs[chosen]) - wanted[chosen]
        loss = (error.square().mean((1, 2, 3)) + 1e-6).sqrt().mean()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(trained.values(), 0.1)
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
        yield loss.item()
    tensors = {name: x.detach().half().contiguous() for name, x in trained.items()}
    tuned.save(net, tensors, {node.name: ends for node, ends in ranges.by_node.items()})
