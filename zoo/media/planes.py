"""Frames as cameras and codecs store them: in planes, and with colours coded in their own way."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import cv2
import numpy as np

from ..errors import InputError
from .pixels import check_size

# Red's and blue's shares of luma.
MATRICES = {"bt601": (0.299, 0.114), "bt709": (0.2126, 0.0722), "bt2020": (0.2627, 0.0593)}
RANGES = ("limited", "full")
LAYOUTS = ("rgb", "bgr", "nv12", "i420")
Planes = list[np.ndarray]  # each `h×w`, or `h×w×C`; three channels in all, or one of grey


@dataclass(frozen=True, eq=False)
class Coding:
    """`stored = matrix · rgb + zero`, with RGB in 0–1."""

    matrix: np.ndarray
    zero: np.ndarray
    peak: float  # the largest value that can be stored
    legal: tuple[float, float] | None = None  # black and white, if there is room past them

    @classmethod
    def rgb(cls, peak: float, order: str = "rgb") -> Self:
        return cls(np.eye(3)[["rgb".index(letter) for letter in order]] * peak, np.zeros(3), peak)

    @classmethod
    def yuv(cls, matrix: str, is_full: bool, bits: int = 8) -> Self:
        """As in ITU-T H.273."""
        (red, blue), unit, peak = MATRICES[matrix], 2 ** (bits - 8), 2**bits - 1
        luma = np.array([red, 1 - red - blue, blue])
        rows = [luma, ([0, 0, 1] - luma) / (2 - 2 * blue), ([1, 0, 0] - luma) / (2 - 2 * red)]
        spans = np.full(3, peak) if is_full else np.array([219, 224, 224]) * unit
        zero = np.array([0 if is_full else 16, 128, 128]) * unit
        return cls(
            np.array(rows) * spans[:, None],
            zero,
            peak,
            None if is_full else (16 * unit, 235 * unit),
        )

    @cached_property
    def _inverse(self) -> np.ndarray:
        inverse = np.linalg.inv(self.matrix)
        return np.column_stack([inverse, -inverse @ self.zero])

    def to_rgb(self, stored: np.ndarray) -> np.ndarray:
        """`h×w×3` floats, or grey's `h×w`. Colours that RGB lacks are not clipped."""
        if stored.ndim == 2:
            stored = cv2.merge([stored, *(np.full_like(stored, x) for x in self.zero[1:])])
        return cv2.transform(stored, self._inverse)


def guessed_matrix(height: int) -> str:
    """As players do, for a video that does not say."""
    return "bt709" if height > 576 else "bt601"


def joined(planes: Planes) -> np.ndarray:
    """Planes of one size → `h×w×3`, or grey's `h×w`."""
    return planes[0] if len(planes) == 1 else cv2.merge(planes)


def parted(channels: np.ndarray, like: Planes) -> Planes:
    """`h×w×3` → each plane's channels."""
    stops = np.cumsum([plane[0, 0].size for plane in like])
    parts = np.split(channels, stops, axis=2)[:-1]
    return [np.ascontiguousarray(x if x.shape[2] > 1 else x[..., 0]) for x in parts]


def planes_of(frame: np.ndarray, layout: str) -> Planes:
    """Views of a contiguous frame in one of `LAYOUTS`."""
    if layout in ("rgb", "bgr"):
        return [frame]
    rows, width = frame.shape if frame.ndim == 2 else (1, 1)
    if rows % 3 or width % 2 or frame.dtype != np.uint8:
        raise InputError(
            f"an {layout} frame is (3H/2)×W uint8, with H and W even, not {frame.shape} {frame.dtype}"
        )
    height = rows // 3 * 2
    check_size((height, width), "the frame")
    luma, chroma = frame[:height], frame[height:]
    if layout == "nv12":
        return [luma, chroma.reshape(height // 2, -1, 2)]
    return [luma, *chroma.reshape(2, height // 2, -1)]
