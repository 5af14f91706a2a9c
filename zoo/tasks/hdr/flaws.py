"""How real sensors differ from the ideal one: noise, movement between the exposures, and hot pixels."""

import math

import torch
from torch import Tensor
from torch.nn import functional as F

from ...nets.chance import log_uniform, sometimes, uniform
from . import DEFAULT_RATIO
from .capture import (
    DEFAULT_BITS,
    READ_NOISE,
    SHOT_VARIANCE,
    bayer,
    digitised,
    exposures,
    long_rows,
    varied_settings,
)

LINE = 9  # pixels of blur
HOT_SHARE = 1 / 2000
NOISY = 5.0  # times the deviation


def smeared(scene: Tensor, step: Tensor | float = 1.0, shift: Tensor | float = 0.0) -> Tensor:
    """The mean of nine places `step` pixels apart, on a line at a random angle whose middle is `shift` along it."""
    count, _, height, width = scene.shape
    angle = uniform(scene, 0, 2 * math.pi)
    along = torch.cat([angle.cos() * 2 / width, angle.sin() * 2 / height], dim=3)
    same = torch.eye(2, 3, device=scene.device).expand(count, 2, 3)
    grid = F.affine_grid(same, list(scene.shape), align_corners=False)
    places = (grid + along * (shift + step * (tap - LINE // 2)) for tap in range(LINE))
    seen = (F.grid_sample(scene, x, padding_mode="border", align_corners=False) for x in places)
    return torch.stack(list(seen)).mean(0)


def _signal(truth: Tensor, seen_long: Tensor, ratio: Tensor | float) -> Tensor:
    return torch.where(long_rows(truth) > 0, bayer(seen_long), bayer(truth)) * exposures(
        truth, ratio
    )


def _dual_gain_variance(signal: Tensor, ratio: Tensor | float) -> Tensor:
    read = torch.where(long_rows(signal) > 0, 1e-3, 5e-4)
    return 2e-5 * exposures(signal, ratio) * signal + read**2


def _with_hot_pixels(frame: Tensor, share: Tensor | float) -> Tensor:
    return torch.where(torch.rand_like(frame) < share, 1.0, frame)


def sensor_capture(
    truth: Tensor, kind: str, ratio: float = DEFAULT_RATIO, bits: int = DEFAULT_BITS
) -> Tensor:
    """A frame of one of `SENSOR_KINDS`."""
    signal = _signal(truth, smeared(truth) if kind == "motion" else truth, ratio)
    variance = SHOT_VARIANCE * signal + READ_NOISE**2
    if kind == "dual_gain":
        variance = _dual_gain_variance(signal, ratio)
    frame = digitised(signal, variance.sqrt() * (NOISY if kind == "noisy" else 1), bits)
    return _with_hot_pixels(frame, HOT_SHARE) if kind == "hot_pixels" else frame


def flawed_capture(truth: Tensor, ratio: float, vary: float, share: float) -> tuple[Tensor, Tensor]:
    """Training frames and their ratios. Each flaw is in about `share` of them, or fewer."""
    ratios, bits, noise = varied_settings(truth, ratio, vary)
    # The crops come in no order, so the first ones can move. A shaken camera also shifts the scene.
    moving = truth[: math.ceil(share * len(truth))]
    shift = sometimes(0.35, uniform(moving, 0, 8), 0.0)
    blurred = smeared(moving, uniform(moving, 0.1, 1.6), shift)
    # The ratio is measured, and so never exact.
    true_ratios = ratios * sometimes(share, log_uniform(truth, 0.97, 1.03), 1.0)
    signal = _signal(truth, torch.cat([blurred, truth[len(moving) :]]), true_ratios)
    variance = (SHOT_VARIANCE * signal + READ_NOISE**2) * sometimes(
        share * 0.7, uniform(truth, 2, NOISY * 1.3), noise
    ) ** 2
    variance = sometimes(share * 0.5, _dual_gain_variance(signal, ratios), variance)
    hot = sometimes(share, log_uniform(truth, HOT_SHARE / 2, HOT_SHARE * 4), 0.0)
    return _with_hot_pixels(digitised(signal, variance.sqrt(), bits), hot), ratios
