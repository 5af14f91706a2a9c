"""What a dehazer did to a real photo, measured without a truth. Pictures are `H×W×3` in 0–1."""

import cv2
import numpy as np

from ...errors import InputError

SIDE = 640  # the thresholds are in levels a pixel, so larger photos are shrunk to this first
STILL_HAZY = 1.15  # contrast gain
SKY_SHARE = 0.05
DARKENED, SMUDGED = 30, 15  # levels
UNHARMED = 30.0  # dB


def edges(photo: np.ndarray) -> np.ndarray:
    """The gradient's magnitude after a slight blur, in 8-bit levels a pixel."""
    grey = cv2.GaussianBlur(photo.mean(axis=2) * 255, (0, 0), 1.5, borderType=cv2.BORDER_REFLECT)
    if min(grey.shape) < 4:
        raise InputError("a photo needs at least 4×4 pixels to be measured")
    return np.hypot(*np.gradient(grey))


def contrast_gain(photo: np.ndarray, result: np.ndarray) -> float:
    # The floor makes a flat picture's gain 1.
    return float((edges(result).mean() + 1e-6) / (edges(photo).mean() + 1e-6))


def top_quarter(picture: np.ndarray) -> np.ndarray:
    return picture[: len(picture) // 4]


def sky_drop(photo: np.ndarray, result: np.ndarray) -> float | None:
    """How many levels darker the sky became, or None if the photo has little."""
    before, after = (top_quarter(picture).mean(axis=2) for picture in (photo, result))
    sky = (top_quarter(edges(photo)) < 0.5) & (before > 0.5)
    if sky.sum() <= SKY_SHARE * photo[..., 0].size:
        return None
    return float((before - after)[sky].mean() * 255)


def blank_view(photo: np.ndarray) -> np.ndarray | None:
    """The photo's top quarter, if it shows nothing but sky or fog."""
    return top_quarter(photo) if np.percentile(top_quarter(edges(photo)), 99) < 1 else None
