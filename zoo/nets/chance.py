"""Per-sample random numbers, shaped `N×C×1×1` and drawn on the batch's own device."""

import math

import torch
from torch import Tensor


def uniform(batch: Tensor, low: float = 0.0, high: float = 1.0, channels: int = 1) -> Tensor:
    return torch.rand(len(batch), channels, 1, 1, device=batch.device) * (high - low) + low


def log_uniform(batch: Tensor, low: float, high: float, channels: int = 1) -> Tensor:
    return uniform(batch, math.log(low), math.log(high), channels).exp()


def sometimes(share: Tensor | float, varied: Tensor, usual: Tensor | float) -> Tensor:
    """`varied` for about `share` of the samples, and `usual` for the rest."""
    return torch.where(uniform(varied) < share, varied, usual)
