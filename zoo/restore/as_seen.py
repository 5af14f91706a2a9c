"""Showing a network what a viewer sees: sRGB for an HDR picture, and nothing that is transparent."""

from collections.abc import Callable

import numpy as np

from ..media.colour import Cicp
from ..media.pixels import peak, strips

FAINTEST = 8 / 255  # under this opacity, editors leave any colour
Restore = Callable[[np.ndarray], np.ndarray]


def restore_as_seen(
    restore: Restore, rgb: np.ndarray, alpha: np.ndarray | None, cicp: Cicp
) -> np.ndarray:
    def opaque(picture: np.ndarray) -> np.ndarray:
        if not cicp.is_hdr:
            return restore(picture)
        from ..media.hdr_signal import through_sdr

        return through_sdr(restore, picture, cicp)

    if alpha is None or (visible := alpha >= FAINTEST * peak(alpha.dtype)).all():
        return opaque(rgb)
    result = rgb.copy()
    if visible.any():
        rows, cols = (np.flatnonzero(visible.any(axis)) for axis in (1, 0))
        shown = visible[rows][:, cols]
        picture = rgb[rows][:, cols]
        _mirror_into_gaps(picture, shown)
        box = np.ix_(rows, cols)
        result[box] = np.where(shown[..., None], opaque(picture), result[box])
    return result


def _mirror_into_gaps(picture: np.ndarray, shown: np.ndarray) -> None:
    """Along each row, which has something visible. A flat filling would pass for a fault to restore."""
    height, width = shown.shape
    column = np.arange(width, dtype=np.int32)
    for rows in strips(height, width):
        left = np.maximum.accumulate(np.where(shown[rows], column, -width), 1)
        right = np.minimum.accumulate(np.where(shown[rows], column, 2 * width)[:, ::-1], 1)[:, ::-1]
        nearest = np.where(column - left <= right - column, left, right)
        mirrored = (2 * nearest - column).clip(0, width - 1)
        source = np.where(np.take_along_axis(shown[rows], mirrored, 1), mirrored, nearest)
        picture[rows] = picture[rows][np.arange(len(source))[:, None], source]
