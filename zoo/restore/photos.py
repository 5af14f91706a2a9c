"""Photos of any size and sample type → restored photos of the same."""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np

from ..errors import InputError
from ..media.pixels import check_size, to_unit
from ..runtimes import Session


class Restorer:
    """What `zoo.load` returns. Each task has its own call."""

    def __init__(self, session: Session) -> None:
        self.session, self.info = session, session.info
        self.strategy = self.info.identity.strategy
        self.limits = self.info.identity.architecture.pixel_limits
        self.only_size = self.strategy.only_size(self.info)

    def example(self, picture: np.ndarray, *others: float) -> np.ndarray:
        """Restore a data set's `H×W×C` floats."""
        raise NotImplementedError

    def timed_call(self, picture: np.ndarray) -> Callable[[], np.ndarray]:
        """A call as a camera's program would make it, on something like this 8-bit RGB picture."""
        raise NotImplementedError


class _FullRange:
    others = ()

    def planes(self, tile: np.ndarray) -> np.ndarray:
        return to_unit(np.stack(cv2.split(tile)))


def _check(photo: np.ndarray, strength: float) -> None:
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
    if not 0 <= strength <= 1:
        raise InputError(f"strength runs from 0 to 1, not {strength}")


class PhotoRestorer(Restorer):
    def example(self, picture: np.ndarray, *others: float) -> np.ndarray:
        return self(picture)

    def timed_call(self, picture: np.ndarray) -> Callable[[], np.ndarray]:
        return partial(self, picture)

    def __call__(self, photo: np.ndarray, strength: float = 1.0) -> np.ndarray:
        """`H×W×3` RGB as uint8, uint16 or float in 0–1 → the same. `strength` 0 gives the input."""
        _check(photo, strength)
        if self.only_size and self.only_size != photo.shape[:2]:
            wanted, found = ("{}x{}".format(*size) for size in (self.only_size, photo.shape))
            raise InputError(
                f"this graph takes only {wanted} (height x width), not {found}; export it for that size"
            )
        pixels = np.ascontiguousarray(
            photo, np.float32 if photo.dtype.kind == "f" else photo.dtype.name
        )
        result = np.empty_like(pixels)
        self.strategy.restore(self.session, pixels, _FullRange(), result, self.limits)
        if strength < 1:
            cv2.addWeighted(result, strength, pixels, 1 - strength, 0, result)
        return result.astype(photo.dtype, copy=False)
