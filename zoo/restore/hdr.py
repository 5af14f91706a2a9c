"""Dual-exposure mosaics of any layout and size → radiance."""

from itertools import product

import cv2
import numpy as np

from ..media.measure import checked_mosaic
from ..media.sensor import Layout, Sensor
from ..registry.architectures import DEFAULT_RATIO
from ..runtimes import Session
from . import tiles


class HdrRestorer:
    def __init__(self, session: Session) -> None:
        self.session, self.info = session, session.info
        self.limits = self.info.identity.architecture.pixel_limits

    def __call__(
        self,
        mosaic: np.ndarray,
        ratio: float = DEFAULT_RATIO,
        cfa: str = "RGGB",
        phase: int = 0,
        black: float = 0,
        white: float | None = None,
    ) -> np.ndarray:
        """`H×W` → `H×W×3` float32, 1.0 where the short rows clip.

        `cfa` is the frame's own top-left 2×2, and `phase` its first row's place in the cycle short,
        short, long, long. `white` is 1 for floats, and must be given for integers. The values are
        trusted; `zoo.measure_exposure` finds `phase` and `ratio` from the pixels.
        """
        sensor = Sensor(checked_mosaic(mosaic, white), black, cfa, phase, ratio)
        layout = Layout(sensor.cfa, sensor.phase)
        frame, (top, left) = layout.outer(mosaic), layout.margin(len(mosaic))
        radiance = np.empty((*mosaic.shape, 3), np.float32)
        ratios = np.array([ratio], np.float32)
        for rows, cols in product(
            *tiles.plan(frame.shape, self.limits, self.info.identity.options.reach, self.info.size)
        ):
            tile = tiles.run(
                self.session, sensor.normalise(frame[rows.read, cols.read])[None], ratios
            )
            down = slice(max(rows.own.start, top), rows.own.stop)
            across = slice(max(cols.own.start, left), cols.own.stop)
            target = layout.turn(radiance)[
                down.start - top : down.stop - top, across.start - left : across.stop - left
            ]
            target[:] = cv2.merge(list(tile[:, rows.within(down), cols.within(across)]))
        return radiance
