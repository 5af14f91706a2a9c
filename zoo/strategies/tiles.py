"""Cutting large pictures into tiles, and running one."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from ..errors import InputError, ModelError, OutputError, first_line

if TYPE_CHECKING:
    from ..runtimes import Session

GRID = 8  # keeps a sensor's phase
MULTIPLES = (1, 2, 4, 8, 16, 32, 64, 128)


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


def filled(picture: np.ndarray, axis: int, length: int, period: int) -> np.ndarray:
    """Lengthened by repeating its last `period` lines."""
    have = picture.shape[axis]
    if have == length:
        return picture
    index = np.arange(length)
    index[have:] = have - period + (index[have:] - have) % period
    return picture.take(index, axis, mode="clip")


def run(session: "Session", picture: np.ndarray, others: tuple[float, ...] = ()) -> np.ndarray:
    """One batch of one through the graph, filled out to its size if it has one, and checked."""
    info = session.info
    rows = 0 if info.io == "uint8" else 1
    height, width = picture.shape[rows : rows + 2]
    for axis, length in enumerate(info.size or (), rows):
        picture = filled(picture, axis, length, info.identity.task.period)
    arrays = (np.array([value], np.float32) for value in others)
    result = session(np.ascontiguousarray(picture[None]), *arrays)[0]
    return finite(result[:, :height, :width] if rows else result[:height, :width], session)


def finite(result: np.ndarray, session: "Session") -> np.ndarray:
    info = session.info
    if result.dtype.kind == "f" and not np.isfinite(result.sum()):
        raise OutputError(
            f"{info.identity.name} gave values that are not finite in {info.precision}; use fp32"
        )
    return result


def find_multiple(shape_at: Callable[[int, int], tuple[int, ...]], name: str) -> int:
    """What a stranger's network needs its sides to divide by, found by trying it on odd multiples."""
    for multiple in MULTIPLES:
        height, width = (multiple * (side // multiple | 1) for side in (70, 90))
        try:
            if (shape := shape_at(height, width)) == (1, 3, height, width):
                return multiple
            problem = f"it gives the shape {shape}"
        except Exception as error:  # it is the user's code, or another library's
            problem = f"{type(error).__name__}: {first_line(error)}"
    raise ModelError(
        f"{name} must give 1×3×{height}×{width} for a picture of that size, but {problem}; check its task"
    )
