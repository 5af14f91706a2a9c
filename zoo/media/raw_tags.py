"""What LibRaw's binding does not show of a raw file: its EXIF, and some of a DNG's tags."""

import mmap
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from PIL.ExifTags import IFD
from PIL.ExifTags import Base as Tag

from .photos import exif
from .photos.exif import Directory

HEAD = 2**22  # of a file that is not quite a TIFF, whose directories lie at its start
# The main directory's tags that are about the shot, not about how it is stored.
_PORTABLE = {
    Tag.ImageDescription, Tag.Make, Tag.Model, Tag.DateTime, Tag.Artist, Tag.Copyright, Tag.Rating,
    Tag.ExposureTime, Tag.FNumber, Tag.ISOSpeedRatings, Tag.DateTimeOriginal, Tag.FocalLength,
    Tag.CameraSerialNumber, Tag.LensInfo, IFD.Exif, IFD.GPSInfo,
}  # fmt: skip
_COLOUR = (
    Tag.UniqueCameraModel, Tag.ColorMatrix1, Tag.ColorMatrix2, Tag.CameraCalibration1,
    Tag.CameraCalibration2, Tag.AnalogBalance, Tag.CalibrationIlluminant1, Tag.CalibrationIlluminant2,
    Tag.ForwardMatrix1, Tag.ForwardMatrix2,
)  # fmt: skip
_CFA = 32803
# The colour temperatures of EXIF's light sources. Any other counts as 5000 K.
_KELVIN = {1: 5500, 2: 4150, 3: 2850, 4: 5500, 17: 2850, 20: 5500, 21: 6500, 22: 7500, 24: 3200}


@dataclass(frozen=True)
class RawTags:
    exif: bytes = b""
    main: Directory = field(default_factory=dict)
    mosaic: Directory = field(default_factory=dict)  # a DNG's directory for it
    order: str = "<"

    def _numbers(self, tag: int, *default: float) -> np.ndarray:
        entry = self.mosaic.get(tag) or self.main.get(tag)
        return np.array(exif.numbers(entry, self.order) if entry else default)

    def colour(self) -> Directory:
        is_whole = self._numbers(Tag.ColorMatrix1).size == 9
        return {tag: self.main[tag] for tag in _COLOUR if tag in self.main and is_whole}

    def crop(self, height: int, width: int) -> tuple[slice, slice] | None:
        """A DNG's default crop, if it lies within the frame."""
        left, top = np.resize(self._numbers(Tag.DefaultCropOrigin, 0), 2).round().astype(int)
        across, down = np.resize(self._numbers(Tag.DefaultCropSize, 0), 2).round().astype(int)
        if 0 <= top < top + down <= height and 0 <= left < left + across <= width:
            return slice(top, top + down), slice(left, left + across)
        return None

    def blacks(self, shape: tuple[int, ...]) -> np.ndarray | None:
        """A DNG's black levels, as a pattern that repeats over the frame."""
        if Tag.BlackLevel not in self.mosaic and Tag.BlackLevelDeltaV not in self.mosaic:
            return None
        rows, cols = self._numbers(Tag.BlackLevelRepeatDim, 1, 1).astype(int)
        blacks = np.resize(self._numbers(Tag.BlackLevel, 0), (rows, cols))
        for axis, tag in enumerate((Tag.BlackLevelDeltaV, Tag.BlackLevelDeltaH)):
            if (deltas := self._numbers(tag)).any():
                blacks = blacks.take(range(shape[axis]), axis, mode="wrap")
                blacks = blacks + np.expand_dims(np.resize(deltas, shape[axis]), 1 - axis)
        return blacks

    def neutral(self) -> np.ndarray | None:
        """What the camera reads for white, if a DNG states the light as a chromaticity."""
        light, first = self._numbers(Tag.AsShotWhiteXY), self._numbers(Tag.ColorMatrix1)
        if light.size != 2 or first.size != 9 or light.min() <= 0:
            return None
        x, y = light
        n = (x - 0.3320) / (0.1858 - y)  # McCamy 1992
        kelvin = np.clip(449 * n**3 + 3525 * n**2 + 6823.3 * n + 5520.33, 2000, 12_000)
        # The DNG specification blends its two calibrations by inverse temperature.
        sources = (Tag.CalibrationIlluminant1, Tag.CalibrationIlluminant2)
        one, two = (1 / _KELVIN.get(self._numbers(tag, 0)[0], 5000) for tag in sources)
        second = self._numbers(Tag.ColorMatrix2, *first)
        share = np.clip((1 / kelvin - one) / (two - one), 0, 1) if one != two else 0
        same = np.eye(3).flat
        unit = [
            self._numbers(t, *same[:]) for t in (Tag.CameraCalibration1, Tag.CameraCalibration2)
        ]
        to_camera, own = ((a + (b - a) * share).reshape(3, 3) for a, b in ((first, second), unit))
        return self._numbers(Tag.AnalogBalance, 1, 1, 1) * (own @ to_camera @ [x, y, 1 - x - y])


def portable(reader: exif.Reader) -> bytes:
    """The EXIF block that a picture made from the file can carry."""
    return exif.extract(reader, reader.main.keys() - _PORTABLE)[0]


def read(path: Path) -> RawTags:
    with (
        path.open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
        suppress(ValueError),
    ):
        if data[4:12] == b"ftypcrx ":
            return RawTags(_from_boxes(data[:HEAD]))
        # Olympus and Panasonic differ from TIFF in the version number alone.
        is_near = data[:4] in (b"IIRO", b"IIRS", b"IIU\0")
        reader = exif.Reader(b"II*\0" + data[4:HEAD] if is_near else data)
        offsets = exif.numbers(reader.main[330], reader.order) if 330 in reader.main else []
        folders = [reader.main, *(reader.directory(int(offset))[0] for offset in offsets[:8])]
        mosaics = (
            each
            for each in folders
            if reader.number(each, Tag.PhotometricInterpretation) == _CFA
            and not reader.number(each, Tag.NewSubfileType)
            and Tag.DNGVersion in reader.main
        )
        return RawTags(portable(reader), reader.main, next(mosaics, {}), reader.order)
    return RawTags()


def _from_boxes(head: bytes) -> bytes:
    """Canon's CR3 keeps each directory as a little TIFF, in a box of its own."""
    first = exif.Reader(head.partition(b"CMT1")[2])
    writer = exif.Writer(order=first.order)
    main = {tag: entry for tag, entry in first.main.items() if tag in _PORTABLE - set(IFD)}
    for box, tag in ((b"CMT2", IFD.Exif), (b"CMT4", IFD.GPSInfo)):
        if box in head:
            found = exif.Reader(head.partition(box)[2]).main
            entries = {key: entry for key, entry in found.items() if key != IFD.Interop}
            main[tag] = writer.entry(exif.LONG, writer.add_directory(entries))
    return writer.finish(main)
