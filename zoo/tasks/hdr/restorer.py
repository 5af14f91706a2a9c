"""Dual-exposure mosaics of any layout and size → radiance."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ...restore.photos import Restorer
from . import DEFAULT_RATIO
from .measure import checked_mosaic
from .sensor import Layout, Sensor


class HdrRestorer(Restorer):
    def example(self, picture: np.ndarray, *others: float) -> np.ndarray:
        return self(picture[..., 0], others[0] if others else DEFAULT_RATIO)

    def timed_call(self, picture: np.ndarray) -> Callable[[], np.ndarray]:
        return partial(self, picture[..., 0].astype(np.uint16) * 16, white=4095)

    def __call__(
        self,
        mosaic: np.ndarray,
        ratio: float = DEFAULT_RATIO,
        cfa: str = "RGGB",
        phase: int = 0,
        black: float = 0,
        white: float | None = None,
        *,
        sensor: Sensor | None = None,
    ) -> np.ndarray:
        """`H×W` → `H×W×3` float32, 1.0 where the short rows clip.

        `cfa` is the frame's own top-left 2×2, and `phase` its first row's place in the cycle short,
        short, long, long. `white` is 1 for floats, and must be given for integers. The values are
        trusted; `zoo.measure_exposure` finds them from the pixels, as a `sensor` that stands for all five.
        """
        white = checked_mosaic(mosaic, sensor.white if sensor else white)
        sensor = sensor or Sensor(white, black, cfa, phase, ratio)
        layout = Layout(sensor.cfa, sensor.phase)
        radiance = np.empty((*mosaic.shape, 3), np.float32)
        self.strategy.restore(
            self.session, layout.outer(mosaic), sensor.as_rggb, layout.turn(radiance), self.limits
        )
        return radiance
