"""Settling a frame's levels and exposure from flags, what came with it, and its own pixels."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..errors import InputError
from .frames import Frame
from .measure import SingleExposureError, checked_mosaic, measure_exposure
from .sensor import SENSOR_FILE, Sensor

AGREEMENT = 0.03  # a measured ratio this close to an expected one confirms it
LEAST_WHITE = 200  # below this, a pile is the few levels of a dark frame
MAX_BLACK_EXCESS = 0.004


def calibrate(
    frame: Frame,
    flags: Mapping[str, Any] = {},
    *,
    trust: bool = False,
    previous: Sensor | None = None,
) -> Sensor:
    """Flags win. A stated ratio and phase, or those of the `previous` frame of a sequence, are kept
    where the pixels agree, or with `trust`; cameras can be a stop off."""
    try:
        return _calibrate(frame, dict(flags), trust, previous)
    except InputError as error:
        raise type(error)(f"{frame.path}: {error}") from error


def _calibrate(frame: Frame, flags: dict[str, Any], trust: bool, previous: Sensor | None) -> Sensor:
    known = frame.stated | flags
    if "white" not in flags:
        known["white"] = _white_level(frame, previous)
    checked_mosaic(frame.mosaic, known["white"])
    if previous:
        known = {"ratio": previous.ratio, "phase": previous.phase} | known
    sensor, timing = Sensor(**known), {"ratio", "phase"}
    if timing <= (known if trust else flags).keys():
        return sensor
    try:
        found = measure_exposure(frame.mosaic, sensor.black, sensor.white)
    except InputError as error:
        if isinstance(error, SingleExposureError) or not timing <= known.keys():
            raise
        return sensor
    if "black" not in known and found.black_excess > MAX_BLACK_EXCESS:
        raise InputError(
            f"its rows fit a black level near {found.black_excess * sensor.white:.3g}, or a non-linear "
            "response; give --black or --response"
        )
    if "ratio" not in flags and (
        "ratio" not in known or abs(found.ratio / sensor.ratio - 1) > AGREEMENT
    ):
        sensor = replace(sensor, ratio=round(found.ratio, 3))
    return sensor if "phase" in flags else replace(sensor, phase=found.phase)


def _white_level(frame: Frame, previous: Sensor | None) -> float:
    stated, mosaic = frame.stated.get("white"), frame.mosaic
    if stated and frame.bare:
        return stated
    # Clipped long rows pile up on one value, which can lie below what the camera's file says.
    top = mosaic.max().item()
    piled = int(np.count_nonzero(mosaic == top))
    nearby = int(np.count_nonzero(mosaic >= top * 0.98)) - piled
    clipped = top >= LEAST_WHITE and piled >= max(4, mosaic.size // 5000, nearby // 2)
    if stated:
        return top if clipped and stated / 2 < top < stated else stated
    if mosaic.dtype.kind == "f" and top <= 1:
        return 1
    if clipped:
        return top
    if previous:
        return previous.white
    raise InputError(
        f"nothing is clipped, so the white level can't be told; give --white, or set it in {SENSOR_FILE}"
    )
