"""Choosing a file's reader or writer, and turning what was read upright."""

import importlib
from dataclasses import replace
from pathlib import Path
from types import ModuleType

import numpy as np

from ...errors import InputError, OutputError, first_line
from ...files import MARK, guard, write_bytes
from ..pixels import upright
from ..reading import decoding, unsupported
from . import exif, photoshop, pillow, xmp
from .capacity import CAPACITY, fitted
from .photo import ATTACHED, Photo

PHOTO_FORMATS = {
    ".jpg": "JPEG", ".jpeg": "JPEG", ".png": "PNG", ".tif": "TIFF", ".tiff": "TIFF",
    ".webp": "WEBP", ".avif": "AVIF", ".heic": "HEIF", ".heif": "HEIF", ".bmp": "BMP",
}  # fmt: skip
PHOTO_SUFFIXES = frozenset(PHOTO_FORMATS)
RAW_SUFFIXES = frozenset({
    ".dng", ".arw", ".cr2", ".cr3", ".nef", ".nrw", ".orf", ".pef", ".raf", ".rw2", ".srw", ".3fr",
    ".iiq", ".erf", ".mef", ".mos",
})  # fmt: skip
_MODULES = {"PNG": "png", "TIFF": "tiff", "HEIF": "heif", "AVIF": "heif"}
_READ_ONLY = ("GIF", "PPM", "JPEG2000", "QOI")


def _module(kind: str) -> ModuleType:
    """It has `encode`, and `read`, which also gives the orientation unless EXIF decides it."""
    return importlib.import_module(f".{_MODULES.get(kind, 'pillow')}", __package__)


def read_rgb(path: Path) -> np.ndarray:
    return read_photo(path).rgb


def read_photo(path: Path) -> Photo:
    """The upright picture, with metadata that is true of it."""
    with decoding(path, "a photo"):
        if path.suffix.lower() in RAW_SUFFIXES:
            from ..raw import develop

            return develop(path)
        kind = pillow.identify(path)
        if kind is None:
            raise InputError(
                f"{path} is not a photo in any of these formats: {', '.join(CAPACITY)}"
            )
        if kind not in (*CAPACITY, *_READ_ONLY):
            raise unsupported(path, f"is in the format {kind}")
        photo, orientation = _module(kind).read(path, kind)
    return _upright(photo, orientation)


def _upright(photo: Photo, orientation: int | None) -> Photo:
    block, stated, dpi = photo.exif.removeprefix(exif.PREFIX), 0, photo.dpi
    try:
        if block:
            reader = exif.Reader(block)
            stated, dpi = int(reader.number(reader.main, 274)), dpi or reader.dpi()
    except ValueError:
        photo, block = photo.losing("its EXIF is damaged, and is not kept"), b""
    try:
        packet = xmp.without_announcements(photo.xmp)
    except ValueError:
        photo, packet = photo.losing("its XMP is damaged, and is not kept", xmp=b""), b""
    if packet != photo.xmp and ATTACHED not in photo.losses:
        photo = photo.losing(ATTACHED)

    stated = stated or xmp.orientation(packet)
    turn = orientation or stated
    transposed = 5 <= max(turn, stated) <= 8
    colour, alpha, bands = (
        None if part is None else np.ascontiguousarray(upright(part, turn))
        for part in (photo.colour, photo.alpha, photo.bands)
    )
    assert colour is not None
    if 2 <= stated <= 8 and any(number in photoshop.PATHS for number in photo.photoshop):
        kept = {n: data for n, data in photo.photoshop.items() if n not in photoshop.PATHS}
        photo = photo.losing(
            "Photoshop's paths don't follow the turn, and are dropped", photoshop=kept
        )
    height, width = colour.shape[:2]
    return replace(
        photo,
        colour=colour,
        alpha=alpha,
        bands=bands,
        exif=block and exif.for_result(block, height, width, transposed),
        xmp=xmp.for_result(packet, height, width, transposed),
        dpi=None
        if not dpi or not 0 < min(dpi) <= max(dpi) < 65_536
        else dpi[::-1]
        if transposed
        else dpi,
    )


def check_fits(path: Path, photo: Photo) -> str:
    """The format of `path`'s suffix, if it can hold a picture of that size."""
    kind = PHOTO_FORMATS.get(path.suffix.lower())
    if kind is None:
        raise InputError(f"{path.suffix} is no photo format; use one of {', '.join(PHOTO_FORMATS)}")
    height, width = photo.colour.shape[:2]
    if max(height, width) > CAPACITY[kind].side:
        raise OutputError(
            f"{kind} holds at most {CAPACITY[kind].side:,} pixels a side, not {width}×{height}; use .png or .tif"
        )
    return kind


def write_photo(path: Path, photo: Photo) -> list[str]:
    """Write in the format of `path`'s suffix, and return all that was lost since the reading."""
    kind = check_fits(path, photo)
    photo = fitted(photo, kind)
    try:
        data = _module(kind).encode(photo, kind)
    except (OSError, ValueError, RuntimeError) as error:
        raise OutputError(
            f"{path} can't be encoded as {kind} ({first_line(error)}); use .png or .tif"
        ) from error
    write_bytes(path, data)
    return list(photo.losses)


def write_picture(path: Path, photo: Photo, overwrite: bool) -> None:
    """Write a JPEG or PNG that only illustrates. It replaces an earlier one, but no other file."""
    guard([path], overwrite)
    write_photo(path, replace(photo, text={"Comment": MARK}))
