"""Layers that see a frame as 4×4 cells, with a cell's pixels as channels.

A *shifted* cell starts two pixels above and to the left of a cell, so 2×2 of them hold every 5×5
neighbourhood of that cell's pixels.
"""

from itertools import product
from typing import TypeVar

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ....nets.base import Fixed, crop, round_up, without_autocast
from ....nets.svc import SVC
from ..encoding import CELL

Filter = TypeVar("Filter", bound=SVC)
PIXELS = CELL**2
LONG = slice(0, PIXELS // 2)  # a shifted cell starts with its two long rows
# The channels of `cues`.
VALUES, FLAGS, FILL, EXCESS = slice(0, 16), slice(16, 24), slice(24, 32), slice(32, 48)
CUES = EXCESS.stop
TEXTURE = 32 / 255  # a lone full pixel may stand this far above its neighbours, in log values


def complete_cells(mosaic: Tensor) -> Tensor:
    """Fill the last 4×4 cells with the pixels four back, which have the same colour and exposure."""
    height, width = mosaic.shape[-2:]
    # The zeros only show on frames of fewer than four rows or columns.
    below = F.pad(mosaic, (0, 0, CELL, 0))[:, :, height:]
    mosaic = torch.cat([mosaic, below], dim=2)
    beside = F.pad(mosaic, (CELL, 0, 0, 0))[..., width:]
    return crop(torch.cat([mosaic, beside], dim=3), round_up(height, CELL), round_up(width, CELL))


def bilinear_demosaic(kind: type[Filter]) -> Filter:
    """An SVC that starts as bilinear interpolation of RGGB."""
    svc = kind(1, 3, 5, bias=False)
    tent = torch.tensor([0.0, 1, 2, 1, 0])
    offsets = torch.arange(-2, 3)
    for phase in range(8):
        colour = (phase // 2 + offsets[:, None]) % 2 + (phase % 2 + offsets) % 2
        for channel in range(3):
            taps = torch.outer(tent, tent) * (colour == channel)
            if colour[2, 2] == channel:
                taps = (taps == 4).float()
            svc.weight.data[phase, channel, 0] = taps / taps.sum()
    return svc


def packing(channels: int) -> Fixed:
    """A pixel unshuffle, which as such would export with tensors of rank 6."""
    same = torch.eye(channels * PIXELS)
    return Fixed(same.view(-1, channels, CELL, CELL), torch.zeros(len(same)), stride=CELL)


def cues() -> Fixed:
    """Cells of log values and of flags → shifted cells of what, after a ReLU, the network reads.

    These are the values; the long rows' flags; the *fill*, by which a clipped long pixel is below
    its short neighbours; and the *excess* of a lone full pixel, which is likely a hot one.
    """
    # Kernels over 8×8 pixels, of which the shifted cell is the middle.
    weight, bias = torch.zeros(CUES, 2, 2 * CELL, 2 * CELL), torch.zeros(CUES)
    value, flag = weight.unbind(1)
    for index, (r, c) in enumerate(product(range(2, 2 + CELL), repeat=2)):
        value[VALUES.start + index, r, c] = 1
        # A gate is a flag less 1: unless it is set, the sum stays below the ReLU's zero.
        excess = EXCESS.start + index
        value[excess, r, c], flag[excess, r, c], bias[excess] = 1, 1, -1 - TEXTURE
        beside, across = [(r, c - 2), (r, c + 2)], [(r - 2, c), (r + 2, c)]
        is_long = index < LONG.stop
        # A short pixel's long neighbours may be clipped, so it goes by its own row.
        neighbours = beside + across if is_long else beside
        for place in neighbours:
            value[excess, *place], flag[excess, *place] = -1 / len(neighbours), -1
        if is_long:
            flag[FLAGS.start + index, r, c] = 1
            fill = FILL.start + index
            value[fill, r, c], flag[fill, r, c], bias[fill] = -1, 1, -1
            for place in across:
                value[fill, *place] = 0.5
    return Fixed(F.pixel_unshuffle(weight, CELL), bias, padding=1)


def mending() -> Fixed:
    """`cues` → the values, with the fill added and the excess taken away."""
    same = torch.eye(PIXELS)
    weight = torch.cat([same, 0 * same[:, LONG], same[:, LONG], -same], dim=1)
    return Fixed(weight[..., None, None], torch.zeros(PIXELS))


class CellFilter(SVC):
    """A 5×5 SVC from shifted cells to cells."""

    def kernel(self) -> Tensor:
        return F.pixel_unshuffle(self.strided_filter()[0], CELL)

    def forward(self, x: Tensor) -> Tensor:
        with without_autocast(x):  # it carries the picture itself, which bfloat16 would band
            return F.conv2d(x, self.kernel())

    def lowered(self) -> nn.Module:
        kernel = self.kernel().detach()
        return Fixed(kernel, kernel.new_zeros(len(kernel)))
