"""Before and after in one picture."""

import numpy as np

from .pixels import convert
from .radiance import to_display
from .tonemap import auto_exposure


def side_by_side(before: np.ndarray, *after: np.ndarray) -> np.ndarray:
    """8-bit RGB. If `before` is an `H×W×1` mosaic, all are tone-mapped alike, to suit the last."""
    row = np.hstack([np.broadcast_to(before, after[0].shape), *after])
    return (
        to_display(row, auto_exposure(after[-1]))
        if before.shape[2] == 1
        else convert(row, np.uint8)
    )
