"""The way from crops of pairs, clear photos and real fog to a dehazer's inputs and their truth."""

from itertools import accumulate
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from ...nets.base import resize
from ...nets.chance import log_uniform, sometimes, uniform
from ...train.pool import ESTIMATED, Pool, crop
from ...train.training import Batch
from . import haze, views

if TYPE_CHECKING:
    from .training import HazeData


def haze_batch(pool: Pool, data: "HazeData") -> Batch:
    """Every kind of input is `transmission · clear + veil + amount · real hazy photo`."""
    bars = views.margins(pool.sizes.new_empty(data.batch), data.bars) if data.bars else None
    crops, recorded = crop(pool, data, keep_phase=False, margins=bars)
    clear, real = crops.mul_(1 / 255).split(3, dim=1)
    is_alone, is_fog = recorded == 0, recorded == ESTIMATED

    # One draw decides each sample's kind: the shares lie end to end, and real haze gets the rest.
    ends = list(accumulate((data.clear, data.even, data.patchy, data.moved)))
    draw = uniform(clear)
    # An estimated truth is not clear enough to stand alone or to take other haze.
    is_clear = ((draw < ends[0]) | _chosen(is_alone, data.spared)) & ~is_fog
    is_real = ((draw >= ends[3]) & ~is_alone) | is_fog
    is_moved = (draw >= ends[2]) & (draw < ends[3]) & (recorded.roll(1, 0) == 1)
    # A clear photo without a hazy twin gets even or patchy haze instead of real haze.
    is_even = (draw < ends[1]) | ((draw >= ends[3]) & (uniform(clear) < 0.5))

    made = _choose(is_even, haze.even_haze(clear), haze.patchy_haze(clear))
    if data.moved:
        transmission, veil = haze.measured_haze(real, clear)
        made = _choose(is_moved, (transmission.roll(1, 0), veil.roll(1, 0)), made)
    if data.distant:
        is_distant = _chosen(is_alone & ~is_clear, data.distant)
        fog, left = haze.distant_fog(clear)
        made = _choose(is_distant, fog, made)
    amount = torch.where(is_fog, 1.0, haze.thinning(real, data.vary) * is_real)
    made = _choose(is_real | is_clear, (1 - amount, torch.zeros_like(amount)), made)

    gain = sometimes(
        data.vary, log_uniform(clear, 0.85, 1.15) * log_uniform(clear, 0.95, 1.05, 3), 1.0
    )
    if data.vary:
        # Scenes that get new haze can change more, since no real haze has to stay plausible.
        clear = _restyled(clear, gain, data.vary * ~is_real)
    hazy = haze.apply(clear, made).addcmul_(real.mul_(gain), resize(amount, *clear.shape[2:]))
    if data.distant:
        clear = haze.apply(clear, (torch.where(is_distant, left[0], 1.0), left[1] * is_distant))
    deviation = sometimes(data.vary, uniform(hazy, 0, 0.012), 0.0) * ~is_clear
    hazy.addcmul_(torch.randn_like(hazy[:, :1]), deviation)
    hazy.clamp_(0, 1)
    if data.blank:
        # The skies of real fog are the ones that are mistaken for thick haze.
        is_blank = uniform(hazy) < data.blank * (1 + 2 * is_fog)
        view = views.blank(hazy)
        hazy, clear = torch.where(is_blank, view, hazy), torch.where(is_blank, view, clear)
    hazy, clear = _as_cameras_see(hazy, clear, bars, data)
    return (hazy.mul(255).round_().div_(255),), clear


def _chosen(among: Tensor, share: float) -> Tensor:
    return among & (uniform(among) < share) if share else torch.zeros_like(among)


def _as_cameras_see(
    hazy: Tensor, clear: Tensor, bars: Tensor | None, data: "HazeData"
) -> tuple[Tensor, Tensor]:
    """None of this is haze, so the input and the truth get the same."""
    both = torch.stack([hazy, clear])
    if data.grey:
        both = torch.where(uniform(hazy) < data.grey, both.mean(2, keepdim=True), both)
    if data.dim or data.tint:
        both *= views.light(hazy, data.dim, data.tint)
    if data.bars or data.overlays:
        bars = views.margins(hazy, 0) if bars is None else bars
        hidden, colour = views.cover(hazy, bars, data.overlays)
        both = torch.where(hidden, colour, both)
    return both[0], both[1]


def _choose(first: Tensor, one: haze.Haze, other: haze.Haze) -> haze.Haze:
    return torch.where(first, one[0], other[0]), torch.where(first, one[1], other[1])


def _restyled(photo: Tensor, gain: Tensor, share: Tensor) -> Tensor:
    """Other hues, saturation and contrast, so that a few hundred scenes are not learned by heart."""
    same = torch.eye(3, device=photo.device)
    hue = torch.lerp(same, same.roll(1, 0), sometimes(share / 2, uniform(photo, -0.3, 0.4), 0.0))
    matrix = (1 / 3 + (hue - 1 / 3) * sometimes(share, uniform(photo, 0.8, 1.5), 1.0))[:, 0] * gain[
        ..., 0
    ].mT
    photo = (matrix @ photo.flatten(2)).view(photo.shape).clamp_(0, 1)
    bent = uniform(photo) < share
    lift, contrast = uniform(photo, -0.3, 0.3) * bent, uniform(photo, 0, 0.7) * bent
    return photo.addcmul(
        photo.addcmul(photo, photo, value=-1), (photo * (2 * contrast)).add_(lift - contrast)
    )
