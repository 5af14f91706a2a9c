"""A sensor's levels and layout, and the move to the networks' own: RGGB at phase 0."""

import math
import sys
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Self

import numpy as np

from ...errors import InputError
from . import DEFAULT_RATIO

BAYER_ORDERS = ("RGGB", "GRBG", "GBRG", "BGGR")
MAX_RATIO = 1024


@dataclass(frozen=True)
class Sensor:
    white: float
    black: float = 0
    cfa: str = "RGGB"  # the frame's own top-left 2×2
    phase: int = 0  # the first row's place in the cycle short, short, long, long
    ratio: float = DEFAULT_RATIO
    offset: float = 0  # the long rows' black, less the short rows'
    long_white: float | None = None  # where the long rows clip, if that is below `white`
    full: tuple[float, ...] | None = None  # likewise for the short rows' red, green and blue

    def __post_init__(self) -> None:
        for name in ("white", "black", "ratio", "phase", "offset", "long_white"):
            value = getattr(self, name)
            if name == "long_white" and value is None:
                continue
            if not isinstance(value, Real) or isinstance(value, bool) or not math.isfinite(value):
                raise InputError(f"{name} must be a number, not {value!r}")
        if not 0 <= self.black < self.white:
            raise InputError(
                f"black ({self.black:g}) must be from 0 to below white ({self.white:g})"
            )
        if np.diff(self.levels(is_long=True)) <= 0:
            raise InputError("black plus offset must be below the long rows' white")
        if not 1 < self.ratio <= MAX_RATIO:
            raise InputError(
                f"ratio is long over short exposure, above 1 and up to {MAX_RATIO}, not {self.ratio:g}"
            )
        if self.phase not in range(4):
            raise InputError(f"phase must be 0, 1, 2 or 3, not {self.phase}")
        if str(self.cfa).upper() not in BAYER_ORDERS:
            raise InputError(f"cfa must be one of {', '.join(BAYER_ORDERS)}, not {self.cfa!r}")
        object.__setattr__(self, "cfa", self.cfa.upper())
        object.__setattr__(self, "phase", int(self.phase))

    @classmethod
    def from_partial(cls, stated: dict[str, Any]) -> Self:
        """Check some of the fields; the white level need not be known yet."""
        fields: dict[str, Any] = {"white": sys.float_info.max, **stated}
        return cls(**fields)

    def levels(self, is_long: bool) -> tuple[float, float]:
        """A row set's black and white."""
        if is_long:
            return self.black + self.offset, self.long_white or self.white
        return self.black, self.white

    @property
    def unit_ratio(self) -> float:
        """The ratio once each row set runs from 0 to 1. Rows that clip early are as if exposed longer."""
        black, white = self.levels(is_long=True)
        return self.ratio * ((self.white - self.black) / (white - black))

    def unit(self, values: np.ndarray, row: int, column: int) -> np.ndarray:
        """Pixels of one place in the 4×2 pattern → float32, with black at 0 and white at 1."""
        is_long = (row + self.phase) % 4 >= 2
        black, white = self.levels(is_long)
        result = np.subtract(values, black, dtype=np.float32)
        result /= np.float32(white - black)
        if self.full and not is_long:
            result[values >= self.full["RGB".index(self.cfa[row % 2 * 2 + column])]] = 1
        return result.clip(0, 1, out=result)

    def normalise(self, mosaic: np.ndarray) -> np.ndarray:
        if not (self.offset or self.long_white or self.full):
            return self.unit(mosaic, 0, 0)
        result = np.empty(mosaic.shape, np.float32)
        for row, column in np.ndindex(4, 2):
            result[row::4, column::2] = self.unit(mosaic[row::4, column::2], row, column)
        return result

    @property
    def as_rggb(self) -> Self:
        """For the frame that `Layout` gives."""
        return replace(self, cfa="RGGB", phase=0)

    @property
    def others(self) -> tuple[float, ...]:
        return (self.unit_ratio,)

    def planes(self, tile: np.ndarray) -> np.ndarray:
        return self.normalise(tile)[None]

    def __str__(self) -> str:
        parts = [f"ratio {self.ratio:g}", f"phase {self.phase}", self.cfa]
        parts += [f"black {self.black:g}", f"white {self.white:g}"]
        if self.offset:
            parts.append(f"long rows' black {self.black + self.offset:g}")
        if self.long_white:
            parts.append(f"long rows clip at {self.long_white:g}")
        if self.full:
            parts.append("short rows clip at {:g}, {:g}, {:g}".format(*self.full))
        return ", ".join(parts)


def check_stated(stated: dict[str, Any]) -> None:
    """Raise if some of a sensor's fields are wrong."""
    Sensor.from_partial(stated)


@dataclass(frozen=True)
class Layout:
    """How to reach RGGB at phase 0 by flipping and shifting, which changes no pixel's value."""

    cfa: str
    phase: int

    @property
    def flipped(self) -> bool:
        """A pair of short rows must start with its red row. Upside down, the other row comes first."""
        return self.cfa.index("R") // 2 != self.phase % 2

    def turn(self, pixels: np.ndarray) -> np.ndarray:
        return pixels[::-1] if self.flipped else pixels

    def margin(self, height: int) -> tuple[int, int]:
        """The rows and columns missing above and left of the turned frame."""
        rows = (-self.phase - height) % 4 + 2 if self.flipped else self.phase
        return rows % 4, self.cfa.index("R") % 2

    def outer(self, mosaic: np.ndarray) -> np.ndarray:
        """The frame, completed with the nearest pixels of the same colour and exposure."""
        top, left = self.margin(len(mosaic))
        mosaic = self.turn(mosaic)
        if top or left:
            rows, cols = (
                np.arange(-extra, size)
                for extra, size in zip((top, left), mosaic.shape, strict=True)
            )
            mosaic = mosaic.take(np.where(rows < 0, rows + 4, rows), 0, mode="clip")
            mosaic = mosaic.take(np.where(cols < 0, cols + 2, cols), 1, mode="clip")
        return mosaic

    def inner(self, pixels: np.ndarray) -> np.ndarray:
        """The frame, or its truth, less the rows and column before the first whole cell."""
        top, left = self.margin(len(pixels))
        return self.turn(pixels)[-top % 4 :, left:]


def centre_crop(pixels: np.ndarray, height: int, width: int) -> np.ndarray:
    """Up to that much of a frame's middle, cut at multiples of four so that its layout stays."""
    top, left = (
        max(0, have - want) // 8 * 4
        for have, want in zip(pixels.shape, (height, width), strict=False)
    )
    return pixels[top : top + height, left : left + width]
