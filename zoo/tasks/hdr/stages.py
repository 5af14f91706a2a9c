"""What `zoo hdr` does to each raw frame."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from ...media.radiance import write_radiance
from ...restore.plan import Item
from .frames import Frame, read_frame
from .response import linearised
from .restorer import HdrRestorer
from .sensor import Sensor
from .sequences import Sequences


class FrameStages:
    def __init__(
        self, restorer: HdrRestorer, flags: dict[str, Any], response: np.ndarray | None = None
    ) -> None:
        """`flags` has the `Sensor` fields that the user gave."""
        self.restorer, self.response = restorer, response
        self.flags = flags if response is None else flags | {"black": 0, "white": 1}
        self.sequences = Sequences(self._linear, self.flags)

    def _linear(self, path: Path) -> Frame:
        frame = read_frame(path)
        if self.response is None:
            return frame
        return linearised(frame, self.response, Sensor.from_partial(frame.stated | self.flags).cfa)

    def read(self, item: Item) -> tuple[Frame, Sensor, list[str]]:
        frame, notes = self._linear(item.source), []
        if frame.mosaic.dtype == np.uint8:
            notes.append("8-bit frames are taken as linear; give --response if they are not")
        sensor = self.sequences.sensor(frame)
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
