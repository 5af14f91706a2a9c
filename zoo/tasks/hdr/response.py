"""Camera response curves, and the exposure brackets that they come from."""

import csv
import math
import re
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags

from ...errors import InputError
from ...media.photos import PHOTO_SUFFIXES, exif, read_photo, read_rgb
from ...media.reading import decoding
from ...media.tonemap import srgb_to_linear
from .frames import Frame
from .sensor import Sensor

TIMES_FILE = "exposures.csv"
_SUMMARY = re.compile(r"((grand|sub)[ -]?)?totals?\b|sum\b|average\b|mean\b", re.IGNORECASE)
MAX_SAMPLES = 500_000
SMOOTHNESS = 0.03


def exposure_times(folder: Path) -> dict[Path, float]:
    """Each picture's seconds, shortest first: from the folder's `exposures.csv`, or else from EXIF."""
    if (folder / TIMES_FILE).is_file():
        times = _read_times(folder / TIMES_FILE)
    else:
        photos = [path for path in folder.glob("[!.]*") if path.suffix.lower() in PHOTO_SUFFIXES]
        times = {path: _stated_seconds(read_photo(path).exif) for path in photos}
    if len(set(times.values())) < 2 or min(times.values()) <= 0:
        raise InputError(
            f"{folder} is no bracket; it needs two or more exposure times, in EXIF or in {TIMES_FILE}"
        )
    return dict(sorted(times.items(), key=lambda item: item[1]))


def _stated_seconds(block: bytes) -> float:
    if not block:
        return 0
    reader = exif.Reader(block)
    return reader.number(reader.child(reader.main, ExifTags.IFD.Exif), ExifTags.Base.ExposureTime)


def _read_times(path: Path) -> dict[Path, float]:
    with decoding(path, "UTF-8 text"):
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    # Spreadsheets use semicolons where the comma is the decimal mark.
    delimiter = max(
        ",;\t", key=next((line for line in lines if "seconds" in line.lower()), "").count
    )
    rows = [
        (number, [cell.strip() for cell in row])
        for number, row in enumerate(
            csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 1
        )
    ]
    # Spreadsheets also add a title above the header, and totals or notes below the table.
    header = next((n for n, cells in rows if {"file", "seconds"} <= {c.lower() for c in cells}), 0)
    if not header:
        raise InputError(f"{path} must have the header file,seconds")
    names, times = [cell.lower() for cell in rows[header - 1][1]], {}
    for number, cells in rows[header:]:
        row = dict(zip(names, cells, strict=False))
        if not any(Path(cell).suffix.lower() in PHOTO_SUFFIXES for cell in cells):
            if not any(cells) or not row.get("seconds") or _SUMMARY.match(" ".join(cells).strip()):
                continue
            raise InputError(
                f"{path}, line {number}: {row.get('file')!r} is not a photo's file name"
            )
        try:
            file, seconds = (
                path.parent / row["file"],
                float(Fraction(row["seconds"].replace(",", "."))),
            )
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
    stride = max(1, math.isqrt(pictures[0][..., 0].size // MAX_SAMPLES))
    steps = np.diff(np.log(list(times.values())))
    channels = ([picture[::stride, ::stride, c].ravel() for picture in pictures] for c in range(3))
    return np.stack([_fit(levels, steps) for levels in channels], axis=1).astype(np.float32)


def _fit(pictures: list[np.ndarray], steps: np.ndarray) -> np.ndarray:
    """Least squares for `g`, each level's log exposure: `g[long] − g[short] = step` at every pixel.

    OpenCV's own solver samples too few pixels, and straightens `g` where it should plunge toward black.
    """
    level = np.arange(256)
    hat = np.minimum(level, 255 - level).clip(3) - 3.0
    matrix, target = np.zeros((256, 256)), np.zeros(256)
    for (short, long), step in zip(pairwise(pictures), steps, strict=True):
        counts = np.bincount(short.astype(int) * 256 + long, minlength=256**2).reshape(256, 256)
        weight = counts * np.outer(hat, hat)
        matrix += np.diag(weight.sum(0) + weight.sum(1)) - weight - weight.T
        target += step * (weight.sum(0) - weight.sum(1))
    total = np.trace(matrix)
    if not total:
        raise InputError(
            "no pixel is well exposed in two pictures of the bracket; take closer exposures"
        )
    # Smoothness is asked of the local gamma, so a power law costs nothing.
    gamma = np.diff(np.eye(256), axis=0) / np.diff(np.log(level.clip(0.3)))[:, None]
    bend = np.diff(gamma, axis=0)
    matrix = matrix / total + SMOOTHNESS * bend.T @ bend
    g = np.linalg.solve(matrix[:-1, :-1], target[:-1] / total)  # white is fixed at g = 0
    return np.maximum.accumulate(np.exp(np.append(g, 0)).clip(0, 1))


def load_response(name: str) -> np.ndarray:
    """`N×3`, for levels evenly from black to white. `name` is `linear`, `srgb`, a gamma, or a bracket's folder."""
    levels = np.repeat(np.linspace(0, 1, 255 * 257 + 1, dtype=np.float32)[:, None], 3, axis=1)
    if name.lower() in ("linear", "srgb"):
        return levels if name.lower() == "linear" else srgb_to_linear(levels)
    path = Path(name)
    if not path.exists():
        if re.fullmatch(r"[1-3]([.,]\d+)?", name):
            return levels ** np.float32(name.replace(",", "."))
        raise InputError(
            f"the response is linear, srgb, a gamma or a bracket's folder, and {name} does not exist"
        )
    return estimate_response(exposure_times(path if path.is_dir() else path.parent))


def linearised(frame: Frame, response: np.ndarray, stated: dict[str, Any]) -> Frame:
    """The curve spans the `stated` levels, or else all of an 8-bit or 16-bit type."""
    if frame.mosaic.dtype not in (np.uint8, np.uint16):
        raise InputError(f"{frame.path} is not 8-bit or 16-bit, as a response needs; leave it out")
    values = np.arange(np.iinfo(frame.mosaic.dtype).max + 1)
    is_deep = frame.mosaic.dtype == np.uint16
    sensor = Sensor.from_partial({"white": len(values) - 1} | stated)
    black, white = (sensor.black, sensor.white) if is_deep else (0, 255)
    mosaic = np.empty(frame.mosaic.shape, np.float32)
    for place, colour in enumerate(sensor.cfa):
        plane, curve = np.s_[place // 2 :: 2, place % 2 :: 2], response[:, "RGB".index(colour)]
        table = np.interp(values, np.linspace(black, white, len(curve)), curve)
        mosaic[plane] = table.astype(np.float32)[frame.mosaic[plane]]
    return replace(frame, mosaic=mosaic, stated=frame.stated | {"black": 0, "white": 1})
