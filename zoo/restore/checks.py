"""Refusing what is no photo."""

import numpy as np

from ..errors import InputError
from ..media.pixels import check_size

MAX_STRENGTH = 2


def check_photo(photo: np.ndarray) -> None:
    if not isinstance(photo, np.ndarray) or photo.ndim != 3 or photo.shape[2] != 3:
        raise InputError(
            f"a photo is an H×W×3 RGB array, not a {type(photo).__name__} of shape {np.shape(photo)}"
        )
    check_size(photo.shape, "the photo")
    if photo.dtype.kind == "f":
        low, high = photo.min(), photo.max()
        if not (low >= -1e-3 and high <= 1 + 1e-3):  # NaN fails too
            raise InputError(
                f"a float photo must lie in 0–1, and this one runs from {low:g} to {high:g}"
            )
    elif photo.dtype.name not in ("uint8", "uint16"):
        raise InputError(f"a photo is uint8, uint16 or float, not {photo.dtype}")


def check_strength(strength: float) -> None:
    if not 0 <= strength <= MAX_STRENGTH:
        raise InputError(f"strength runs from 0 to {MAX_STRENGTH}, not {strength}")
