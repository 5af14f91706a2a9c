"""Cameras' raw files, through LibRaw: as a mosaic with its facts, or developed into a photo."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from PIL.ExifTags import Base as Tag

from ..errors import InputError, require
from . import raw_tags
from .colour import REC_709, srgb_profile, to_xyz
from .photos import exif
from .photos.exif import Directory
from .photos.photo import Photo
from .pixels import check_size, upright

_EXIF_ORIENTATION = dict(enumerate((1, 2, 4, 3, 5, 8, 6, 7)))  # by LibRaw's flip
WHOLE = (slice(None), slice(None))


@dataclass(frozen=True)
class Camera:
    """What a raw file says about its picture. The defaults are for a bare mosaic."""

    balance: np.ndarray | None = None  # gains, the least of them 1
    daylight: np.ndarray | None = None  # the same, for D65
    matrix: np.ndarray | None = None  # balanced camera RGB → linear sRGB
    orientation: int = 1
    crop: tuple[slice, slice] = WHOLE
    exif: bytes = b""
    colour_tags: Directory = field(default_factory=dict)  # a DNG's own, in `exif`'s byte order

    def framed(self, pixels: np.ndarray) -> np.ndarray:
        return upright(pixels[self.crop], self.orientation)

    def exif_for(self, pixels: np.ndarray) -> bytes:
        if not self.exif:
            return b""
        height, width = pixels.shape[:2]
        return exif.in_srgb(exif.for_result(self.exif, height, width, self.orientation > 4))


@dataclass(frozen=True)
class Raw:
    mosaic: np.ndarray
    cfa: str  # the top-left 2×2; empty if the pattern is larger
    black: float
    white: float
    camera: Camera


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Any, raw_tags.RawTags]]:
    rawpy = require("rawpy")
    with path.open("rb") as file, rawpy.RawPy() as raw:
        try:
            raw.open_buffer(file)
        except rawpy.LibRawFileUnsupportedError as error:
            raise InputError(f"{path} is not a raw file of any camera that LibRaw knows") from error
        check_size((raw.sizes.raw_height, raw.sizes.raw_width), path)
        raw.unpack()
        yield raw, raw_tags.read(path)


def read_raw(path: Path) -> Raw | None:
    """None if it holds three colours at each pixel."""
    with _opened(path) as (raw, tags):
        if raw.raw_type.name != "Flat":
            return None
        top, left = raw.sizes.top_margin, raw.sizes.left_margin
        is_2x2 = raw.raw_pattern is not None and raw.raw_pattern.shape == (2, 2)
        cell = np.array([[raw.raw_color(top + r, left + c) for c in (0, 1)] for r in (0, 1)])
        cfa = "".join(chr(raw.color_desc[index]) for index in cell.flat) if is_2x2 else ""
        mosaic = raw.raw_image_visible.copy()
        # LibRaw's binding shows one level for each colour, and a DNG can have one for each row.
        blacks = tags.blacks(mosaic.shape)
        if blacks is None:
            blacks = np.take(raw.black_level_per_channel, cell)
        black = _level(mosaic, blacks, raw.white_level)
        return Raw(mosaic, cfa, black, raw.white_level, _camera(raw, tags))


def _level(mosaic: np.ndarray, blacks: np.ndarray, white: int) -> float:
    """Lift the pixels to the highest of a repeating pattern of black levels, and return that."""
    lifts = np.rint(blacks.max() - blacks).astype(np.uint16)
    for row in np.flatnonzero(lifts.any(axis=1)):
        lines, lift = mosaic[row :: len(lifts)], np.resize(lifts[row], mosaic.shape[1])
        lines[:] = np.where(lines >= white, lines, np.minimum(lines, 65535 - lift) + lift)
    return float(blacks.max())


def _gains(values: Any) -> np.ndarray | None:
    gains = np.array(values[:3], np.float32)
    return gains / gains.min() if gains.min() > 0 else None


def _camera(raw: Any, tags: raw_tags.RawTags) -> Camera:
    neutral, daylight = tags.neutral(), _gains(raw.daylight_whitebalance)
    balance = _gains(raw.camera_whitebalance if neutral is None else 1 / neutral)
    matrix, sizes = _colour_matrix(raw), raw.sizes
    return Camera(
        daylight if balance is None and matrix is not None else balance,
        daylight,
        matrix,
        _EXIF_ORIENTATION.get(sizes.flip, 1),
        tags.crop(sizes.height, sizes.width) or WHOLE,
        tags.exif or _preview_exif(raw),
        tags.colour(),
    )


def _preview_exif(raw: Any) -> bytes:
    """Fujifilm keeps it there."""
    with suppress(require("rawpy").LibRawError, ValueError):
        head = bytes(memoryview(raw.extract_thumb().data)[:70_000])
        return raw_tags.portable(exif.Reader(head.partition(exif.PREFIX)[2]))
    return b""


def _colour_matrix(raw: Any) -> np.ndarray | None:
    if raw.color_matrix.any():
        return np.array(raw.color_matrix[:, :3], np.float32)
    if not raw.rgb_xyz_matrix.any():
        return None
    to_camera = raw.rgb_xyz_matrix[:3] @ to_xyz(REC_709)
    return np.linalg.inv(to_camera / to_camera.sum(axis=1, keepdims=True)).astype(np.float32)


def develop(path: Path) -> Photo:
    """An upright 16-bit sRGB photo, with the camera's white balance."""
    with _opened(path) as (raw, tags):
        camera = _camera(raw, tags)
        gains = None if camera.balance is None else camera.balance[[0, 1, 2, 1]].tolist()
        # Brightening would take a veil, as the brightest thing in view, for white.
        pixels = raw.postprocess(
            user_wb=gains, use_auto_wb=gains is None, user_flip=0, no_auto_bright=True,
            gamma=(2.4, 12.92), output_bps=16,
        )  # fmt: skip
    pixels = np.ascontiguousarray(camera.framed(pixels))
    colour = pixels if pixels.shape[2] == 3 else pixels[..., 0]
    icc = srgb_profile() if colour.ndim == 3 else None
    return Photo(colour, icc=icc, exif=camera.exif_for(pixels))


def shot_settings(camera: Camera) -> tuple[float, ...]:
    """The shutter time, aperture and ISO, with 0 for what is not known."""
    if not camera.exif:
        return ()
    reader = exif.Reader(camera.exif)
    known = reader.main | reader.child(reader.main, Tag.ExifOffset)
    return tuple(
        reader.number(known, t) for t in (Tag.ExposureTime, Tag.FNumber, Tag.ISOSpeedRatings)
    )
