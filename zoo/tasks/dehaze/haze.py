"""Haze as `hazy = transmission · clear + veil`: made up, or measured from a real pair."""

import torch
from torch import Tensor
from torch.nn import functional as F

from ...nets.base import resize
from ...nets.chance import log_uniform, sometimes, uniform

GRID = 96  # haze is smooth, so it is worked out at this size and enlarged once
MOST_GAIN = 3.0
Haze = tuple[Tensor, Tensor]  # transmission `N×1×GRID×GRID` and veil `N×3×GRID×GRID`


def apply(clear: Tensor, haze: Haze) -> Tensor:
    transmission, veil = (resize(part, *clear.shape[-2:]) for part in haze)
    return veil.addcmul_(clear, transmission)


def clouds(batch: Tensor) -> Tensor:
    """A smooth random field with a deviation near 1."""
    field = torch.zeros(len(batch), 1, GRID, GRID, device=batch.device)
    for cells, amount in ((3, 1.0), (5, 0.8), (10, 0.4), (20, 0.15)):
        coarse = torch.randn(len(batch), 1, cells, cells, device=batch.device)
        field = field + amount * resize(coarse, GRID, GRID)
    return field


def _airlight(batch: Tensor, low: float, high: float, blueness: float) -> Tensor:
    towards_blue = torch.linspace(-1, 1, 3, device=batch.device).view(3, 1, 1)
    tint = towards_blue * uniform(batch, -0.5, 1) * uniform(batch, 0, blueness)
    return uniform(batch, low, high) * (1 + tint + uniform(batch, -0.015, 0.015, channels=3))


def even_haze(clear: Tensor) -> Haze:
    """Weather: one airlight, and a depth that grows toward the top of the picture.

    Most pictures also get a near layer that follows their own outlines, mostly the dark ones. Without
    it, a network takes any deep shadow as proof that the whole scene is clear.
    """
    height = torch.linspace(1, 0, GRID, device=clear.device).view(GRID, 1)
    depth = (1 + uniform(clear, 0, 1.6) * (height - 0.5) + 0.1 * clouds(clear)).clamp(min=0.05)
    tone = (_blur(resize(clear, GRID, GRID), 1) * uniform(clear, -0.3, 1, channels=3)).sum(
        1, keepdim=True
    )
    tone = (tone - tone.mean((2, 3), keepdim=True)) / (tone.std((2, 3), keepdim=True) + 0.01)
    far = (
        tone
        + 0.8 * clouds(clear)
        + uniform(clear, 0, 3) * (height - 0.5)
        + uniform(clear, 0.3, 1.8)
    )
    depth = depth * sometimes(0.7, torch.sigmoid(far * uniform(clear, 1.5, 6)), 1.0)
    transmission = torch.exp(-log_uniform(clear, 0.35, 1.4) * depth)
    return transmission, _airlight(clear, 0.6, 1.0, 0.1).clamp(max=1) * (1 - transmission)


def distant_fog(clear: Tensor) -> tuple[Haze, Haze]:
    """Fog that spares the foreground and hides the distance, and the part of it that must be left.

    What fog has all but hidden can't be brought back, and to try turns a sky into a smudge.
    """
    small = resize(clear, GRID, GRID)
    height = torch.linspace(1, 0, GRID, device=clear.device).view(GRID, 1)
    tone = _blur(small[:, 2:], 1)
    tone = (tone - tone.mean((2, 3), keepdim=True)) / (tone.std((2, 3), keepdim=True) + 0.01)
    distance = uniform(clear, 1.5, 4) * (height - 0.5) + uniform(clear, 0.2, 0.9) * tone
    thickness = log_uniform(clear, 0.6, 2.2) * (distance + 0.2 * clouds(clear)).exp()
    transmission = (-thickness).exp()
    glow = 1 + uniform(clear, -0.1, 0.3) * (height - 0.5) + 0.03 * clouds(clear)
    airlight = (_airlight(clear, 0.55, 0.95, 0.1) * glow).clamp(max=1)
    left = (transmission * (1 + MOST_GAIN * (transmission * 10).clamp(max=1)) / 1.1).tanh() * 1.04
    left = torch.maximum(left.clamp(max=1), transmission)
    return (transmission, airlight * (1 - transmission)), (left, airlight * (1 - left))


def patchy_haze(batch: Tensor) -> Haze:
    """Smoke: thickness and brightness both drift across the picture."""
    thickness = log_uniform(batch, 0.6, 2.0) * torch.exp(uniform(batch, 0.3, 0.8) * clouds(batch))
    transmission = torch.exp(-thickness)
    airlight = _airlight(batch, 0.45, 0.8, 0.2) * (1 + 0.1 * clouds(batch))
    return transmission, airlight.clamp(0, 1) * (1 - transmission)


def _blur(x: Tensor, radius: int) -> Tensor:
    return F.avg_pool2d(x, 2 * radius + 1, stride=1, padding=radius, count_include_pad=False)


def measured_haze(hazy: Tensor, clear: Tensor) -> Haze:
    """The haze of real pairs, by local regression, so that it can be laid over other scenes."""
    hazy, clear = (resize(x, 128, 128) for x in (hazy, clear))
    hazy_mean, clear_mean = F.avg_pool2d(hazy, 4), F.avg_pool2d(clear, 4)
    covariance = (F.avg_pool2d(hazy * clear, 4) - hazy_mean * clear_mean).mean(1, keepdim=True)
    variance = (F.avg_pool2d(clear * clear, 4) - clear_mean**2).mean(1, keepdim=True)

    # Flat areas say nothing about transmission, and take it from further away.
    def spread(x: Tensor) -> Tensor:
        return _blur(x, 1) + 0.05 * _blur(x, 4) + 0.005 * x.mean((2, 3), keepdim=True) + 1e-8

    transmission = (spread(covariance) / spread(variance)).clamp(0.01, 1)
    veil = _blur(hazy_mean - transmission * clear_mean, 1).clamp(min=0)
    return resize(transmission, GRID, GRID), resize(veil, GRID, GRID)


def thinning(batch: Tensor, share: float) -> Tensor:
    """How much of a real haze to keep: less or a little more, evenly or in patches."""
    patches = 1.05 - torch.sigmoid(clouds(batch) * 2 + uniform(batch, -2.5, 0)) * uniform(
        batch, 0.3, 0.9
    )
    return sometimes(share, sometimes(0.5, patches, uniform(batch, 0.7, 1.15)), 1.0)
