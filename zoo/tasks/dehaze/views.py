"""What cameras add to a scene, or show in place of one: bars, captions, poor light, blank views."""

import torch
from torch import Tensor
from torch.nn import functional as F

from ...nets.base import resize
from ...nets.chance import log_uniform, sometimes, uniform


def _axes(batch: Tensor) -> tuple[Tensor, Tensor]:
    """Each row's and each column's place, from 0 to 1."""
    down, across = (torch.linspace(0, 1, side, device=batch.device) for side in batch.shape[2:])
    return down[:, None], across


def margins(batch: Tensor, share: float) -> Tensor:
    """`N×4×1×1`: the part of the frame that bars take at the top, the left, the bottom and the right."""
    width = sometimes(0.7, uniform(batch, 0.04, 0.22), uniform(batch, 0.004, 0.04))
    draw = uniform(batch)
    both = torch.cat([draw < 0.6, draw > 0.4], 1) * width
    sides = torch.cat([both, both], 1)
    return sometimes(share, sometimes(0.2, sides * uniform(batch, channels=4), sides), 0.0)


def cover(batch: Tensor, bars: Tensor, overlays: float) -> tuple[Tensor, Tensor]:
    """Where bars and a caption or logo hide the scene, and their colour there."""
    down, across = _axes(batch)
    top, left, bottom, right = bars.split(1, dim=1)
    barred = (down < top) | (down > 1 - bottom) | (across < left) | (across > 1 - right)
    bar_colour = sometimes(0.1, uniform(batch, 0, 1.5).clamp(max=1), uniform(batch, -0.15, 0.07))

    rows = (down - uniform(batch)).abs() < sometimes(overlays, log_uniform(batch, 0.015, 0.08), 0.0)
    box = rows & ((across - uniform(batch)).abs() < uniform(batch, 0.04, 0.3))
    strokes = torch.rand(1, 1, 64, 128, device=batch.device)
    lettered = F.interpolate(strokes, batch.shape[2:]) < sometimes(0.7, uniform(batch, 0.2, 0.5), 1)
    ink = sometimes(0.3, uniform(batch, channels=3), (uniform(batch) < 0.7).float())
    return barred | (box & lettered), torch.where(barred, bar_colour.clamp(min=0), ink)


def light(batch: Tensor, dim: float, tint: float) -> Tensor:
    """`N×3×1×1` gains, none above 1: dusk, lamplight, dust or a wrong white balance."""
    towards_red = torch.linspace(0.3, -0.3, 3, device=batch.device).view(3, 1, 1)
    colour = (towards_red * uniform(batch, -0.6, 1) + uniform(batch, -0.05, 0.05, 3)).exp()
    colour = sometimes(tint, colour / colour.amax(1, keepdim=True), 1.0)
    return colour * sometimes(dim, log_uniform(batch, 0.25, 1), 1.0)


def blank(photo: Tensor) -> Tensor:
    """Nothing to restore: the photo's top, blurred unless it is featureless, or a ramp."""
    height, width = photo.shape[2:]
    top = resize(photo[:, :, : height // 4], 96, 192)
    coarse = F.avg_pool2d(top, 3).mean(1, keepdim=True)
    down, across = (coarse.diff(dim=dim).abs().amax((2, 3), keepdim=True) for dim in (2, 3))
    smooth = resize(resize(F.avg_pool2d(top, 32), 12, 24), 96, 192)
    grain = torch.randn_like(top[:1]) * uniform(photo, -0.004, 0.006).clamp(min=0)
    view = torch.where(torch.maximum(down, across) < 5 / 255, top, (smooth + grain).clamp(0, 1))

    down, across = _axes(view)
    slant = uniform(photo, -1, 2).clamp(0, 1)
    start, end = (
        sometimes(0.7, uniform(photo, -0.5, 1.5), uniform(photo, channels=3)).clamp(0, 1)
        for _ in range(2)
    )
    ramp = start + (end - start) * (down * slant + across * (1 - slant))
    return resize(sometimes(0.3, ramp, view), height, width)
