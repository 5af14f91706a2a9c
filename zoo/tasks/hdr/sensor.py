"""A sensor's levels and layout, and the move to the networks' own: RGGB at phase 0."""

import dataclasses
import math
import sys
import tomllib
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Any, Self

import numpy as np

from ...errors import InputError
from . import DEFAULT_RATIO

BAYER_ORDERS = ("RGGB", "GRBG", "GBRG", "BGGR")
SENSOR_FILE = "sensor.toml"
MAX_RATIO = 1024


@dataclass(frozen=True)
class Sensor:
    white: float
    black: float = 0
    cfa: str = "RGGB"  # the frame's own top-left 2×2
    phase: int = 0  # the first row's place in the cycle short, short, long, long
    ratio: float = DEFAULT_RATIO

    def __post_init__(self) -> None:
        for name in ("white", "black", "ratio", "phase"):
            value = getattr(self, name)
            if not isinstance(value, Real) or isinstance(value, bool) or not math.isfinite(value):
                raise InputError(f"{name} must be a number, not {value!r}")
        if not 0 <= self.black < self.white:
            raise InputError(
                f"black ({self.black:g}) must be from 0 to below white ({self.white:g})"
            )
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

    def normalise(self, mosaic: np.ndarray) -> np.ndarray:
        """Float32, with black at 0 and white at 1."""
        values = np.subtract(mosaic, self.black, dtype=np.float32)
        values /= np.float32(self.white - self.black)
        return values.clip(0, 1, out=values)

    @property
    def others(self) -> tuple[float, ...]:
        return (self.ratio,)

    def planes(self, tile: np.ndarray) -> np.ndarray:
        return self.normalise(tile)[None]

    def to_toml(self) -> str:
        return "".join(
            f"{key} = {value!r}\n" for key, value in dataclasses.asdict(self).items()
        ).replace("'", '"')


def check_stated(stated: dict[str, Any]) -> None:
    """Raise if some of a sensor's fields are wrong."""
    Sensor.from_partial(stated)


def read_sensor_file(folder: Path) -> dict[str, Any]:
    """Whatever the `sensor.toml` in `folder` states."""
    path = folder / SENSOR_FILE
    if not path.is_file():
        return {}
    known = [field.name for field in dataclasses.fields(Sensor)]
    try:
        stated = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        if unknown := sorted(stated.keys() - known):
            raise InputError(f"unknown key {unknown[0]}; the keys are {', '.join(known)}")
        check_stated(stated)
    except (InputError, tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path}: {error}") from error
    return stated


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
