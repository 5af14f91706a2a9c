"""Settling a frame's levels and exposure from flags, what came with it, and its own pixels."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...errors import InputError
from .clipping import find_pile
from .frames import Frame
from .measure import SAMPLED_PIXELS, Exposure, UnmeasuredError, checked_mosaic, measure
from .sensor import Sensor
from .sensor_file import SENSOR_FILE

AGREEMENT = 0.03  # a measured ratio this close to an expected one confirms it
CONTRADICTION = 0.06
LEAST_WHITE = 200  # below this, a pile is the few levels of a dark frame
MOST_BLACK_ERROR = 0.004  # of the range, where no black was stated
CURVED = 0.02  # a black that seems this far below the stated one is a curve's toe
GAMMA_RATIO = 7.0  # a gamma of 2 leaves less of a ratio of 48


@dataclass(frozen=True)
class Calibration:
    sensor: Sensor
    found: Exposure | None = None  # None: the pixels were not asked, or could not tell
    warning: str | None = None


def calibrate(frame: Frame, flags: Mapping[str, Any] = {}, *, trust: bool = False) -> Sensor:
    return settle(frame, flags, trust=trust).sensor


def settle(
    frame: Frame, flags: Mapping[str, Any], *, trust: bool = False, pixels: int = SAMPLED_PIXELS
) -> Calibration:
    """The pixels correct stated levels. Flags for the ratio and the phase win; a file's are kept where
    the pixels agree or can't tell, or with `trust`. Cameras can be a stop off."""
    try:
        return _settle(frame, dict(flags), trust, pixels)
    except InputError as error:
        raise type(error)(f"{frame.path}: {error}") from error


def _settle(frame: Frame, flags: dict[str, Any], trust: bool, pixels: int) -> Calibration:
    known, timing = frame.stated | flags, {"ratio", "phase"}
    if "white" not in known:
        known["white"] = _white_level(frame.mosaic)
    checked_mosaic(frame.mosaic, known["white"])
    stated = Sensor(**known)
    if trust and timing <= known.keys():
        return Calibration(stated)
    try:
        found = measure(frame.mosaic, replace(stated, offset=0, long_white=None), pixels)
    except InputError as error:
        if timing <= (known if isinstance(error, UnmeasuredError) else flags).keys():
            is_plain = isinstance(error, UnmeasuredError)
            return Calibration(stated, warning=None if is_plain else f"warning: {error}")
        raise
    _check_linear(found, stated, known)
    sensor, error_share = found.sensor, abs(found.ratio / stated.ratio - 1) - found.ratio_doubt
    if "ratio" in flags or ("ratio" in known and error_share <= AGREEMENT):
        sensor = replace(sensor, ratio=stated.ratio)
    if "long_white" in known and not found.is_clipped:
        sensor = replace(sensor, long_white=stated.long_white)
    if "offset" in known and not (sensor.offset or found.black_error):
        sensor = replace(sensor, offset=stated.offset)
    wrong = []
    if "ratio" in flags and error_share > CONTRADICTION:
        wrong.append(f"a ratio of {found.ratio:.3g}, not {stated.ratio:g}")
    if "phase" in flags and found.phase != stated.phase:
        wrong.append(f"phase {found.phase}, not {stated.phase}")
        sensor = replace(sensor, phase=stated.phase)
    warning = (
        f"warning: the pixels show {', and '.join(wrong)}; leave the flag out to avoid stripes"
    )
    if wrong:
        return Calibration(sensor, found, warning)
    stops = math.log2(found.ratio)
    if "ratio" not in known and found.ratio < GAMMA_RATIO and abs(stops - round(stops)) > 0.1:
        doubt = "warning: such a ratio is what a gamma leaves; if the values are not linear, give --response"
        return Calibration(sensor, found, doubt)
    return Calibration(sensor, found)


def _check_linear(found: Exposure, stated: Sensor, known: dict[str, Any]) -> None:
    share = found.black_error / (stated.white - stated.black)
    if "black" not in known and share > MOST_BLACK_ERROR:
        raise InputError(
            f"its rows fit a black level near {found.black_error:.3g}, or a non-linear response; "
            "give --black or --response"
        )
    if found.ratio > GAMMA_RATIO:
        return
    # A pure gamma keeps the rows in proportion. It shows as a root of the stated ratio, or as short
    # rows that are noisier than the long ones. A camera may be whole stops off.
    gamma = math.log(stated.ratio) / math.log(found.ratio) if "ratio" in known else 1
    stops = math.log2(stated.ratio / found.ratio)
    is_root = 1.7 < gamma < 2.7 and abs(stops - round(stops)) > 0.1
    is_toe = share < -CURVED and stated.black + found.black_error < 0
    if is_root or is_toe or found.roughness > 1.05:
        raise InputError(
            "its values are not linear, but have a gamma or a tone curve; "
            "give --response srgb, a gamma such as --response 2.2, or a linear frame"
        )


def _white_level(mosaic: np.ndarray) -> float:
    """The highest value that pixels pile up on."""
    if mosaic.dtype.kind == "f" and mosaic.max() <= 1:
        return 1
    step = 4 * max(1, mosaic.size // (4 * SAMPLED_PIXELS))
    planes = [mosaic[row::step, col::2] for row, col in np.ndindex(4, 2)]
    tops = [pile.start for pile in (find_pile(plane, 0) for plane in planes) if pile]
    if not tops or max(tops) < LEAST_WHITE:
        raise UnmeasuredError(
            f"nothing is clipped, so the white level can't be told; give --white, or set it in {SENSOR_FILE}"
        )
    # Short rows can go on past the long rows' pile without clipping.
    seen = max(float(np.minimum(plane[:, 1:], plane[:, :-1]).max()) for plane in planes)
    return max(tops) if seen < 1.02 * max(tops) else seen
