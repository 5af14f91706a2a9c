"""The network sees a small square, the guide, and its gain and offset maps apply at any size.

The full-size work is done in the photo's own type, and in strips that fit the CPU's cache.
"""

from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np

from ..media.pixels import peak, strips
from ..overlap import usable_cores
from . import tiles
from .base import SAMPLED_SIDE, Inputs, Levels
from .blended import Blended

if TYPE_CHECKING:
    from ..runtimes import GraphInfo, Session

_DEPTHS = {"uint8": cv2.CV_8U, "uint16": cv2.CV_16U, "float32": cv2.CV_32F}
STRIP_PIXELS = 52_000  # also too few for OpenCV to start threads of its own
MAX_THREADS = 4


class Guided(Blended):
    is_tiled = False

    def core(self, size: tuple[int, int] | None = None) -> dict[str, Any]:
        return {"io": "maps", "size": (self.identity.options.guide_side,) * 2}

    def only_size(self, info: "GraphInfo") -> tuple[int, int] | None:
        # The network reads the whole scene, so tiles or filling would change its result.
        return None if info.is_core else info.size

    def pictures(self, inputs: Inputs, output: np.ndarray, info: "GraphInfo") -> np.ndarray:
        if not info.is_core:
            return super().pictures(inputs, output, info)
        return (inputs[0] * output[:, :1] + output[:, 1:]).clip(0, 1)

    def restore(
        self,
        session: "Session",
        picture: np.ndarray,
        levels: Levels,
        out: np.ndarray,
        limits: tuple[int, int],
    ) -> None:
        if session.info.is_core:
            apply(
                picture, tiles.run(session, guide(picture, self.identity.options.guide_side)), out
            )
        else:
            super().restore(session, picture, levels, out, limits)


def guide(photo: np.ndarray, side: int) -> np.ndarray:
    """`H×W×3` → the `3×side×side` floats that the network would have made of it."""
    if photo.dtype == np.uint8:
        # Faint detail is amplified so much that resampling in 8 bits would show.
        photo = np.multiply(photo, 257, dtype=np.uint16)
    sampled = cv2.resize(photo, (SAMPLED_SIDE,) * 2, interpolation=cv2.INTER_LINEAR)
    small = cv2.resize(sampled, (side,) * 2, interpolation=cv2.INTER_AREA)
    return np.stack(cv2.split(small)) * np.float32(1 / peak(photo.dtype))


def apply(photo: np.ndarray, maps: np.ndarray, result: np.ndarray) -> None:
    """`gain · photo + offset`, with both enlarged bilinearly from `maps`, `4×h×w`."""
    height, width = photo.shape[:2]
    # Enlarged downward at once, and across one strip at a time.
    tall = (maps.shape[2], height)
    gain = cv2.resize(maps[0], tall)
    offset = cv2.resize(cv2.merge(list(maps[1:] * np.float32(peak(photo.dtype)))), tall)

    def fill(rows: slice) -> None:
        size = (width, rows.stop - rows.start)
        scaled = cv2.cvtColor(cv2.resize(gain[rows], size), cv2.COLOR_GRAY2RGB)
        scaled *= photo[rows]
        cv2.add(
            scaled, cv2.resize(offset[rows], size), result[rows], dtype=_DEPTHS[photo.dtype.name]
        )
        if result.dtype.kind == "f":
            result[rows].clip(0, 1, out=result[rows])

    with ThreadPoolExecutor(min(MAX_THREADS, usable_cores())) as pool:
        list(pool.map(fill, strips(height, width, STRIP_PIXELS)))
