"""Measuring a dual-exposure frame's row phase and exposure ratio from its pixels."""

from dataclasses import dataclass

import numpy as np

from ...errors import InputError
from ...media.pixels import check_size
from .sensor import Sensor

RUN = 4  # same-colour pixels averaged along a row
MAX_SAMPLES = 60_000
MIN_SAMPLES = 8
MIN_RATIO = 1.3
DARKEST, CLIPPED = 0.005, 0.92
BULK = 1.3
ROUNDS = 4
# By whether rows 2 and 3 are brighter than rows 4 and 5.
_PHASES = {(True, True): 0, (True, False): 1, (False, False): 2, (False, True): 3}


class SingleExposureError(InputError):
    """The rows of a frame all had the same exposure."""


@dataclass(frozen=True)
class Exposure:
    phase: int
    ratio: float
    # How far black seems to lie above the level given, as a share of the range.
    black_excess: float = 0.0


def checked_mosaic(mosaic: np.ndarray, white: float | None) -> float:
    """Refuse an array that is not a mosaic within its levels, and return the white level."""
    if not isinstance(mosaic, np.ndarray) or mosaic.ndim != 2 or mosaic.dtype.kind not in "uif":
        raise InputError(f"a mosaic is an H×W array of numbers, not shape {np.shape(mosaic)}")
    check_size(mosaic.shape, "the mosaic")
    if white is None and mosaic.dtype.kind != "f":
        raise InputError("an integer mosaic needs its white level, such as white=4095 for 12 bits")
    low, high = float(mosaic.min()), float(mosaic.max())
    if not np.isfinite([low, high]).all():
        raise InputError("the mosaic has NaN or infinite values")
    # Sensors read a little past both levels, and a few pixels far past white.
    limit = 1.05 if white is None else 2 * white
    if low < -limit / 10 or (high > limit and (white is None or (mosaic > limit).mean() > 0.01)):
        raise InputError(
            f"the mosaic runs from {low:g} to {high:g}, but white is {white or 1:g}; give its true white level"
        )
    return 1 if white is None else white


def measure_exposure(mosaic: np.ndarray, black: float = 0, white: float | None = None) -> Exposure:
    """Compare each row with the rows two above and below, which have its colours and the other exposure.

    Raises `InputError` for a single exposure, or if too little of the frame is well exposed.
    """
    sensor = Sensor(checked_mosaic(mosaic, white), black)
    height, width = mosaic.shape
    too_little = InputError(
        "too little of the frame is well exposed to measure it; give its ratio and phase"
    )
    if height < 8 or width < 2 * RUN:
        raise too_little
    # Whole cycles of rows, thinned evenly on large frames.
    stride = max(1, height * width // (16 * MAX_SAMPLES))
    rows = np.arange(0, height - 7, 4 * stride)[:, None] + np.arange(8)
    cycles = sensor.normalise(mosaic[rows, : width // (2 * RUN) * 2 * RUN]).reshape(
        len(rows), 8, -1, RUN, 2
    )
    mean, peak = cycles.mean(axis=3), cycles.max(axis=3)

    # A row is long if it is brighter than the rows two above and below.
    lead = (mean[:, 2:6] - (mean[:, :4] + mean[:, 4:]) / 2).mean(axis=(0, 2, 3))
    phase = _PHASES[lead[0] > lead[2], lead[1] > lead[3]]
    long_rows = np.flatnonzero((np.arange(2, 6) + phase) % 4 >= 2) + 2
    long, long_peak = (x[:, np.tile(long_rows, 2)].ravel() for x in (mean, peak))
    short, short_peak = (x[:, np.r_[long_rows - 2, long_rows + 2]].ravel() for x in (mean, peak))

    # Every test treats both exposures alike, or texture would bias the ratio. That takes the ratio
    # itself, so it is refined in a few rounds.
    usable = (long_peak < CLIPPED) & (short > 0) & (long > 0)
    if usable.sum() < MIN_SAMPLES:
        raise too_little
    long, short, short_peak = long[usable], short[usable], short_peak[usable]
    ratio = float(long.sum() / short.sum())
    for _ in range(ROUNDS):
        fits = short_peak * ratio < CLIPPED
        if fits.sum() < MIN_SAMPLES:
            raise too_little
        level = (long + short * ratio) / 2
        # Noise and rounding bias dark short rows.
        bright = fits & (level >= min(0.12, np.quantile(level[fits], 0.8)))
        ratio = float(np.median(long[bright] / short[bright]))
    if np.median(long[bright]) < DARKEST:
        raise too_little
    # The median finds the bulk; its sums then average the rounding of dark values away.
    bulk = bright & (long < short * ratio * BULK) & (long * BULK > short * ratio)
    ratio = float(long[bulk].sum() / short[bulk].sum()) if bulk.any() else ratio
    excess = _black_excess(long[fits], short[fits], level[fits])
    if ratio < MIN_RATIO:
        raise SingleExposureError(
            f"the frame has a single exposure (its row pairs differ {ratio:.2f}×); "
            "turn dual exposure on in the camera, or use an ordinary raw converter"
        )
    return Exposure(phase, ratio, excess)


def _black_excess(long: np.ndarray, short: np.ndarray, level: np.ndarray) -> float:
    """Where the line through the dark and the bright samples has both exposures equal."""
    order = np.argsort(level)
    dark, bright = order[: len(order) // 4 + 1], order[-(len(order) // 4 + 1) :]
    (x0, y0), (x1, y1) = (
        (np.median(short[part]), np.median(long[part])) for part in (dark, bright)
    )
    if y1 < 1.5 * y0 or y1 - y0 < MIN_RATIO * (x1 - x0):
        return 0.0
    return float((x0 * y1 - x1 * y0) / ((y1 - y0) - (x1 - x0)))
