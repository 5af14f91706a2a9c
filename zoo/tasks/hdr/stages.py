"""What `zoo hdr` does to each raw frame."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import OutputError
from ...media.colour import srgb_profile
from ...media.linear_tiff import write_dng
from ...media.photos import Photo, write_photo, write_picture
from ...media.pixels import resized, shrunk
from ...media.radiance import RADIANCE_SUFFIXES, write_radiance
from ...media.tonemap import to_display
from ...restore.photo_stages import PREVIEW_SIDE, comparison_path
from ...restore.plan import Item
from .frames import Frame, read_frame
from .look import Look, choose_look, long_rows_alone
from .response import linearised
from .restorer import HdrRestorer
from .sensor import Sensor
from .sequences import Sequences
from .stuck import mended

OUTPUT_SUFFIXES = RADIANCE_SUFFIXES | {".dng", ".png", ".jpg", ".jpeg"}


@dataclass(frozen=True)
class Wishes:
    flags: dict[str, Any]  # the `Sensor` fields that the user gave
    response: np.ndarray | None = None
    balance: str | np.ndarray | None = None
    stops: float = 0.0
    compare: bool = False
    overwrite: bool = False


@dataclass(frozen=True)
class Shot:
    frame: Frame
    sensor: Sensor
    look: Look
    shown: Look  # for a display, whatever the output is
    notes: list[str]
    radiance: np.ndarray | None = None


class FrameStages:
    def __init__(self, restorer: HdrRestorer, wishes: Wishes) -> None:
        self.restorer, self.wishes = restorer, wishes
        self.flags = wishes.flags
        if wishes.response is not None:
            self.flags = wishes.flags | {"black": 0, "white": 1}
        self.sequences = Sequences(self._linear, self.flags)

    def _linear(self, path: Path) -> Frame:
        frame = read_frame(path)
        if self.wishes.response is None:
            return frame
        return linearised(frame, self.wishes.response, frame.stated | self.wishes.flags)

    def read(self, item: Item) -> Shot:
        frame, wishes = self._linear(item.source), self.wishes
        calibration, light = self.sequences.settle(frame)
        frame = replace(frame, mosaic=mended(frame.mosaic, calibration.sensor))
        notes = [str(calibration.sensor), *filter(None, [calibration.warning])]
        if frame.mosaic.dtype == np.uint8:
            notes.append("8-bit frames are taken as linear; give --response if they are not")
        linear, shown = (
            choose_look(frame.camera, light, wishes.balance, wishes.stops, is_shown)
            for is_shown in (False, True)
        )
        look = linear if item.target.suffix.lower() in RADIANCE_SUFFIXES else shown
        if (
            look.camera.balance is not None
            and frame.camera.balance is None
            and wishes.balance is None
        ):
            notes.append("it states no white balance, so one is estimated; see --white-balance")
        return Shot(frame, calibration.sensor, look, shown, notes)

    def result_bytes(self, content: Shot) -> int:
        return content.frame.mosaic.size * 12

    def restore(self, item: Item, content: Shot) -> Shot:
        return replace(content, radiance=self.restorer(content.frame.mosaic, sensor=content.sensor))

    def write(self, item: Item, content: Shot) -> list[str]:
        radiance, look, notes = content.radiance, content.look, content.notes
        assert radiance is not None
        camera, suffix = look.camera, item.target.suffix.lower()
        # First, since a rerun takes the main output as proof that the item is done.
        if self.wishes.compare:
            pair = Photo(comparison(content, PREVIEW_SIDE), icc=srgb_profile())
            try:
                write_picture(comparison_path(item.target), pair, self.wishes.overwrite)
            except OutputError as error:
                notes = [*notes, f"no comparison: {error}"]
        if suffix == ".dng":
            write_dng(item.target, camera.framed(radiance), camera, math.log2(look.gain))
        elif suffix in RADIANCE_SUFFIXES:
            radiance = look.develop(radiance)
            if self.wishes.stops:
                radiance *= np.float32(2**self.wishes.stops)
            pixels = camera.framed(radiance)
            write_radiance(item.target, pixels, exif=camera.exif_for(pixels))
        else:
            pixels = display(content)
            photo = Photo(pixels, icc=srgb_profile(), exif=camera.exif_for(pixels))
            notes = [*notes, *write_photo(item.target, photo)]
        return notes


def display(shot: Shot) -> np.ndarray:
    """8-bit sRGB. It uses the shot's radiance up."""
    assert shot.radiance is not None
    picture = to_display(shot.shown.develop(shot.radiance), shot.shown.gain)
    return np.ascontiguousarray(shot.shown.camera.framed(picture))


def comparison(shot: Shot, side: int) -> np.ndarray:
    """The long exposure alone, beside the result."""
    assert shot.radiance is not None
    look = shot.shown
    after = shrunk(np.ascontiguousarray(look.camera.framed(shot.radiance)), side).copy()
    before = look.develop(long_rows_alone(shot.frame, shot.sensor)) / np.float32(
        shot.sensor.unit_ratio
    )
    before = look.camera.framed(resized(before, shot.radiance.shape[:2]))
    before = resized(np.ascontiguousarray(before), after.shape[:2])
    return to_display(np.hstack([before, look.develop(after)]), look.gain)
