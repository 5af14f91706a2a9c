"""What holds for any array of pixels: size limits, orientation and sample types."""

import re
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import DTypeLike

from ..errors import InputError

MAX_SIDE = 65_536
MAX_PIXELS = 250_000_000


def check_size(shape: Sequence[int], subject: object) -> None:
    """`shape` starts with the height and the width."""
    height, width = (*shape, 1, 1)[:2]
    if min(height, width) < 1 or height * width > MAX_PIXELS or max(height, width) > MAX_SIDE:
        raise InputError(
            f"{subject} is {width}×{height}; the limits are 1 to {MAX_SIDE:,} pixels a side "
            f"and {MAX_PIXELS // 10**6} megapixels"
        )


def parse_size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"\s*(\d{1,9})\s*[xX×]\s*(\d{1,9})\s*", text)
    if not match:
        raise InputError(f"a size is height x width, like 1080x1920, not {text!r}")
    size = int(match[1]), int(match[2])
    check_size(size, "the size")
    return size


def upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    """A view of the picture as an EXIF orientation says to show it."""
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    return pixels[
        :: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1
    ]


def swap_red_and_blue(pixels: np.ndarray) -> np.ndarray:
    """To or from OpenCV's channel order."""
    return cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)


def peak(dtype: DTypeLike) -> float:
    """The value that means white."""
    return float(np.iinfo(np.dtype(dtype).name).max) if np.issubdtype(dtype, np.integer) else 1.0


def to_unit(pixels: np.ndarray) -> np.ndarray:
    return np.multiply(pixels, 1 / peak(pixels.dtype), dtype=np.float32)


def from_unit(values: np.ndarray, dtype: DTypeLike) -> np.ndarray:
    values = values.clip(0, 1)
    if np.issubdtype(dtype, np.integer):
        values = np.rint(values * peak(dtype))
    return values.astype(dtype, copy=False)


def resized(pixels: np.ndarray, size: Sequence[int]) -> np.ndarray:
    """`size` is the height and the width."""
    smaller = size[0] < pixels.shape[0] or size[1] < pixels.shape[1]
    return cv2.resize(
        pixels, size[::-1], interpolation=cv2.INTER_AREA if smaller else cv2.INTER_LINEAR
    )


def scaled(pixels: np.ndarray, factor: float) -> np.ndarray:
    return resized(pixels, [max(1, round(side * factor)) for side in pixels.shape[:2]])


def shrunk(pixels: np.ndarray, side: int) -> np.ndarray:
    """Scaled down, if need be, until no side is longer than `side`."""
    return scaled(pixels, min(1.0, side / max(pixels.shape[:2])))


def strips(height: int, width: int, pixels: int = 250_000) -> list[slice]:
    """Row ranges to work through a picture with, so that temporaries stay small."""
    rows = max(1, pixels // width)
    return [slice(top, min(top + rows, height)) for top in range(0, height, rows)]


def convert(pixels: np.ndarray, dtype: DTypeLike) -> np.ndarray:
    """The same picture in another sample type."""
    if pixels.dtype == dtype:
        return pixels
    result = np.empty(pixels.shape, dtype)
    for rows in strips(*pixels.shape[:2]):
        result[rows] = from_unit(to_unit(pixels[rows]), dtype)
    return result
