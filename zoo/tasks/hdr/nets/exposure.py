"""The dual-exposure layout as tensors: exposures, masks and the log encoding."""

import math

import torch
from torch import Tensor

from ....registry.options import Mask
from ..encoding import FULL, LOG_RANGE, MU, NEARLY_FULL

ALPHA = 0.0392  # the share of the range, at either end, that counts as badly exposed


def long_rows(phase: Tensor) -> Tensor:
    """Each row's place in the cycle short, short, long, long → 1 on the rows with the long exposure, and 0 on the others."""
    return (phase - 1).clamp(0, 1)


def row_exposure(long: Tensor, ratio: Tensor | float) -> Tensor:
    """1 on short rows and `ratio` on long ones. A tensor has one ratio, or one for each frame."""
    if isinstance(ratio, Tensor):
        ratio = ratio.reshape(-1, 1, 1, 1)
    return 1 + long * (ratio - 1)


def exposure_mask(mosaic: Tensor, long: Tensor, kind: Mask) -> Tensor:
    """How far each pixel can be trusted, from 0 to 1."""
    if kind == "debevec":
        return 1 - (2 * mosaic - 1).abs()
    if kind == "robertson":
        edge = math.exp(-4)  # shifted so that both ends weigh nothing
        return (torch.exp(-4 * (2 * mosaic - 1) ** 2) - edge) / (1 - edge)
    # The distance from the bad end, rounded up: a comparison that every runtime has.
    margin = (1 - ALPHA - mosaic) * long + (mosaic - ALPHA) * (1 - long)
    return margin.clamp(0, 1).ceil()


def fullness(mosaic: Tensor) -> Tensor:
    """1 where a pixel has clipped, and 0 where it has not."""
    return ((mosaic - NEARLY_FULL) * round(1 / (FULL - NEARLY_FULL))).clamp(0, 1)


def compress(radiance: Tensor) -> Tensor:
    """μ-law: 0–1 to 0–1, with steps that are about equally visible."""
    return torch.log(1 + MU * radiance) * (1 / LOG_RANGE)


def expand(values: Tensor, training: bool) -> Tensor:
    """Undo `compress`. The upper bound, 2.1 in radiance, keeps half precision finite."""
    # In training, negative values stay so that they still get a gradient.
    values = values.clamp(-0.5, 1.3) if training else values.clamp(0.0, 1.1)
    return (torch.exp(values * LOG_RANGE) - 1) * (1 / MU)
