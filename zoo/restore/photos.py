"""Photos of any size and sample type → restored photos of the same."""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np

from ..errors import InputError
from ..media.pixels import to_unit
from ..runtimes import Session
from .checks import check_photo, check_strength
from .stream import Stream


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


class PhotoRestorer(Restorer):
    stream_kind: type[Stream] = Stream

    def example(self, picture: np.ndarray, *others: float) -> np.ndarray:
        return self(picture)

    def timed_call(self, picture: np.ndarray) -> Callable[[], np.ndarray]:
        return partial(self, picture)

    def stream(
        self,
        layout: str = "rgb",
        *,
        range: str = "limited",
        matrix: str = "bt601",
        strength: float = 1.0,
    ) -> Stream:
        """A function from each of a camera's frames to its result, in the same layout, steady and with no delay.

        Args:
            layout: rgb or bgr, as `H×W×3`; or nv12 or i420, as `(3H/2)×W` uint8.
            range: for YUV, limited or full.
            matrix: for YUV, bt601, bt709 or bt2020. The defaults are those of OpenCV's `cvtColor`.
            strength: from 0 to 2.
        """
        return self.stream_kind(self, layout, range, matrix, strength)

    def __call__(self, photo: np.ndarray, strength: float = 1.0) -> np.ndarray:
        """`H×W×3` RGB as uint8, uint16 or float in 0–1 → the same. `strength` 0 gives the input, and 2 twice the change."""
        check_photo(photo)
        check_strength(strength)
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
        if strength != 1:
            cv2.addWeighted(result, strength, pixels, 1 - strength, 0, result)
            if result.dtype.kind == "f":
                result.clip(0, 1, out=result)
        return result.astype(photo.dtype, copy=False)
