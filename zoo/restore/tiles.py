"""Cutting large pictures into tiles, and running one."""

import math
import sys
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..errors import InputError, OutputError
from ..runtimes import Session

UNTILED = (sys.maxsize, sys.maxsize)
GRID = 8  # keeps the sensor's phase


@dataclass(frozen=True)
class Span:
    """One tile along one axis: it reads `read`, and answers for `own`."""

    read: slice
    own: slice

    def within(self, part: slice) -> slice:
        return slice(part.start - self.read.start, part.stop - self.read.start)


def plan(
    shape: tuple[int, ...],
    limits: tuple[int, int],
    margin: int,
    fixed: tuple[int, int] | None = None,
) -> tuple[list[Span], list[Span]]:
    """Rows and columns of tiles, within an architecture's `pixel_limits` or a graph's `fixed` size."""
    (height, width), (whole, pixels) = shape[:2], limits
    margin = math.ceil(margin / GRID) * GRID
    if fixed:
        return _fitted(height, fixed[0], margin), _fitted(width, fixed[1], margin)
    if height * width <= whole:
        return _spans(height, height, 0), _spans(width, width, 0)
    side = max(math.isqrt(pixels), 4 * margin)
    # A narrow picture is cut along its length only.
    tall, wide = max(side, pixels // width), max(side, pixels // height)
    return _spans(height, tall, margin), _spans(width, wide, margin)


def _fitted(length: int, side: int, margin: int) -> list[Span]:
    if length <= side:
        return _spans(length, length, 0)
    if side < 3 * margin:
        raise InputError(
            f"this graph's side of {side} is too short to tile {length} pixels; "
            f"export it at the picture's size, or at {3 * margin} or more"
        )
    return _spans(length, side - GRID, margin)  # cuts move by up to a grid step


def _spans(length: int, longest: int, margin: int) -> list[Span]:
    count = 1 if length <= longest else math.ceil((length - 2 * margin) / (longest - 2 * margin))
    inner = length - 2 * margin
    cuts = [
        0,
        *(margin + inner * index // count // GRID * GRID for index in range(1, count)),
        length,
    ]
    return [
        Span(slice(max(0, start - margin), min(length, stop + margin)), slice(start, stop))
        for start, stop in pairwise(cuts)
    ]


def _filled(picture: np.ndarray, axis: int, length: int, period: int) -> np.ndarray:
    """Lengthened by repeating its last `period` lines."""
    have = picture.shape[axis]
    if have == length:
        return picture
    index = np.arange(length)
    index[have:] = have - period + (index[have:] - have) % period
    return picture.take(index, axis, mode="clip")


def run(session: Session, picture: np.ndarray, *others: np.ndarray) -> np.ndarray:
    """One batch of one through the graph, filled out to its size if it has one, and checked."""
    info = session.info
    rows = int(info.io != "uint8")
    height, width = picture.shape[rows : rows + 2]
    for axis, length in enumerate(info.size or (), rows):
        picture = _filled(picture, axis, length, 4 if info.identity.task == "hdr" else 1)
    result = session(np.ascontiguousarray(picture[None]), *others)[0]
    result = result[:, :height, :width] if rows else result[:height, :width]
    if result.dtype.kind == "f" and not np.isfinite(result.sum()):
        raise OutputError(
            f"{info.identity.name} gave values that are not finite in {info.precision}; use fp32"
        )
    return result
