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
    shape: tuple[int, ...], limits: tuple[int, int], margin: int
) -> tuple[list[Span], list[Span]]:
    """Rows and columns of tiles. `limits` is an architecture's `pixel_limits`."""
    (height, width), (whole, pixels) = shape[:2], limits
    if height * width <= whole:
        return _spans(height, height, 0), _spans(width, width, 0)
    side = max(math.isqrt(pixels), 4 * margin)
    # A narrow picture is cut along its length only.
    tall, wide = max(side, pixels // width), max(side, pixels // height)
    return _spans(height, tall, margin), _spans(width, wide, margin)


def _spans(length: int, longest: int, margin: int) -> list[Span]:
    margin = math.ceil(margin / GRID) * GRID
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


def limits_of(session: Session) -> tuple[int, int]:
    """A graph of one fixed size takes the picture whole or not at all."""
    return UNTILED if session.info.size else session.info.identity.architecture.pixel_limits


def run(session: Session, picture: np.ndarray, *others: np.ndarray) -> np.ndarray:
    """One batch of one through the graph, with its size and result checked."""
    info = session.info
    found = picture.shape[:2] if info.io == "uint8" else picture.shape[1:]
    if info.size and found != info.size:
        raise InputError(
            "this graph takes only {}x{} (height x width), not {}x{}; export it for that size".format(
                *info.size, *found
            )
        )
    result = session(np.ascontiguousarray(picture[None]), *others)[0]
    if result.dtype.kind == "f" and not np.isfinite(result.sum()):
        raise OutputError(
            f"{info.identity.name} gave values that are not finite in {info.precision}; use fp32"
        )
    return result
