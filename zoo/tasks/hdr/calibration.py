"""Settling a frame's levels and exposure from flags, what came with it, and its own pixels."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ...errors import InputError
from .frames import Frame
from .measure import SingleExposureError, checked_mosaic, measure_exposure
from .sensor import SENSOR_FILE, Sensor

AGREEMENT = 0.03  # a measured ratio this close to an expected one confirms it
LEAST_WHITE = 200  # below this, a pile is the few levels of a dark frame
MAX_BLACK_EXCESS = 0.004


class UnmeasuredError(InputError):
    """The pixels say too little. Other frames of the same camera may say more."""


def calibrate(
    frame: Frame,
    flags: Mapping[str, Any] = {},
    *,
    trust: bool = False,
    neighbour: Sensor | None = None,
) -> Sensor:
    """Flags win. A stated ratio and phase, or a `neighbour`'s in a sequence, are kept where the
    pixels agree or can't tell, or with `trust`; cameras can be a stop off."""
    try:
        return _calibrate(frame, dict(flags), trust, neighbour)
    except InputError as error:
        raise type(error)(f"{frame.path}: {error}") from error


def shared_ratio(sensor: Sensor, other: Sensor) -> Sensor:
    """With the other's ratio, if the two agree."""
    agree = abs(sensor.ratio / other.ratio - 1) <= AGREEMENT and sensor.white == other.white
    return replace(sensor, ratio=other.ratio) if agree else sensor


def _calibrate(
    frame: Frame, flags: dict[str, Any], trust: bool, neighbour: Sensor | None
) -> Sensor:
    known = frame.stated | flags
    if "white" not in flags:
        known["white"] = _white_level(frame, neighbour)
    checked_mosaic(frame.mosaic, known["white"])
    if neighbour:
        known = {"ratio": neighbour.ratio, "phase": neighbour.phase} | known
    sensor, timing = Sensor(**known), {"ratio", "phase"}
    if timing <= (known if trust else flags).keys():
        return sensor
    try:
        found = measure_exposure(frame.mosaic, sensor.black, sensor.white)
    except SingleExposureError:
        raise
    except InputError as error:
        if not timing <= known.keys():
            raise UnmeasuredError(error) from error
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


def _white_level(frame: Frame, neighbour: Sensor | None) -> float:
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
    if neighbour and top <= neighbour.white:
        return neighbour.white
    raise UnmeasuredError(
        f"nothing is clipped, so the white level can't be told; give --white, or set it in {SENSOR_FILE}"
    )
