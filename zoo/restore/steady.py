"""Restoring a video's 16-bit frames without flicker, with a network that gives pixels."""

from collections.abc import Callable

import cv2
import numpy as np

WHITE = 65535
CELLS = (32, 24)
INERTIA = 0.95  # the share of its old correction that a still cell keeps from frame to frame
STILL, MOVING = 1 / 255, 4 / 255  # changes of a cell's mean colour
CUT_SHARE = 0.5


def _coarse(frame: np.ndarray) -> np.ndarray:
    # Sampled first, since averaging every pixel of a large frame is slow.
    small = cv2.resize(frame, (CELLS[0] * 12, CELLS[1] * 12))
    return cv2.resize(small, CELLS, interpolation=cv2.INTER_AREA) / np.float32(WHITE)


class Steady:
    """Where the input stands still, the coarse correction may only drift.

    A network looks at the whole scene, so noise or one blinking light would shift every pixel. Cells
    that change follow the network at once, and no pixels of an old frame are ever blended in.
    """

    def __init__(self, restore: Callable[[np.ndarray], np.ndarray]) -> None:
        self.restore = restore
        self.last: tuple[np.ndarray, np.ndarray] | None = None

    def __call__(self, frame: np.ndarray) -> np.ndarray:
        frame = np.ascontiguousarray(frame)
        clear, seen = self.restore(frame), _coarse(frame)
        correction = _coarse(clear) - seen
        if self.last is not None:
            change = np.abs(seen - self.last[0]).max(axis=2, keepdims=True)
            still = ((MOVING - change) / (MOVING - STILL)).clip(0, 1)
            if still.mean() > CUT_SHARE:
                nudge = (self.last[1] - correction) * still * np.float32(INERTIA)
                correction += nudge
                levels = np.rint(nudge * WHITE).clip(-32768, 32767).astype(np.int16)
                cv2.add(clear, cv2.resize(levels, frame.shape[1::-1]), clear, dtype=cv2.CV_16U)
        self.last = seen, correction
        return clear
