"""Numbered frames share their measurements, so that a clip does not flicker and a dark frame has some.

What a frame gets depends on the folder alone, never on which frames are in the batch.
"""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

from ...errors import InputError
from .calibration import UnmeasuredError, calibrate, shared_ratio
from .frames import Frame
from .sensor import Sensor

# Few enough that one frame of a large folder is still done in good time.
SEARCH = 100  # frames to each side of a dark one
OPENING = 5  # frames at the start that may set the ratio


def _pattern(path: Path) -> str:
    """Frames of a sequence differ in their last number alone."""
    return re.sub(r"\d+(?=\D*$)", "\0", path.stem) + path.suffix


class Sequences:
    def __init__(self, read: Callable[[Path], Frame], flags: dict[str, Any]) -> None:
        self.read, self.flags = read, flags
        self.measured: dict[Path, tuple[object, Sensor] | None] = {}
        self.folders = cache(self._sequences_in)

    def sensor(self, frame: Frame) -> Sensor:
        paths, place = self.folders(frame.path.parent).get(frame.path, ([], 0))
        try:
            sensor = calibrate(frame, self.flags)
            self.measured[frame.path] = _kind(frame), sensor
        except UnmeasuredError:
            self.measured[frame.path] = None
            nearby = sorted(
                range(max(0, place - SEARCH), min(len(paths), place + SEARCH)),
                key=lambda i: abs(i - place),
            )
            # Two must agree, since one could be another camera's.
            witnesses = list(islice(self._like(frame, (paths[i] for i in nearby)), 2))
            if len(witnesses) < 2 or witnesses[0].white != witnesses[1].white:
                raise
            sensor = calibrate(frame, self.flags, neighbour=witnesses[0])
        if "ratio" in self.flags:
            return sensor
        first = next(self._like(frame, paths[: min(place, OPENING)]), None)
        return shared_ratio(sensor, first) if first else sensor

    @staticmethod
    def _sequences_in(folder: Path) -> dict[Path, tuple[list[Path], int]]:
        """Each file's sequence, and its place there."""
        sequences: dict[str, list[Path]] = {}
        for name in sorted(os.listdir(folder), key=lambda name: (len(name), name)):
            sequences.setdefault(_pattern(folder / name), []).append(folder / name)
        return {
            path: (paths, place) for paths in sequences.values() for place, path in enumerate(paths)
        }

    def _like(self, frame: Frame, paths: Iterable[Path]) -> Iterator[Sensor]:
        """What those frames measure by themselves, if they are of the same size and stated levels."""
        for path in paths:
            if path not in self.measured:
                try:
                    other = self.read(path)
                    self.measured[path] = _kind(other), calibrate(other, self.flags)
                except InputError:
                    self.measured[path] = None
            if (found := self.measured[path]) and found[0] == _kind(frame):
                yield found[1]


def _kind(frame: Frame) -> object:
    return frame.mosaic.shape, frame.mosaic.dtype, frame.stated
