"""Reading mosaics: camera raws, headerless dumps, and bare ones in PNG, TIFF, PGM or .npy."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ...errors import InputError, require
from ...media.photos import RAW_SUFFIXES, pillow, tiff
from ...media.pixels import check_size
from ...media.raw import Camera, read_raw
from ...media.reading import decoding
from .dumps import DUMP_SUFFIXES
from .sensor import BAYER_ORDERS
from .sensor_file import SENSOR_FILE, read_dump_layout, read_sensor_file

BARE_SUFFIXES = frozenset({".png", ".tif", ".tiff", ".pgm", ".npy"}) | DUMP_SUFFIXES
FRAME_SUFFIXES = BARE_SUFFIXES | RAW_SUFFIXES


@dataclass(frozen=True)
class Frame:
    path: Path
    mosaic: np.ndarray
    stated: dict[str, Any] = field(default_factory=dict)  # `Sensor` fields that came with it
    camera: Camera = field(default_factory=Camera)


def read_frame(path: Path) -> Frame:
    with decoding(path, "a raw frame"):
        if path.suffix.lower() in RAW_SUFFIXES:
            return _read_raw(path)
        mosaic, stated = (_read_dump if path.suffix.lower() in DUMP_SUFFIXES else _read_bare)(path)
    if mosaic.ndim == 3 and mosaic.shape[2] == 1:
        mosaic = mosaic[..., 0]
    if mosaic.ndim != 2:
        raise _colour_picture(path)
    return Frame(path, mosaic, stated | read_sensor_file(path.parent))


def _read_dump(path: Path) -> tuple[np.ndarray, dict[str, Any]]:
    dump = read_dump_layout(path.parent)
    if dump is None:
        raise InputError(
            f"{path} has no header; give its width, height and packing in a {SENSOR_FILE} beside it"
        )
    # Sixteen bits can hold any depth.
    return dump.read(path), {} if dump.bits == 16 else {"white": 2**dump.bits - 1}


def _colour_picture(path: Path) -> InputError:
    return InputError(
        f"{path} is a colour picture, not a Bayer mosaic; give the sensor's raw frame"
    )


def _read_bare(path: Path) -> tuple[np.ndarray, dict[str, Any]]:
    if path.suffix.lower() == ".npy":
        mapped = np.load(path, mmap_mode="r")
        check_size(mapped.shape, path)
        return np.array(mapped), {}
    kind = pillow.identify(path)
    if kind == "TIFF":
        with require("tifffile").TiffFile(path) as file:
            page = tiff.first_page(file)
            if page.colormap is not None:
                raise _colour_picture(path)
            return tiff.samples(page, path), {}
    if kind not in ("PNG", "PPM", "JPEG", "BMP"):
        raise InputError(
            f"{path} is not a mosaic as PNG, TIFF, PGM or .npy, or a camera's raw file"
        )
    with pillow.opened(path, kind) as image:
        if image.mode == "P" or len(image.getbands()) > 1:
            raise _colour_picture(path)
        if image.format == "JPEG":
            raise InputError(
                f"{path} is a JPEG, whose compression mixes a mosaic's pixels; save it as PNG"
            )
        if image.format != "PPM":
            return np.asarray(image), {}
    # Pillow would stretch the values to 16 bits, which moves the black and white levels.
    data = path.read_bytes()
    mosaic = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    if mosaic is None:
        raise ValueError("pixels are missing")
    largest = int(re.sub(rb"#.*", b"", data[:4096]).split()[3])
    return mosaic, {} if largest in (255, 65535) else {"white": largest}


def _read_raw(path: Path) -> Frame:
    raw = read_raw(path)
    if raw is None:
        raise _colour_picture(path)
    if raw.cfa not in BAYER_ORDERS:
        raise InputError(
            f"{path} is not from a Bayer sensor, but perhaps from a quad-Bayer or X-Trans one; "
            f"the models need one of {', '.join(BAYER_ORDERS)}"
        )
    stated = {"black": raw.black, "white": raw.white, "cfa": raw.cfa}
    return Frame(path, raw.mosaic, stated, raw.camera)
