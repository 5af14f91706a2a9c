"""Showing linear radiance on an ordinary display."""

from functools import lru_cache

import cv2
import numpy as np

from .pixels import from_unit, strips

LUMINANCE = np.array([0.212656, 0.715158, 0.072186], np.float32)
MIDDLE_GREY = 0.18
CONTRAST = 1.5  # the curve's slope in the shadows, on log axes
MAX_GAIN = 128.0


def log_average(radiance: np.ndarray) -> float:
    stride = max(1, max(radiance.shape[:2]) // 512)
    luminance = radiance[::stride, ::stride].clip(0) @ LUMINANCE
    # Black corners and night skies would otherwise set the exposure.
    return float(np.exp(np.log(luminance + luminance.mean() / 20 + 1e-9).mean()))


def auto_exposure(radiance: np.ndarray) -> float:
    """The gain that brings the scene's log-average luminance to middle grey."""
    return float(np.clip(MIDDLE_GREY / log_average(radiance), 1, MAX_GAIN))


@lru_cache(4)
def _curve(gain: float) -> np.ndarray:
    """8-bit sRGB by the square root of radiance: a log-logistic curve through middle grey.

    Its shoulder reaches white at radiance 1, unless a gain below 1 asks for a dim picture.
    """
    x = (np.linspace(0, 1, 65536) ** 2 * gain / MIDDLE_GREY) ** CONTRAST
    white = (max(gain, 1) / MIDDLE_GREY) ** CONTRAST
    knee = (1 - MIDDLE_GREY) / (MIDDLE_GREY - 1 / white)
    return from_unit(linear_to_srgb(x / (x + knee) * (1 + knee / white)), np.uint8)


def to_display(radiance: np.ndarray, gain: float | None = None) -> np.ndarray:
    """`H×W×3` radiance → 8-bit sRGB."""
    curve = _curve(auto_exposure(radiance) if gain is None else gain)
    picture = np.empty(radiance.shape, np.uint8)
    for rows in strips(*radiance.shape[:2]):
        root = cv2.sqrt(radiance[rows].clip(0, 1))
        picture[rows] = cv2.LUT(cv2.addWeighted(root, 65535, root, 0, 0, dtype=cv2.CV_16U), curve)
    return picture


def linear_to_srgb(light: np.ndarray) -> np.ndarray:
    return np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


def srgb_to_linear(values: np.ndarray) -> np.ndarray:
    return np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)
