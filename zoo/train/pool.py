"""Decoded training pictures on the device, within a fixed memory budget, and crops from them."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from math import prod

import numpy as np
import torch
from torch import Tensor

from ..datasets.pairs import Pair
from ..datasets.splits import DataSet
from ..nets.chance import log_uniform, sometimes, uniform
from .settings import Data

ESTIMATED = 2.0


@dataclass(frozen=True)
class Pool:
    """All the pictures' pixels end to end, so that one gather crops a whole batch."""

    pixels: Tensor  # P×C: the truth's three channels, then the input's
    starts: Tensor
    sizes: Tensor  # height and width
    # 0 where the input has to be simulated; otherwise the task's own figure, which for a photo is 1,
    # or `ESTIMATED` if it came without a truth.
    recorded: Tensor
    cumulative_share: Tensor
    complete: bool  # it holds every training picture, so it never needs refilling
    needs_inputs: bool  # some `recorded` is 0

    def to(self, device: torch.device) -> "Pool":
        tensors = (self.pixels, self.starts, self.sizes, self.recorded, self.cumulative_share)
        pixels, starts, sizes, recorded, shares = (tensor.to(device) for tensor in tensors)
        return Pool(pixels, starts, sizes, recorded, shares, self.complete, self.needs_inputs)


def fill_pool(
    sets: list[DataSet], read: Callable[[Pair], tuple[np.ndarray, float]], data: Data, seed: str
) -> Pool:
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
        picture, recorded = read(pair)
        favour = prod(times for pattern, times in data.favour.items() if pair.path.match(pattern))
        if used + picture.nbytes > len(store):
            if rank > 0:
                break
            # Every set keeps at least one picture, whatever the budget.
            store = np.concatenate([store[:used], np.empty(picture.nbytes, np.uint8)])
        store[used : used + picture.nbytes] = picture.view(np.uint8).ravel()
        start = used // picture[0, 0].nbytes
        rows.append((pair.path, (start, *picture.shape[:2], owner, recorded, favour)))
        used += picture.nbytes

    # Sorted by file, so that a pool of everything draws the same crops whatever its seed.
    table = torch.tensor([row for _, row in sorted(rows)], dtype=torch.float64)
    owners = table[:, 3].long()
    weights = torch.tensor([data.weights.get(each.name, 1.0) for each in sets])
    shares = (weights / owners.bincount(table[:, 5]))[owners].float() * table[:, 5].float()
    return Pool(
        torch.from_numpy(store[:used].view(picture.dtype)).view(-1, picture.shape[2]),
        table[:, 0].long(),
        table[:, 1:3].float(),
        table[:, 4].float(),
        shares.cumsum(0) / shares.sum(),
        complete=len(rows) == len(order),
        needs_inputs=bool((table[:, 4] == 0).any()),
    )


def crop(
    pool: Pool, data: Data, keep_phase: bool, margins: Tensor | None = None
) -> tuple[Tensor, Tensor]:
    """A random `N×C×H×W` float batch, and each sample's `recorded` value as `N×1×1×1`.

    With `keep_phase`, recorded frames are cut at multiples of four and not resampled. `margins`
    squeeze each crop between bars.
    """
    device = pool.pixels.device
    chosen = (torch.rand(data.batch, 1, device=device) > pool.cumulative_share[:-1]).sum(1)
    recorded = pool.recorded[chosen].view(-1, 1, 1, 1)
    rigid = (recorded > 0) & keep_phase

    # Both axes at once: channel 0 runs down the patch and channel 1 across it.
    size = pool.sizes[chosen].view(-1, 2, 1, 1)
    stride = torch.cat([size[:, 1:], torch.ones_like(recorded)], 1)
    turned = (uniform(size) < data.turn / 2) & ~rigid
    size, stride = (torch.where(turned, x.flip(1), x) for x in (size, stride))
    last = torch.cat([torch.full_like(recorded, side - 1) for side in data.patch], 1)

    fit = (size - 1) / last
    if data.cover is not None:
        step = (
            fit * (uniform(size, data.cover, 1, channels=2) * uniform(size, data.cover, 1)).sqrt()
        )
    else:
        step = sometimes(0.5, 1 / log_uniform(size, data.zoom[0], data.zoom[1]), 1.0)
        step = torch.where(rigid, 1.0, torch.minimum(step, fit.amin(1, keepdim=True)))
    origin = ((size - last * step - 1).clamp(min=0) + 1) * uniform(size, channels=2)
    origin = torch.where(rigid, (origin / 4).floor() * 4, origin.floor())
    flipped = torch.cat([uniform(size) < data.turn / 2, uniform(size) < data.mirror], 1) & ~rigid

    position = torch.arange(max(data.patch), device=device).float()
    if margins is not None:
        before, after = margins.split(2, dim=1)
        position = torch.minimum((position - before * last) / (1 - before - after), last).relu()
    position = origin + torch.where(flipped, (last - position).abs(), position) * step
    # A recorded frame smaller than the patch repeats, which keeps its phase.
    position = torch.where(rigid, position % ((size / 4).floor() * 4).clamp(min=1), position)

    def by_axis(x: Tensor) -> tuple[Tensor, Tensor]:
        return x[:, 0, 0, : data.patch[0], None], x[:, 1, :, : data.patch[1]]

    def offsets(position: Tensor) -> tuple[Tensor, Tensor]:
        return by_axis(torch.minimum(position, size - 1).long() * stride.long())

    def gather(rows: Tensor, cols: Tensor) -> Tensor:
        index = pool.starts[chosen].view(-1, 1, 1) + rows + cols
        picked = pool.pixels.index_select(0, index.flatten()).view(*index.shape, -1)
        return picked.permute(0, 3, 1, 2).contiguous().float()

    (top, left), (bottom, right) = offsets(position), offsets(position + 1)
    batch = gather(top, left)
    if data.cover is not None or data.zoom != [1, 1] or margins is not None:
        down, across = (x[:, None] for x in by_axis(position.frac()))
        below = gather(bottom, left).lerp_(gather(bottom, right), across)
        batch.lerp_(gather(top, right), across).lerp_(below, down)
    return batch, recorded
