"""Measuring a dual-exposure frame's row phase, ratio and levels from its pixels."""

from dataclasses import dataclass, replace

import numpy as np

from ...errors import InputError
from ...media.pixels import check_size
from .clipping import Pile, find_pile
from .pairing import RUN, Line, fit_line
from .sensor import MAX_RATIO, Sensor

SAMPLED_PIXELS = 1_200_000
BAND = 10  # rows
MIN_RATIO = 1.3
# As shares of the range: the least gap that shows, and the most that two row sets' blacks differ by.
LEAST_GAP, MOST_OFFSET = 0.0002, 0.0035
# By whether rows 2 and 3 are brighter than rows 4 and 5.
_PHASES = {(True, True): 0, (True, False): 1, (False, False): 2, (False, True): 3}


class WrongKindError(InputError):
    """The frame is not from a dual-exposure Bayer sensor."""


class UnmeasuredError(InputError):
    """The pixels say too little. Other frames of the same camera may say more."""


@dataclass(frozen=True)
class Exposure:
    sensor: Sensor  # the given levels, as the pixels correct them
    black_error: float = 0.0  # how far black lies above the level given; it may be out of range
    is_clipped: bool = False  # the pixels show where white is
    ratio_doubt: float = 0.0  # as a share of it
    roughness: float = 0.0  # the short rows' noise over the long rows'

    @property
    def phase(self) -> int:
        return self.sensor.phase

    @property
    def ratio(self) -> float:
        return self.sensor.ratio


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


def measure_exposure(
    mosaic: np.ndarray, black: float = 0, white: float | None = None, cfa: str = "RGGB"
) -> Exposure:
    """Compare each row with the rows two above and below, which have its colours and the other exposure.

    The result has `phase` and `ratio`, and `sensor`, which holds them with the levels that the
    pixels show. Raises `InputError` for a single exposure, or if too little is well exposed.
    """
    return measure(mosaic, Sensor(checked_mosaic(mosaic, white), black, cfa))


def measure(mosaic: np.ndarray, stated: Sensor, pixels: int = SAMPLED_PIXELS) -> Exposure:
    too_little = UnmeasuredError(
        "too little of the frame is well exposed to measure it; give its ratio and phase"
    )
    if len(mosaic) < BAND + 3 or mosaic.shape[1] < 2 * RUN:
        raise too_little
    stride, span = 4 * max(1, mosaic.size * BAND // 4 // pixels), stated.white - stated.black
    starts = np.arange(0, len(mosaic) - BAND - 2, stride)[:, None]
    _refuse_quad_bayer(mosaic[starts[::4] + np.arange(4)].astype(np.float32))
    sensor = replace(stated, phase=_phase(mosaic[starts + np.arange(8)]))
    first = -sensor.phase % 4
    bands = (mosaic[starts + first + np.arange(BAND)] - np.float32(stated.black)) / np.float32(span)
    bands = bands.astype(np.float32, copy=False)

    # Clipped pixels can be few, so more rows are searched for them.
    cycles = mosaic[first : first + (len(mosaic) - first) // 4 * 4].reshape(-1, 4, mosaic.shape[1])
    cycles = cycles[:: max(1, mosaic.size // (4 * pixels))]
    colours = [sensor.cfa[(first + row) % 2 * 2 + col] for row, col in np.ndindex(2, 2)]
    piles = [find_pile(cycles[:, row, col::2], stated.black) for row, col in np.ndindex(4, 2)]
    short, long = piles[:4], piles[4:]
    tops = [(pile.start - stated.black) / span for pile in long if pile]

    # A bright flat wall piles up too, but then the short rows show nothing brighter.
    line = None
    for limit in [*sorted(top for top in tops if top < 1), 1.0]:
        line = fit_line(bands, limit)
        if limit == 1 or (line and _is_clip(bands, limit, line)):
            break
    if line is None:
        raise too_little
    if line.plain_ratio < MIN_RATIO:
        raise WrongKindError(
            f"the frame has a single exposure (its row pairs differ {line.plain_ratio:.2f}×); "
            "turn dual exposure on in the camera, or use an ordinary raw converter"
        )
    lowest = stated.black + limit * span - 1e-3 * span
    long = [pile if pile and pile.start >= lowest else None for pile in long]
    shift, offset, ratio = _blacks(line)
    sensor = replace(
        sensor,
        ratio=round(min(max(ratio, MIN_RATIO), MAX_RATIO), 3),
        black=max(0, _rounded(stated.black + shift * span, span)),
    )
    # What black can't take, the offset does, so that the row sets still agree.
    rest = min(0, stated.black + shift * span)
    sensor = replace(sensor, offset=_rounded(offset * span - rest * (ratio - 1), span))
    sensor = _with_whites(sensor, short, long, colours, cycles[:, :2])
    return Exposure(sensor, shift * span, any(long), line.ratio_doubt, line.roughness)


def _rounded(level: float, span: float) -> float:
    return round(level, 2 if span > 2 else 7)


def _refuse_quad_bayer(rows: np.ndarray) -> None:
    """There, every other pair of neighbours has one colour."""
    steps = np.abs(np.diff(rows, axis=2))
    inner, outer = sorted((steps[..., ::2].mean(), steps[..., 1::2].mean()))
    if steps.size > 2000 and outer > 1.5 * inner:
        raise WrongKindError(
            "the frame is from a quad-Bayer sensor, with 2×2 pixels under each filter; "
            "the models need a plain Bayer mosaic with two rows of each exposure"
        )


def _phase(bands: np.ndarray) -> int:
    """A row is long if it is brighter than the rows two above and below."""
    mean = bands.mean(axis=(0, 2), dtype=np.float64)
    lead = mean[2:6] - (mean[:4] + mean[4:]) / 2
    return _PHASES[lead[0] > lead[2], lead[1] > lead[3]]


def _is_clip(bands: np.ndarray, limit: float, line: Line) -> bool:
    is_piled = (bands[:, 2:4] >= limit - 1e-6) & (bands[:, 2:4] < limit * 1.02)
    beside = (bands[:, :2] + bands[:, 4:6])[is_piled] / 2
    return len(beside) > 0 and np.quantile(beside, 0.6) * line.ratio + line.gap > 1.04 * limit


def _blacks(line: Line) -> tuple[float, float, float]:
    """How far the short rows' black is off, the long rows' offset from that, and the ratio.

    A gap comes from a black that is off on all rows, or on the long ones. Either mends the stripes.
    """
    if abs(line.gap) < max(LEAST_GAP, line.doubt) or line.ratio < MIN_RATIO:
        return 0, 0, line.plain_ratio
    shared = -line.gap / (line.ratio - 1)
    higher, lower = max(shared, line.gap), min(shared, line.gap)
    if abs(line.gap) > MOST_OFFSET:
        black = shared
    elif line.floor < higher - LEAST_GAP:  # no pixel is darker than black
        black = lower
    else:
        black = higher if line.floor - higher < higher - lower else line.gap
    return (shared, 0, line.ratio) if black == shared else (0, line.gap, line.ratio)


def _with_whites(
    sensor: Sensor,
    short: list[Pile | None],
    long: list[Pile | None],
    colours: list[str],
    short_rows: np.ndarray,
) -> Sensor:
    """`short` and `long` have a pile, or none, for each place of the 2×2."""
    clips = [pile.start for pile in long if pile]
    if not clips:
        return sensor
    least = sensor.black + 0.9 * (min(clips) - sensor.black)
    full = {
        colour: pile.start
        for colour, pile in zip(colours, short, strict=True)
        if pile and pile.start >= least
    }
    # Most sensors clip both row sets alike, unless the short rows are seen to go on.
    margin = 0.02 * (max(clips) - sensor.black)
    seen = np.minimum(short_rows[..., 2:], short_rows[..., :-2]).max()
    if seen <= max(clips) + margin:
        white = max(clips)
    else:
        white = max(full.values()) if full and seen <= max(full.values()) + margin else sensor.white
    white = min(white, sensor.white)
    near = white - 0.002 * (white - sensor.black)
    levels = tuple(min(full.get(colour, white), white) for colour in "RGB")
    long_white = min(*clips, sensor.white)
    return replace(
        sensor,
        white=white,
        long_white=long_white if not near <= long_white <= white else None,
        full=levels if min(levels) < near else None,
    )
