"""The result depends on the picture's extent, so overlapping tiles are cross-faded."""

from itertools import product
from typing import TYPE_CHECKING

import cv2
import numpy as np

from ..media.pixels import convert
from . import tiles
from .base import Levels, Strategy

if TYPE_CHECKING:
    from ..runtimes import Session

MARGIN = 64
FADED = 7 / 8  # of the margin, to each side of a cut


class Blended(Strategy):
    def restore(
        self,
        session: "Session",
        picture: np.ndarray,
        levels: Levels,
        out: np.ndarray,
        limits: tuple[int, int],
    ) -> None:
        (height, width), size, margin = picture.shape[:2], session.info.size, MARGIN
        if size and self.identity.architecture.is_own:  # such graphs are often small
            margin = min(MARGIN, max(1, min(size) // (4 * tiles.GRID)) * tiles.GRID)
        all_rows, all_cols = tiles.plan(picture.shape, limits, margin, size)
        if len(all_rows) == len(all_cols) == 1:
            total = _whole(session, picture, levels)
        else:
            total = np.zeros((height, width, 3), np.float32)
            for rows, cols in product(all_rows, all_cols):
                tile = convert(_whole(session, picture[rows.read, cols.read], levels), np.float32)
                tile *= (_fade(rows, height, margin)[:, None] * _fade(cols, width, margin))[
                    ..., None
                ]
                total[rows.read, cols.read] += tile
            total.clip(0, self.identity.task.highest, out=total)
        out[:] = convert(total[-len(out) :, -out.shape[1] :], out.dtype)


def _whole(session: "Session", tile: np.ndarray, levels: Levels) -> np.ndarray:
    if session.info.io == "uint8":
        return tiles.run(session, convert(tile, np.uint8))
    return cv2.merge(list(tiles.run(session, levels.planes(tile), levels.others)))


def _fade(span: tiles.Span, length: int, margin: int) -> np.ndarray:
    """A tile's weight along one axis. Neighbours' weights add up to 1."""
    position = np.arange(span.read.start, span.read.stop, dtype=np.float32) + 0.5
    ones, extent = np.ones_like(position), 2 * FADED * margin
    rise = (position - span.own.start) / extent + 0.5 if span.own.start else ones
    fall = (span.own.stop - position) / extent + 0.5 if span.own.stop < length else ones
    return rise.clip(0, 1) + fall.clip(0, 1) - 1
