"""Camera response curves for 8-bit pictures, and the exposure brackets that they come from."""

import csv
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags

from ..errors import InputError
from .frames import Frame
from .photos import PHOTO_SUFFIXES, read_photo, read_rgb
from .reading import decoding
from .tonemap import srgb_to_linear

TIMES_FILE = "exposures.csv"
SAMPLES = 400


def exposure_times(folder: Path) -> dict[Path, float]:
    """Each picture's seconds, shortest first: from the folder's `exposures.csv`, or else from EXIF."""
    if (folder / TIMES_FILE).is_file():
        times = _read_times(folder / TIMES_FILE)
    else:
        photos = [path for path in folder.glob("[!.]*") if path.suffix.lower() in PHOTO_SUFFIXES]
        tags = {path: read_photo(path).exif.get_ifd(ExifTags.IFD.Exif) for path in photos}
        times = {path: float(tag.get(ExifTags.Base.ExposureTime, 0)) for path, tag in tags.items()}
    if len(set(times.values())) < 2 or min(times.values()) <= 0:
        raise InputError(
            f"{folder} is no bracket; it needs two or more exposure times, in EXIF or in {TIMES_FILE}"
        )
    return dict(sorted(times.items(), key=lambda item: item[1]))


def _read_times(path: Path) -> dict[Path, float]:
    with decoding(path, "UTF-8 text"):
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    rows = [
        (number, [cell.strip() for cell in row])
        for number, row in enumerate(csv.reader(lines, skipinitialspace=True), 1)
    ]
    rows = [(number, cells) for number, cells in rows if any(cells)]
    names = [cell.lower() for cell in rows[0][1]] if rows else []
    if not {"file", "seconds"} <= set(names):
        raise InputError(f"{path} must start with the comma-separated header file,seconds")
    times = {}
    for number, cells in rows[1:]:
        row = dict(zip(names, cells, strict=False))
        try:
            file, seconds = path.parent / row["file"], float(Fraction(row["seconds"]))
            if any(cells[len(names) :]) or seconds <= 0 or file in times:
                raise ValueError
        except (KeyError, ValueError, ZeroDivisionError, OverflowError) as error:
            raise InputError(
                f"{path}, line {number}: expected a new file and its seconds, like 0.5 or 1/30"
            ) from error
        times[file] = seconds
    return times


def estimate_response(times: dict[Path, float]) -> np.ndarray:
    """Debevec and Malik 1997. `256×3`: the linear value of each level, from 0 to 1."""
    pictures = [read_rgb(path) for path in times]
    if (
        len({(picture.shape, picture.dtype) for picture in pictures}) > 1
        or pictures[0].dtype != np.uint8
    ):
        raise InputError(
            f"the pictures of {next(iter(times)).parent} must all be 8-bit and of one size"
        )
    # Averaged patches, so that noise and slight misalignment don't bend the curve.
    side = int(SAMPLES**0.5) * 8
    small = [
        cv2.resize(picture, (side, side), interpolation=cv2.INTER_AREA) for picture in pictures
    ]
    calibrator = cv2.createCalibrateDebevec(SAMPLES // 4, 30)
    curve = np.maximum.accumulate(
        calibrator.process(small, np.array(list(times.values()), np.float32))[:, 0]
    )
    return (curve / curve[-1]).astype(np.float32)


def load_response(name: str) -> np.ndarray:
    """`linear`, `srgb`, or a folder with a bracket to estimate the response from."""
    levels = np.repeat(np.linspace(0, 1, 256, dtype=np.float32)[:, None], 3, axis=1)
    if name.lower() in ("linear", "srgb"):
        return levels if name.lower() == "linear" else srgb_to_linear(levels)
    path = Path(name)
    if not path.exists():
        raise InputError(
            f"the response is linear, srgb or a bracket's folder, and {name} does not exist"
        )
    return estimate_response(exposure_times(path if path.is_dir() else path.parent))


def linearised(frame: Frame, response: np.ndarray, cfa: str) -> Frame:
    if frame.mosaic.dtype != np.uint8:
        raise InputError(
            f"{frame.path} is not 8-bit, and a response is for 8-bit frames; leave it out"
        )
    mosaic = np.empty(frame.mosaic.shape, np.float32)
    for place, colour in enumerate(cfa):
        plane = np.s_[place // 2 :: 2, place % 2 :: 2]
        mosaic[plane] = response[:, "RGB".index(colour)][frame.mosaic[plane]]
    return replace(frame, mosaic=mosaic, stated=frame.stated | {"black": 0, "white": 1})
