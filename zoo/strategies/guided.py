"""The network sees a small square, the guide, and its gain and offset maps apply at any size.

The full-size work is done in the photo's own type, and in strips that fit the CPU's cache.
"""

from typing import TYPE_CHECKING, Any

import cv2
import numpy as np

from ..media.pixels import peak, strips
from ..overlap import in_parallel
from . import tiles
from .base import GAIN_SCALE, SAMPLED_SIDE, Contract, Inputs, Levels, Port
from .blended import Blended

if TYPE_CHECKING:
    from ..runtimes import GraphInfo, Session

_DEPTHS = {"uint8": cv2.CV_8U, "uint16": cv2.CV_16U, "float32": cv2.CV_32F}
STRIP_PIXELS = 52_000  # also too few for OpenCV to start threads of its own


class Guided(Blended):
    is_tiled = False
    contract = Contract(
        Port("guide", "1×192×192×3", "red, green and blue in 0–1, as sRGB stores them", (0, 1)),
        Port(
            "maps",
            "1×192×192×4",
            f"`extra` ÷ {GAIN_SCALE}, then the `change` of red, green and blue",
            (-0.85, 0.35),
        ),
        before=(
            f"Resize the picture bilinearly to {SAMPLED_SIDE}×{SAMPLED_SIDE}, and average each 4×4 pixels.",
        ),
        after=(
            "`gain = 1 + extra` and `offset = change − extra · guide`, with the guide before any rounding.",
            "Enlarge both bilinearly to the picture's size, with pixel centres aligned.",
            "The result is `gain · picture + offset`, clipped to 0–1.",
        ),
    )

    def core(self, size: tuple[int, int] | None = None) -> dict[str, Any]:
        options = self.identity.options
        return {
            "io": "core" if options.has_edge_core else "maps",
            "size": (options.guide_side,) * 2,
        }

    def only_size(self, info: "GraphInfo") -> tuple[int, int] | None:
        # The network reads the whole scene, so tiles or filling would change its result.
        return None if info.is_core else info.size

    def graph_inputs(
        self, batch: np.ndarray, others: tuple[float, ...], info: "GraphInfo"
    ) -> Inputs:
        if info.io == "core":
            return (batch.transpose(0, 2, 3, 1).copy(),)
        return super().graph_inputs(batch, others, info)

    def pictures(self, inputs: Inputs, output: np.ndarray, info: "GraphInfo") -> np.ndarray:
        if info.io == "core":
            # A checkerboard stands for the detail that is finer than the guide.
            fine = np.indices(output.shape[1:3]).sum(0)[..., None] % 2 * np.float32(0.02) - 0.01
            clear = inputs[0] + output[..., 1:] + fine * output[..., :1] * GAIN_SCALE
            return clear.clip(0, 1).transpose(0, 3, 1, 2).astype(np.float32)
        if info.io == "maps":
            return (inputs[0] * output[:, :1] + output[:, 1:]).clip(0, 1)
        return super().pictures(inputs, output, info)

    def restore(
        self,
        session: "Session",
        picture: np.ndarray,
        levels: Levels,
        out: np.ndarray,
        limits: tuple[int, int],
    ) -> None:
        if session.info.is_core:
            small = guide(picture, self.identity.options.guide_side)
            extra, change = changes(session, small)
            apply(picture, extra + 1, change - extra[..., None] * small, out)
        else:
            super().restore(session, picture, levels, out, limits)


def guide(photo: np.ndarray, side: int) -> np.ndarray:
    """`H×W×3` → the `side×side×3` floats that the network would have made of it."""
    if photo.dtype == np.uint8:
        # Faint detail is amplified so much that resampling in 8 bits would show.
        photo = np.multiply(photo, 257, dtype=np.uint16)
    sampled = cv2.resize(photo, (SAMPLED_SIDE,) * 2, interpolation=cv2.INTER_LINEAR)
    small = cv2.resize(sampled, (side,) * 2, interpolation=cv2.INTER_AREA)
    return small * np.float32(1 / peak(photo.dtype))


def averaged(plane: np.ndarray, side: int, largest: np.ndarray) -> np.ndarray:
    """One of a frame's planes → `side×side` floats on its own scale, as `guide` but sooner."""
    # Smaller planes have fewer pixels to average.
    sampled = SAMPLED_SIDE // (2 if len(plane) < len(largest) and 2 * side < SAMPLED_SIDE else 1)
    if plane.shape[2:] == (2,):  # OpenCV is slow on two channels
        return cv2.merge([averaged(part, side, largest) for part in cv2.split(plane)])
    small, scale = cv2.resize(plane, (sampled, sampled)), 1.0
    if small.dtype == np.uint8:
        small, scale = np.left_shift(small, 4, dtype=np.uint16), 1 / 16
    while len(small) > side:  # OpenCV is fastest at halving
        small = cv2.resize(small, (len(small) // 2,) * 2, interpolation=cv2.INTER_AREA)
    return small * np.float32(scale)


def changes(session: "Session", small: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A guide → the gain less 1 that finer detail gets, and the guide's own change."""
    info = session.info
    if info.io == "maps":
        gain, *offset = tiles.run(session, np.stack(cv2.split(small)))
        return gain - 1, cv2.merge(offset) + (gain - 1)[..., None] * small
    maps = tiles.finite(info.decoded(session(info.encoded(small[None]))[0]), session)
    extra, *change = cv2.split(maps)
    return extra * np.float32(GAIN_SCALE), cv2.merge(change)


def apply(photo: np.ndarray, gain: np.ndarray, offset: np.ndarray, result: np.ndarray) -> None:
    """`gain · photo + offset`, with `h×w` and `h×w×3` maps enlarged bilinearly."""
    height, width = photo.shape[:2]
    # Enlarged downward at once, and across one strip at a time.
    tall = (gain.shape[1], height)
    gain, offset = cv2.resize(gain, tall), cv2.resize(offset * np.float32(peak(photo.dtype)), tall)

    def fill(rows: slice) -> None:
        size = (width, rows.stop - rows.start)
        scaled = cv2.cvtColor(cv2.resize(gain[rows], size), cv2.COLOR_GRAY2RGB)
        scaled *= photo[rows]
        cv2.add(
            scaled, cv2.resize(offset[rows], size), result[rows], dtype=_DEPTHS[photo.dtype.name]
        )
        if result.dtype.kind == "f":
            result[rows].clip(0, 1, out=result[rows])

    in_parallel(fill, strips(height, width, STRIP_PIXELS))
