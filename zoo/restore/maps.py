"""`dehaze_lite`'s full-size work, in the photo's own type and in strips that fit the CPU's cache."""

import cv2
import numpy as np

from ..media.pixels import peak, strips
from ..registry.architectures import GUIDE_SIDE

_DEPTHS = {"uint8": cv2.CV_8U, "uint16": cv2.CV_16U, "float32": cv2.CV_32F}
STRIP_PIXELS = 32_000


def guide(photo: np.ndarray) -> np.ndarray:
    """`H×W×3` → the `3×GUIDE_SIDE×GUIDE_SIDE` floats that the network would have made of it."""
    sampled = cv2.resize(photo, (2 * GUIDE_SIDE,) * 2, interpolation=cv2.INTER_LINEAR)
    small = cv2.resize(sampled.astype(np.float32), (GUIDE_SIDE,) * 2, interpolation=cv2.INTER_AREA)
    return small.transpose(2, 0, 1) * np.float32(1 / peak(photo.dtype))


def apply(photo: np.ndarray, maps: np.ndarray) -> np.ndarray:
    """`gain · photo + offset`, with both enlarged bilinearly from `maps`, `4×h×w`."""
    height, width = photo.shape[:2]
    side = maps.shape[1]
    gain = cv2.merge([cv2.resize(maps[0], (width, side))] * 3).reshape(side, -1)
    offset = cv2.resize(
        cv2.merge(list(maps[1:] * np.float32(peak(photo.dtype)))), (width, side)
    ).reshape(side, -1)

    # Enlarging downward is a product with a narrow band of weights.
    position = ((np.arange(height) + 0.5) * side / height - 0.5).clip(0, side - 1)
    result = np.empty_like(photo)
    flat, flat_result = photo.reshape(height, -1), result.reshape(height, -1)
    for rows in strips(height, width, STRIP_PIXELS):
        first, last = int(position[rows.start]), min(int(position[rows.stop - 1]) + 2, side)
        weights = (
            (1 - np.abs(position[rows, None] - np.arange(first, last))).clip(0).astype(np.float32)
        )
        scaled = weights @ gain[first:last]
        scaled *= flat[rows]
        cv2.add(
            scaled, weights @ offset[first:last], flat_result[rows], dtype=_DEPTHS[photo.dtype.name]
        )
    return result.clip(0, 1, out=result) if result.dtype.kind == "f" else result
