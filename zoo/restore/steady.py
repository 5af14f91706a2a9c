"""Dehazing a video's frames without flicker."""

from collections.abc import Callable
from functools import lru_cache

import cv2
import numpy as np

from ..media.pixels import peak

CELLS = (32, 24)
INERTIA = 0.95  # the share of its old correction that a still cell keeps from frame to frame
STILL, MOVING = 1 / 255, 4 / 255  # changes of a cell's mean colour
CUT_SHARE = 0.5


def _coarse(frame: np.ndarray) -> np.ndarray:
    # Two steps: the first is fast on integers, and the second averages its rounding away.
    small = cv2.resize(frame, (CELLS[0] * 8, CELLS[1] * 8), interpolation=cv2.INTER_AREA)
    return cv2.resize(small.astype(np.float32), CELLS, interpolation=cv2.INTER_AREA) / np.float32(
        peak(frame.dtype)
    )


class Steady:
    """Where the input stands still, the coarse correction may only drift.

    A network looks at the whole scene, so noise or one blinking light would shift every pixel. Cells
    that change follow the network at once, and no pixels of an old frame are ever blended in.
    """

    def __init__(self, dehaze: Callable[[np.ndarray], np.ndarray]) -> None:
        self.dehaze = dehaze
        self.last: tuple[np.ndarray, np.ndarray] | None = None

    def __call__(self, frame: np.ndarray) -> np.ndarray:
        frame = np.ascontiguousarray(frame)
        clear, seen = self.dehaze(frame), _coarse(frame)
        correction = _coarse(clear) - seen
        if self.last is not None:
            change = np.abs(seen - self.last[0]).max(axis=2, keepdims=True)
            still = ((MOVING - change) / (MOVING - STILL)).clip(0, 1)
            if still.mean() > CUT_SHARE:
                nudge = (self.last[1] - correction) * still * np.float32(INERTIA)
                correction += nudge
                levels = cv2.resize(nudge * np.float32(peak(frame.dtype)), frame.shape[1::-1])
                # Dithered, since a nudge of a fraction of a level would otherwise round to nothing.
                levels += _dither(*frame.shape[:2])
                clear = cv2.add(
                    clear, levels, dtype=cv2.CV_8U if frame.dtype == np.uint8 else cv2.CV_16U
                )
        self.last = seen, correction
        return clear


@lru_cache(maxsize=1)
def _dither(height: int, width: int) -> np.ndarray:
    return np.random.default_rng(0).random((height, width, 3), np.float32) - np.float32(0.5)
