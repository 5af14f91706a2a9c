"""A pixel's reach is bounded, so tiles with that margin equal the whole frame."""

from itertools import product
from typing import TYPE_CHECKING

import cv2
import numpy as np

from . import tiles
from .base import Levels, Strategy

if TYPE_CHECKING:
    from ..runtimes import Session


class Exact(Strategy):
    def restore(
        self,
        session: "Session",
        picture: np.ndarray,
        levels: Levels,
        out: np.ndarray,
        limits: tuple[int, int],
    ) -> None:
        top, left = len(picture) - len(out), picture.shape[1] - out.shape[1]
        spans = tiles.plan(picture.shape, limits, self.identity.options.reach, session.info.size)
        for rows, cols in product(*spans):
            down = slice(max(rows.own.start, top), rows.own.stop)
            across = slice(max(cols.own.start, left), cols.own.stop)
            target = out[
                down.start - top : down.stop - top, across.start - left : across.stop - left
            ]
            part = rows.within(down), cols.within(across)
            self.fill(session, picture[rows.read, cols.read], levels, part, target)

    def fill(
        self,
        session: "Session",
        tile: np.ndarray,
        levels: Levels,
        part: tuple[slice, slice],
        target: np.ndarray,
    ) -> None:
        """Write `part` of the tile's result to `target`."""
        planes = tiles.run(session, levels.planes(tile), levels.others)
        target[:] = cv2.merge(list(planes[:, *part]))
