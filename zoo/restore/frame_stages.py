"""What `zoo hdr` does to each raw frame."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ..media.calibration import calibrate
from ..media.frames import Frame, read_frame
from ..media.radiance import write_radiance
from ..media.response import linearised
from ..media.sensor import Sensor
from .hdr import HdrRestorer
from .plan import Item


@dataclass
class FrameStages:
    restorer: HdrRestorer
    flags: dict[str, Any]  # `Sensor` fields that the user gave
    response: np.ndarray | None = None
    # Frames of one size in one folder are a sequence, and share what was measured.
    sequences: dict[tuple[Path, tuple[int, ...]], Sensor] = field(default_factory=dict)

    def read(self, item: Item) -> tuple[Frame, Sensor, list[str]]:
        frame, flags, notes = read_frame(item.source), self.flags, []
        if self.response is not None:
            cfa = Sensor.from_partial(frame.stated | flags).cfa
            frame, flags = linearised(frame, self.response, cfa), flags | {"black": 0, "white": 1}
        elif frame.mosaic.dtype == np.uint8:
            notes.append("8-bit frames are taken as linear; give --response if they are not")
        key = item.source.parent, frame.mosaic.shape
        sensor = self.sequences[key] = calibrate(frame, flags, previous=self.sequences.get(key))
        notes.append(
            f"ratio {sensor.ratio:g}, phase {sensor.phase}, {sensor.cfa}, black {sensor.black:g}, white {sensor.white:g}"
        )
        return frame, sensor, notes

    def result_bytes(self, content: tuple[Frame, Sensor, list[str]]) -> int:
        return content[0].mosaic.size * 12

    def restore(
        self, item: Item, content: tuple[Frame, Sensor, list[str]]
    ) -> tuple[np.ndarray, list[str]]:
        frame, sensor, notes = content
        return frame.develop(self.restorer(frame.mosaic, **asdict(sensor))), notes

    def write(self, item: Item, content: tuple[np.ndarray, list[str]]) -> list[str]:
        write_radiance(item.target, content[0])
        return content[1]
