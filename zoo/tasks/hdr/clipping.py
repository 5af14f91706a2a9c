"""Finding the values that clipped pixels pile up on."""

from dataclasses import dataclass

import numpy as np

WIDTHS = (0, 0.001, 0.002, 0.004, 0.008)  # of a noisy pile, as shares of its height over black
LEAST_PILE = 6
STEP = 8  # how much denser a pile is than the values below it


@dataclass(frozen=True)
class Pile:
    start: float  # what reads this or more has clipped
    is_exact: bool


def find_pile(plane: np.ndarray, black: float) -> Pile | None:
    """`plane` has the pixels of one colour and exposure, with neighbours along its last axis."""
    # A hot pixel is alone, so the lesser of two neighbours is never one.
    values = np.minimum(plane[..., 1:], plane[..., :-1]).ravel()
    if len(values) < LEAST_PILE or (top := float(values.max())) <= black:
        return None
    height = top - black
    near = values[values >= top - 0.1 * height]
    level = 1.0 if height > 2 else 1e-5  # whole numbers, or floats in 0–1

    def count(low: float, high: float) -> int:
        return int(np.count_nonzero((near >= top - low) & (near < top - high)))

    for share in WIDTHS:
        width = share * height
        inside, band = count(width, -level), max(4 * width, 0.02 * height, 4 * level)
        # All of it is inside once the next strip down is as thin as the rest.
        next_width = max(width, 0.001 * height, level)
        is_whole = count(width + next_width, width) <= inside / STEP
        expected = (count(width + band, width) + 1) * (width + level) / band
        if inside >= max(LEAST_PILE * (4 if width else 1), STEP * expected) and is_whole:
            if not width:
                return Pile(top, is_exact=True)
            piled = near[near >= top - width]
            return Pile(float(np.floor((piled.mean() - 4 * piled.std()) / level) * level), False)
    return None
