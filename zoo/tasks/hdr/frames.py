"""Reading mosaics: camera raws, and bare ones in PNG, TIFF, PGM or .npy."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ...errors import InputError, require
from ...media.photos import RAW_SUFFIXES, pillow, tiff
from ...media.pixels import check_size, strips, upright
from ...media.reading import decoding
from .sensor import BAYER_ORDERS, read_sensor_file

BARE_SUFFIXES = frozenset({".png", ".tif", ".tiff", ".pgm", ".npy"})
FRAME_SUFFIXES = BARE_SUFFIXES | RAW_SUFFIXES
_SRGB_TO_XYZ = np.array(
    [[0.412456, 0.357576, 0.180438], [0.212673, 0.715152, 0.072175], [0.019334, 0.119192, 0.950304]]
)
_EXIF_ORIENTATION = dict(enumerate((1, 2, 4, 3, 5, 8, 6, 7)))  # by LibRaw's flip


@dataclass(frozen=True)
class Frame:
    path: Path
    mosaic: np.ndarray
    stated: dict[str, Any] = field(default_factory=dict)  # `Sensor` fields that came with it
    bare: bool = True
    balance: np.ndarray | None = None  # gains, the least of them 1
    matrix: np.ndarray | None = None  # balanced camera RGB → linear sRGB
    orientation: int = 1

    def develop(self, radiance: np.ndarray) -> np.ndarray:
        """Apply the camera's white balance and colour matrix in place, and turn the result upright."""
        for rows in strips(*radiance.shape[:2]):
            if self.balance is not None:
                # Past the first channel to clip the colour is unknown; left alone, it turns pink.
                radiance[rows] = np.minimum(radiance[rows] * self.balance, 1)
            if self.matrix is not None:
                radiance[rows] = cv2.transform(radiance[rows], self.matrix).clip(0)
        return upright(radiance, self.orientation)


def read_frame(path: Path) -> Frame:
    with decoding(path, "a raw frame"):
        if path.suffix.lower() in RAW_SUFFIXES:
            return _read_raw(path)
        mosaic, stated = _read_bare(path)
    if mosaic.ndim == 3 and mosaic.shape[2] == 1:
        mosaic = mosaic[..., 0]
    if mosaic.ndim != 2:
        raise _colour_picture(path)
    return Frame(path, mosaic, stated | read_sensor_file(path.parent))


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
    rawpy = require("rawpy")
    with path.open("rb") as file, rawpy.RawPy() as raw:
        try:
            raw.open_buffer(file)
        except rawpy.LibRawFileUnsupportedError as error:
            raise InputError(f"{path} is not a raw file of any camera that LibRaw knows") from error
        check_size((raw.sizes.raw_height, raw.sizes.raw_width), path)
        raw.unpack()
        if raw.raw_type != rawpy.RawType.Flat:
            raise _colour_picture(path)
        top, left = raw.sizes.top_margin, raw.sizes.left_margin
        is_2x2 = raw.raw_pattern is not None and raw.raw_pattern.shape == (2, 2)
        cell = (
            [raw.raw_color(top + row, left + col) for row in (0, 1) for col in (0, 1)]
            if is_2x2
            else []
        )
        cfa = "".join(chr(raw.color_desc[index]) for index in cell)
        if cfa not in BAYER_ORDERS:
            raise InputError(
                f"{path} is not from a Bayer sensor; the models need one of {', '.join(BAYER_ORDERS)}"
            )

        mosaic = raw.raw_image_visible.copy()
        blacks = [raw.black_level_per_channel[index] for index in cell]
        for place, black in enumerate(blacks):  # one black level for all, without losing a value
            plane = mosaic[place // 2 :: 2, place % 2 :: 2]
            lift = max(blacks) - black
            plane[:] = np.where(
                plane >= raw.white_level, plane, np.minimum(plane, 65535 - lift) + lift
            )
        gains = np.array(raw.camera_whitebalance[:3], np.float32)
        return Frame(
            path,
            mosaic,
            {"black": max(blacks), "white": raw.white_level, "cfa": cfa},
            bare=False,
            balance=gains / gains.min() if gains.min() > 0 else None,
            matrix=_colour_matrix(raw),
            orientation=_EXIF_ORIENTATION.get(raw.sizes.flip, 1),
        )


def _colour_matrix(raw: Any) -> np.ndarray | None:
    if raw.color_matrix.any():
        return np.array(raw.color_matrix[:, :3], np.float32)
    if not raw.rgb_xyz_matrix.any():
        return None
    to_camera = raw.rgb_xyz_matrix[:3] @ _SRGB_TO_XYZ
    return np.linalg.inv(to_camera / to_camera.sum(axis=1, keepdims=True)).astype(np.float32)
