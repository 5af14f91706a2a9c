"""Numbered frames share one measurement and one look, so that a clip does not flicker and fades survive.

What a frame gets depends on the folder alone, never on which frames are in the batch.
"""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError
from ...media.raw import shot_settings
from .calibration import CONTRADICTION, Calibration, settle
from .frames import Frame
from .look import Light, light_of
from .measure import MOST_OFFSET, UnmeasuredError
from .sensor import Sensor

SURVEYED = (
    7  # frames spread over the sequence; few enough that one frame is still done in good time
)
SEARCH = 100  # frames to each side of a dark one
CHECKED_PIXELS = 200_000


def _pattern(path: Path) -> str:
    """Frames of a sequence differ in their last number alone."""
    return re.sub(r"\d+(?=\D*$)", "\0", path.stem) + path.suffix


def in_order(paths: Iterable[Path]) -> list[Path]:
    """As people count: 2 comes before 10."""
    return sorted(paths, key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(20), str(path)))


@dataclass(frozen=True)
class Measured:
    kind: object
    calibration: Calibration
    light: Light


class Sequences:
    def __init__(self, read: Callable[[Path], Frame], flags: dict[str, Any]) -> None:
        self.read, self.flags = read, flags
        self.measured: dict[Path, Measured | None] = {}
        self.folders = cache(self._sequences_in)

    def settle(self, frame: Frame) -> tuple[Calibration, Light]:
        """What the sequence's brightest surveyed frame has, unless this one's pixels contradict that."""
        paths, place = self.folders(frame.path.parent).get(frame.path, ([frame.path], 0))
        places = np.unique(np.linspace(0, len(paths) - 1, SURVEYED).round().astype(int))
        surveyed = list(self._like(frame, (paths[i] for i in places)))
        try:
            known = self.measured.get(frame.path)
            own = known.calibration if known else settle(frame, self.flags, pixels=CHECKED_PIXELS)
        except UnmeasuredError:
            nearby = range(max(0, place - SEARCH), min(len(paths), place + SEARCH))
            nearest = (paths[i] for i in sorted(nearby, key=lambda i: abs(i - place)))
            # Two must agree, since one could be another camera's.
            witnesses = [each.calibration for each in islice(self._like(frame, nearest), 2)]
            if len(witnesses) < 2 or not _same_range(witnesses[0].sensor, witnesses[1].sensor):
                raise
            own = witnesses[0]
            surveyed = surveyed or list(
                self._like(frame, paths[max(0, place - SEARCH) :][: 2 * SEARCH])
            )
        alike = [each for each in surveyed if _agree(own, each.calibration)]
        if not alike:
            mine = self._measure(frame)
            return mine.calibration, mine.light
        lead = max(alike, key=lambda each: each.light.level)
        return _with_own_clipping(lead.calibration, own), lead.light

    @staticmethod
    def _sequences_in(folder: Path) -> dict[Path, tuple[list[Path], int]]:
        """Each file's sequence, and its place there."""
        sequences: dict[str, list[Path]] = {}
        for path in in_order(folder / name for name in os.listdir(folder)):
            sequences.setdefault(_pattern(path), []).append(path)
        return {
            path: (paths, place) for paths in sequences.values() for place, path in enumerate(paths)
        }

    def _measure(self, frame: Frame) -> Measured:
        calibration = settle(frame, self.flags)
        return Measured(_kind(frame), calibration, light_of(frame, calibration.sensor))

    def _like(self, frame: Frame, paths: Iterable[Path]) -> Iterator[Measured]:
        """What those frames measure by themselves, if they were shot as `frame` was."""
        for path in paths:
            if path not in self.measured:
                try:
                    self.measured[path] = self._measure(
                        frame if path == frame.path else self.read(path)
                    )
                except InputError:
                    self.measured[path] = None
            if (found := self.measured[path]) and found.kind == _kind(frame):
                yield found


def _kind(frame: Frame) -> object:
    return frame.mosaic.shape, frame.mosaic.dtype, frame.stated, shot_settings(frame.camera)


def _same_range(one: Sensor, other: Sensor) -> bool:
    return abs(one.white / other.white - 1) < 0.01


def _agree(own: Calibration, lead: Calibration) -> bool:
    if own.found is None:
        return True
    mine, its = own.sensor, lead.sensor
    gaps = [x.offset - x.black * (its.ratio - 1) for x in (mine, its)]
    return (
        mine.phase == its.phase
        and abs(mine.ratio / its.ratio - 1) <= CONTRADICTION
        and abs(gaps[0] - gaps[1]) <= MOST_OFFSET * (its.white - its.black)
        and (_same_range(mine, its) or not (own.found.is_clipped and _is_clipped(lead)))
    )


def _is_clipped(calibration: Calibration) -> bool:
    return bool(calibration.found and calibration.found.is_clipped)


def _with_own_clipping(lead: Calibration, own: Calibration) -> Calibration:
    """Where the lead frame never clipped, it sets the scale but can't say where others do."""
    mine, its = own.sensor, lead.sensor
    if (
        _is_clipped(own)
        and not _is_clipped(lead)
        and min(mine.white, *mine.levels(True)[1:]) < its.white
    ):
        its = replace(its, long_white=mine.levels(True)[1], full=(mine.white,) * 3)
    return replace(
        lead, sensor=replace(its, full=mine.full if mine.full and not its.full else its.full)
    )
