"""A dual-exposure Bayer sensor."""

import numpy as np
import torch
from torch import Tensor

from ...errors import InputError
from ...nets.base import cycle
from ...nets.chance import log_uniform, sometimes, uniform
from . import DEFAULT_RATIO
from .nets import exposure

SHOT_VARIANCE = 1e-4  # per unit of signal
READ_NOISE = 3e-4
DEFAULT_BITS = 12
WHITE_PERCENTILE = 99.5


def expose(scene: np.ndarray) -> np.ndarray:
    """Scale an `H×W×3` radiance map so that half a percent of its green values clip."""
    white = float(np.percentile(scene[..., 1], WHITE_PERCENTILE))
    if white <= 0:
        raise InputError("the scene is black, so there is nothing to expose for")
    return scene / np.float32(white)


def bayer(rgb: Tensor) -> Tensor:
    """`N×3×H×W` → `N×1×H×W`, keeping each pixel's RGGB colour."""
    colour = cycle(2, rgb.shape[2], 2, rgb) + cycle(2, rgb.shape[3], 3, rgb)
    red, green, blue = rgb.split(1, dim=1)
    return torch.where(colour == 0, red, torch.where(colour == 1, green, blue))


def long_rows(frame: Tensor) -> Tensor:
    return exposure.long_rows(cycle(4, frame.shape[2], 2, frame))


def exposures(frame: Tensor, ratio: Tensor | float) -> Tensor:
    return exposure.row_exposure(long_rows(frame), ratio)


def capture(
    truth: Tensor,
    ratio: Tensor | float = DEFAULT_RATIO,
    bits: Tensor | int = DEFAULT_BITS,
    noise: Tensor | float = 1.0,
) -> Tensor:
    """`N×3×H×W` radiance in 0–1 → the `N×1×H×W` frame in 0–1. `noise` scales the deviation."""
    signal = bayer(truth) * exposures(truth, ratio)
    deviation = (SHOT_VARIANCE * signal + READ_NOISE**2).sqrt() * noise
    return digitised(signal, deviation, bits)


def digitised(signal: Tensor, deviation: Tensor, bits: Tensor | int) -> Tensor:
    levels = 2**bits - 1
    return ((signal + deviation * torch.randn_like(signal)).clamp(0, 1) * levels).round() / levels


def vary_scene(scene: Tensor, share: float) -> Tensor:
    """Other exposures and colours, among them a camera's own before white balance."""
    scene = sometimes(share * 0.3, scene.roll(1, dims=1), scene)
    grey = scene.mean(1, keepdim=True)
    scene = (grey + (scene - grey) * sometimes(share, uniform(scene, 0.5, 1.4), 1.0)).clamp(min=0)
    # A sensor's red and blue are up to a stop and a half below its green.
    gains = log_uniform(scene, 0.35, 1.3, channels=3)
    gains = torch.where(torch.arange(3, device=scene.device).view(3, 1, 1) == 1, 1.0, gains)
    return scene * sometimes(share, gains, 1.0) * log_uniform(scene, 0.2, 2.0)


def varied_settings(truth: Tensor, ratio: float, share: float) -> tuple[Tensor, Tensor, Tensor]:
    """Ratios, bit depths and noise levels, of which about `share` are not the usual ones."""
    ratios = sometimes(share * 0.8, log_uniform(truth, 2, 40), ratio)
    bits = sometimes(share * 0.6, uniform(truth, 9.5, 16).round(), DEFAULT_BITS)
    noise = sometimes(share * 0.6, uniform(truth) ** 1.5 * 3, 1.0)
    return ratios, bits, noise


def varied_capture(truth: Tensor, ratio: float, share: float) -> tuple[Tensor, Tensor]:
    """Frames and their ratios."""
    settings = varied_settings(truth, ratio, share)
    return capture(truth, *settings), settings[0]
