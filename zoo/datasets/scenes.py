"""Sample scenes, from scikit-image's public-domain photos."""

import cv2
import numpy as np
from skimage import data

from ..media.pixels import to_unit

PHOTOS = ("coffee", "astronaut", "chelsea", "rocket")


def photo(index: int, size: tuple[int, int] | None = None) -> np.ndarray:
    """`H×W×3` in 0–1."""
    pixels = to_unit(getattr(data, PHOTOS[index % len(PHOTOS)])())
    return pixels if size is None else cv2.resize(pixels, size[::-1], interpolation=cv2.INTER_AREA)
