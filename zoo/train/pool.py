"""Decoded training pictures on the device, within a fixed memory budget, and crops from them."""

import random
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ..datasets.examples import Example, read_example
from ..datasets.splits import DataSet
from ..media.pixels import from_unit
from ..registry import Task
from ..simulation.chance import log_uniform, sometimes, uniform
from .recipe import Data


@dataclass(frozen=True)
class Pool:
    """All the pictures' pixels end to end, so that one gather crops a whole batch."""

    pixels: Tensor  # P×C: the truth's three channels, then the input's
    starts: Tensor
    sizes: Tensor  # height and width
    # 0 where the input has to be simulated; otherwise the exposure ratio, or 1 for a hazy photo.
    recorded: Tensor
    cumulative_share: Tensor
    complete: bool  # it holds every training picture, so it never needs refilling

    def to(self, device: torch.device) -> "Pool":
        tensors = (self.pixels, self.starts, self.sizes, self.recorded, self.cumulative_share)
        pixels, starts, sizes, recorded, shares = (tensor.to(device) for tensor in tensors)
        return Pool(pixels, starts, sizes, recorded, shares, self.complete)


def fill_pool(sets: list[DataSet], task: Task, data: Data, seed: str) -> Pool:
    """Take pictures from each set in turn, in an order given by `seed`, until the budget is spent."""
    shuffle = random.Random(seed)
    queues = [shuffle.sample(each.train, len(each.train)) for each in sets]
    order = sorted(
        ((rank, owner) for owner, queue in enumerate(queues) for rank in range(len(queue)))
    )
    budget = data.memory_mb * 2**20
    # Filled in place: pages that are never written cost nothing, and no second copy is made.
    store = np.empty(budget, np.uint8)
    used, rows = 0, []
    for rank, owner in order:
        pair = queues[owner][rank]
        picture, recorded = _stack(read_example(pair, task), task)
        if used + picture.nbytes > len(store):
            if rank > 0:
                break
            # Every set keeps at least one picture, whatever the budget.
            store = np.concatenate([store[:used], np.empty(picture.nbytes, np.uint8)])
        store[used : used + picture.nbytes] = picture.view(np.uint8).ravel()
        start = used // picture[0, 0].nbytes
        rows.append((pair.path, (start, *picture.shape[:2], owner, recorded)))
        used += picture.nbytes

    # Sorted by file, so that a pool of everything draws the same crops whatever its seed.
    table = torch.tensor([row for _, row in sorted(rows)], dtype=torch.float64)
    owners = table[:, 3].long()
    weights = torch.tensor([data.weights.get(each.name, 1.0) for each in sets])
    shares = (weights / owners.bincount())[owners]
    return Pool(
        torch.from_numpy(store[:used].view(picture.dtype)).view(-1, picture.shape[2]),
        table[:, 0].long(),
        table[:, 1:3].float(),
        table[:, 4].float(),
        shares.cumsum(0) / shares.sum(),
        complete=len(rows) == len(order),
    )


def _stack(example: Example, task: Task) -> tuple[np.ndarray, float]:
    truth = example.truth
    recorded = 0.0 if example.input is None else example.ratio or 1.0
    if task == "dehaze":
        hazy = truth if example.input is None else example.input
        return from_unit(np.dstack([truth, hazy]), np.uint8), recorded
    mosaic = truth[..., :1] if example.input is None else example.input
    # The cap keeps a sun finite in half precision, and from spreading when it is resampled.
    return np.dstack([truth.clip(0, 8), mosaic]).astype(np.float16), recorded


def crop(pool: Pool, data: Data, keep_phase: bool) -> tuple[Tensor, Tensor]:
    """A random `N×C×H×W` float batch, and each sample's `recorded` value as `N×1×1×1`.

    With `keep_phase`, recorded frames are cut at multiples of four and not resampled.
    """
    device = pool.pixels.device
    draws = torch.rand(data.batch, 1, device=device)
    chosen = (draws > pool.cumulative_share[:-1]).sum(1)
    recorded = pool.recorded[chosen].view(-1, 1, 1, 1)
    size = pool.sizes[chosen].view(-1, 2, 1, 1)
    rigid = (recorded > 0) & keep_phase

    # Both axes at once: channel 0 runs down the picture and channel 1 across it.
    height, width = data.patch
    down = torch.arange(height, device=device).view(-1, 1).expand(height, width)
    across = torch.arange(width, device=device).expand(height, width)
    position = torch.stack([down, across]).float()
    turned = (uniform(size) < data.turn / 2) & ~rigid
    position = torch.where(turned, position.flip(0), position)
    last = position[..., -1:, -1:]

    fit = (size - 1) / last
    if data.cover is not None:
        step = (
            fit
            * uniform(size, data.cover, 1, channels=2).sqrt()
            * uniform(size, data.cover, 1).sqrt()
        )
    else:
        step = sometimes(0.5, 1 / log_uniform(size, data.zoom[0], data.zoom[1]), 1.0)
        step = torch.where(rigid, 1.0, torch.minimum(step, fit.amin(1, keepdim=True)))
    origin = ((size - last * step - 1).clamp(min=0) + 1) * uniform(size, channels=2)
    origin = torch.where(rigid, (origin / 4).floor() * 4, origin.floor())
    flipped = torch.cat([uniform(size) < data.turn / 2, uniform(size) < data.mirror], 1) & ~rigid
    position = origin + torch.where(flipped, last - position, position) * step
    # A recorded frame smaller than the patch repeats, which keeps its phase.
    position = torch.where(rigid, position % ((size / 4).floor() * 4).clamp(min=1), position)
    batch = _sample(pool, chosen, position, resample=data.cover is not None or data.zoom != [1, 1])
    return batch, recorded


def _sample(pool: Pool, chosen: Tensor, position: Tensor, resample: bool) -> Tensor:
    start = pool.starts[chosen].view(-1, 1, 1)
    height, width = pool.sizes[chosen].long().view(-1, 2, 1, 1).unbind(1)
    row, col = position.long().unbind(1)

    def gather(row: Tensor, col: Tensor) -> Tensor:
        index = start + torch.minimum(row, height - 1) * width + torch.minimum(col, width - 1)
        return pool.pixels.index_select(0, index.flatten()).view(*index.shape, -1).float()

    batch = gather(row, col)
    if resample:
        down, across = position.frac().unsqueeze(-1).unbind(1)
        below = torch.lerp(gather(row + 1, col), gather(row + 1, col + 1), across)
        batch = torch.lerp(torch.lerp(batch, gather(row, col + 1), across), below, down)
    return batch.permute(0, 3, 1, 2)
