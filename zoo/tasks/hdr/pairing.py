"""The straight line between what the short rows and the long rows read of the same light."""

from dataclasses import dataclass

import numpy as np

RUN = 4  # same-colour pixels averaged along a row
MIN_SAMPLES, GAP_SAMPLES = 8, 300
CLIPPED = 0.94  # of the way from black to where the long rows clip
DARKEST = 0.002
ROUNDS = 6
TEXTURE = 0.05


@dataclass(frozen=True)
class Line:
    """`long = ratio · short + gap`, with both over the stated black, as shares of the range."""

    ratio: float
    gap: float
    doubt: float  # a smaller gap may be the scene's own
    plain_ratio: float  # the best with no gap
    ratio_doubt: float  # as a share of it
    floor: float  # the darkest that the long rows read
    roughness: float  # of the short rows over that of the long ones


def fit_line(bands: np.ndarray, limit: float) -> Line | None:
    """`bands` is `N×10×W`: rows that start with two short ones. Long rows clip at `limit`.

    None if too little is well exposed.
    """
    count, _, width = bands.shape
    runs = bands[..., : width // (2 * RUN) * 2 * RUN].reshape(count, 5, 2, -1, RUN, 2)
    # Five pairs of rows, S L S L S, each a column of samples.
    pixels = np.ascontiguousarray(runs.transpose(1, 4, 0, 2, 3, 5)).reshape(5, RUN, -1)
    pixels = pixels[..., pixels[1::2].max((0, 1)) < CLIPPED * limit]
    if pixels.shape[2] < MIN_SAMPLES:
        return None
    rows = pixels.mean(1)
    # Both have the same centre and spread, so that slopes and bends of the scene cancel.
    long, short = (rows[1] + rows[3]) / 2, (rows[0] + 6 * rows[2] + rows[4]) / 8
    short_peak = pixels[::2].max((0, 1))
    ratio = float(long.sum() / short.sum()) if short.sum() > 0 else 0
    if np.quantile(long, 0.9) < DARKEST:
        return None

    # Noise that is cut off at the lowest value would lift the dark short rows.
    lows = pixels[::2] <= pixels[::2].min()
    is_cut = lows.any((0, 1)) if lows.mean() > 0.002 else np.zeros(len(long), bool)
    darkest = np.quantile(long[is_cut], 0.95) if is_cut.any() else -np.inf
    uncut = long >= min(darkest, np.quantile(long, 0.7))
    # Unevenness counts in both row sets, or what only one of them sees would bias the line.
    texture = np.square(rows[1] - rows[3]) + np.square(np.diff(pixels[1::2], axis=1)).mean((0, 1))
    steps = np.square(np.diff(pixels[::2], axis=1)).mean((0, 1))
    flattest = texture <= np.quantile(texture, 0.2)
    noise = float(np.median(steps[flattest])) / 20 + 1e-12

    uneven = np.square(rows[0] - rows[4]) + steps

    slope, start = 1 / max(ratio, 1.0), 0.0  # short = slope · long + start
    for number in range(ROUNDS):
        error = short - slope * long - start
        variance = noise + uneven + slope**2 * (texture + np.square(0.01 * long))
        # What would have clipped in a long row must not count in a short one.
        is_fair = short_peak - start < slope * CLIPPED * limit + 8 * noise**0.5
        usable = uncut & is_fair if number > 1 and (uncut & is_fair).sum() >= MIN_SAMPLES else uncut
        misfit = np.square(error) / variance
        scale = float(np.median(misfit[usable])) + 1e-9
        weight = usable / variance / (1 + misfit / (6 * scale)) ** 2
        weight = weight.astype(np.float64) / weight.sum()
        x, y = weight @ long, weight @ short
        spread = weight @ np.square(long - x)
        plain = weight @ (long * short) / (weight @ np.square(long))
        is_varied = spread > (0.1 * x) ** 2
        slope = weight @ ((long - x) * (short - y)) / spread if is_varied else plain
        start = y - slope * x if is_varied else 0.0
        if slope <= 0:
            return None
    pull = weight * (1 - x * (long - x) / (spread + 1e-30))
    start_error = np.sqrt(np.square(pull * (short - slope * long - start)).sum())
    bends = np.square(np.diff(pixels, 2, axis=1)).mean(1)
    short_bends, long_bends = bends[::2].mean(0), bends[1::2].mean(0)
    smooth = uncut & (long_bends > 0)
    return Line(
        ratio=float(1 / slope),
        gap=float(-start / slope),
        doubt=float(4 * start_error / slope + TEXTURE * abs(np.quantile(long[uncut], 0.05)))
        if uncut.sum() >= GAP_SAMPLES
        else np.inf,
        plain_ratio=float(1 / plain) if plain > 0 else float(1 / slope),
        ratio_doubt=float(4 * np.sqrt(np.square(weight * (short - plain * long)).sum()) / abs(y)),
        floor=float(np.quantile(long, 0.002)),
        roughness=float(np.median(short_bends[smooth] / long_bends[smooth])) ** 0.5
        if smooth.any()
        else 0,
    )
