"""What `zoo.load` returns for a dehazer: a photo restorer whose streams know how hazy the scene is."""

import cv2
import numpy as np

from ...restore.photos import PhotoRestorer
from ...restore.stream import Stream

SIZE, PATCH = (48, 48), np.ones((5, 5), np.uint8)


class HazeStream(Stream):
    @property
    def haze(self) -> float:
        """The share of the last frame's light that the model took for haze: 0 for a clear scene, toward 1 for thick haze."""
        if (last := self._last()) is None:
            return 0.0
        before, after = (cv2.resize(x, SIZE, interpolation=cv2.INTER_AREA).clip(0, 1) for x in last)
        # Haze lifts the darkest values toward the light's (He, Sun and Tang 2009).
        light = before.max() + 1e-3
        hazy, clear = (light - cv2.erode(x.min(axis=2), PATCH).mean() for x in (before, after))
        return float(np.clip(1 - hazy / max(clear, hazy), 0, 1))


class Dehazer(PhotoRestorer):
    stream_kind = HazeStream
