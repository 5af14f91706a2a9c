"""Pixels that read white or black whatever the light."""

import cv2
import numpy as np

from ...media.pixels import strips
from .sensor import Sensor

_BESIDE = np.array([[1, 1, 0, 1, 1]], np.uint8)
HOT, DEAD = 0.9, 0.001  # as shares of the range
# A lens spreads any real point over its neighbours, so that they read more than this, or less.
DIM, LIT = 0.5, 0.004
CALM = 0.2  # how much the pixels around may differ, as a share of their level


def mended(mosaic: np.ndarray, sensor: Sensor) -> np.ndarray:
    """Each lone one becomes the median of the four nearest pixels of its colour and exposure."""
    height, width = mosaic.shape
    if min(height, width) < 8 or mosaic.dtype not in (np.uint8, np.uint16, np.float32):
        return mosaic
    span = min(sensor.white, sensor.levels(is_long=True)[1]) - sensor.black
    hot, dim, dead, lit = (sensor.black + share * span for share in (HOT, DIM, DEAD, LIT))
    if mosaic.dtype.kind == "u":
        hot, dim, dead, lit = (round(level) for level in (hot, dim, dead + 0.5, lit + 4))
    places = []
    for rows in strips(height, width):
        strip = np.ascontiguousarray(mosaic[rows])
        is_odd = (strip >= hot) & (cv2.dilate(strip, _BESIDE) < dim)
        is_odd |= (strip <= dead) & (cv2.erode(strip, _BESIDE) > lit)
        places.append(np.flatnonzero(is_odd) + rows.start * width)
    row, col = np.divmod(np.concatenate(places), width)

    def at(down: np.ndarray | int, across: int) -> np.ndarray:
        r, c = row + down, col + across
        r = np.where((r < 0) | (r >= height), row - down, r)
        return mosaic[r, np.where((c < 0) | (c >= width), col - across, c)]

    # A thin upright line goes on in the other row of the pair, and in the next pairs.
    column = np.stack([at(1 - 2 * ((row + sensor.phase) % 2), 0), at(-4, 0), at(4, 0)])
    is_stuck = np.where(mosaic[row, col] >= hot, column.max(0) < dim, column.min(0) > lit)
    # In a busy area it may be a glint, and is the network's to judge.
    alike = np.stack([at(0, -2), at(0, 2), at(-4, 0), at(4, 0)]).astype(np.float32)
    usual = np.median(alike, axis=0)
    is_stuck &= np.ptp(alike, axis=0) < CALM * (usual - sensor.black) + LIT * span
    if not is_stuck.any():
        return mosaic
    result = mosaic.copy()
    result[row[is_stuck], col[is_stuck]] = usual[is_stuck]
    return result
