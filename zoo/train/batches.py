"""Each task's way from crops to the network's inputs and their truth."""

from collections.abc import Callable

import torch
from torch import Tensor

from ..registry import Task
from ..simulation import capture, haze
from ..simulation.chance import log_uniform, sometimes, uniform
from .pool import Pool, crop
from .recipe import Data

Batch = tuple[tuple[Tensor, ...], Tensor]


def hdr_batch(pool: Pool, data: Data) -> Batch:
    crops, recorded = crop(pool, data, keep_phase=True)
    scene, frame = crops.split([3, 1], dim=1)
    real = recorded > 0
    if data.vary:
        scene = torch.where(real, scene, capture.vary_scene(scene, data.vary))
    truth = scene.clamp(0, 1)
    simulated, ratios = capture.varied_capture(truth, data.ratio, data.vary)
    return (torch.where(real, frame, simulated), torch.where(real, recorded, ratios)), truth


def haze_batch(pool: Pool, data: Data) -> Batch:
    crops, recorded = crop(pool, data, keep_phase=False)
    clear, hazy = (part.contiguous() / 255 for part in crops.split(3, dim=1))

    # One draw decides each sample's kind; the shares lie end to end, and real haze gets the rest.
    # Clear photos without a hazy twin split that rest between even and patchy haze.
    draw = uniform(clear)
    patchy_from = data.clear + data.even
    moved_from = patchy_from + data.patchy
    real_from = moved_from + data.moved
    draw = torch.where(
        (recorded == 0) & (draw >= real_from), sometimes(0.5, draw * 0 - 1, -2.0), draw
    )
    is_even = (draw == -1) | ((draw >= data.clear) & (draw < patchy_from))
    is_moved = (draw >= moved_from) & (draw < real_from)
    is_clear = (draw >= 0) & (draw < data.clear)
    is_real = draw >= real_from

    made = _choose(is_even, haze.even_haze(clear), haze.patchy_haze(clear))
    if data.moved:
        transmission, veil = haze.measured_haze(hazy, clear)
        from_a_pair = is_moved & (recorded.roll(1, 0) > 0)
        made = _choose(from_a_pair, (transmission.roll(1, 0), veil.roll(1, 0)), made)
    if data.vary:
        hazy = haze.thinned(hazy, clear, data.vary)
        gain = sometimes(
            data.vary, log_uniform(clear, 0.85, 1.15) * log_uniform(clear, 0.95, 1.05, 3), 1.0
        )
        hazy = hazy * gain
        # Scenes that get new haze can change more, since no real haze has to stay plausible.
        clear = torch.where(is_real, clear * gain, _restyled(clear * gain, data.vary)).clamp(0, 1)
    hazy = torch.where(is_real, hazy, torch.where(is_clear, clear, haze.apply(clear, made)))
    if data.vary:
        noise = torch.randn_like(hazy[:, :1]) * sometimes(data.vary, uniform(hazy, 0, 0.012), 0.0)
        hazy = hazy + noise * ~is_clear
    return ((hazy.clamp(0, 1) * 255).round() / 255,), clear


def _choose(first: Tensor, one: haze.Haze, other: haze.Haze) -> haze.Haze:
    return torch.where(first, one[0], other[0]), torch.where(first, one[1], other[1])


def _restyled(photo: Tensor, share: float) -> Tensor:
    """Other hues, saturation and contrast, so that a few hundred scenes are not learned by heart."""
    grey = photo.mean(1, keepdim=True)
    colour = (
        torch.lerp(
            photo, photo.roll(1, dims=1), sometimes(share / 2, uniform(photo, -0.3, 0.4), 0.0)
        )
        - grey
    )
    photo = (grey + colour * sometimes(share, uniform(photo, 0.8, 1.5), 1.0)).clamp(0, 1)
    curve = photo * (1 - photo)
    bend = uniform(photo, -0.3, 0.3) + uniform(photo, 0, 0.7) * (2 * photo - 1)
    return photo + curve * bend * (uniform(photo) < share)


BATCHES: dict[Task, Callable[[Pool, Data], Batch]] = {"dehaze": haze_batch, "hdr": hdr_batch}
