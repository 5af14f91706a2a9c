"""Writing photos with as much of their depth, alpha and metadata as the format holds."""

import io
import zlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import ExifTags, Image

from ..errors import InputError, OutputError, first_line, require
from ..files import write_bytes
from .photos import PHOTO_FORMATS, Photo, register_heif, swap_red_and_blue
from .pixels import convert, from_unit, strips, to_unit

QUALITY = 95
JPEG_SEGMENT = 65_000


@dataclass(frozen=True)
class Capacity:
    bits: int = 8
    alpha: bool = True
    metadata: bool = True
    grey: bool = True


_CAPACITY = {
    "JPEG": Capacity(alpha=False),
    "PNG": Capacity(16),
    "TIFF": Capacity(16),
    "WEBP": Capacity(grey=False),
    "AVIF": Capacity(12),
    "HEIF": Capacity(10),
    "BMP": Capacity(alpha=False, metadata=False),
}


def write_photo(path: Path, photo: Photo) -> list[str]:
    """Write in the format of `path`'s suffix, and return what that format could not hold."""
    kind = PHOTO_FORMATS.get(path.suffix.lower())
    if kind is None:
        raise InputError(f"{path.suffix} is no photo format; use one of {', '.join(PHOTO_FORMATS)}")
    photo, losses = _fitted(photo, kind)
    pixels = photo.colour if photo.alpha is None else np.dstack([photo.colour, photo.alpha])
    try:
        if kind == "TIFF":
            data = _tiff(pixels, photo)
        elif pixels.dtype == np.uint16:
            data = _deep_heif(pixels, photo) if kind == "HEIF" else _deep(pixels, photo, kind)
        else:
            data = _ordinary(pixels, photo, kind)
    except (OSError, ValueError, RuntimeError, cv2.error) as error:
        raise OutputError(
            f"{path} can't be encoded as {kind} ({first_line(error)}); use .png or .tif"
        ) from error
    write_bytes(path, data)
    return losses


def _fitted(photo: Photo, kind: str) -> tuple[Photo, list[str]]:
    capacity, losses = _CAPACITY[kind], []
    if photo.alpha is not None and not capacity.alpha:
        losses.append(f"{kind} has no transparency, so the picture is laid on white")
        photo = replace(photo, colour=_on_white(photo.colour, photo.alpha), alpha=None)
    deep = photo.colour.dtype == np.uint16
    if deep and capacity.bits < 16:
        losses.append(f"{kind} holds {capacity.bits} bits a channel, not 16")
    if deep and capacity.bits == 8:
        alpha = None if photo.alpha is None else convert(photo.alpha, np.uint8)
        photo = replace(photo, colour=convert(photo.colour, np.uint8), alpha=alpha)
    grey_with_deep_alpha = deep and photo.alpha is not None
    if photo.colour.ndim == 2 and (not capacity.grey or grey_with_deep_alpha):
        losses += [f"this {kind} file is RGB, so the grey colour profile is dropped"] * bool(
            photo.icc
        )
        photo = replace(photo, colour=photo.rgb, icc=None)
    if not capacity.metadata and (photo.icc or photo.exif or photo.xmp):
        losses.append(f"{kind} has no colour profile or EXIF")
    if kind == "JPEG" and len(photo.xmp or b"") > JPEG_SEGMENT:
        losses.append("the XMP data are too long for JPEG")
        photo = replace(photo, xmp=None)
    return photo, losses


def _on_white(colour: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    result = np.empty_like(colour)
    for rows in strips(*alpha.shape):
        opacity = to_unit(alpha[rows, :, None] if colour.ndim == 3 else alpha[rows])
        result[rows] = from_unit(1 - (1 - to_unit(colour[rows])) * opacity, colour.dtype)
    return result


def _extras(photo: Photo) -> dict[str, bytes]:
    found = {
        "icc_profile": photo.icc,
        "exif": photo.exif and photo.exif.tobytes(),
        "xmp": photo.xmp,
    }
    return {key: value for key, value in found.items() if value}


def _ordinary(pixels: np.ndarray, photo: Photo, kind: str) -> bytes:
    settings: dict[str, Any] = {"quality": QUALITY, **_extras(photo)}
    if kind == "HEIF":
        register_heif()
    elif kind == "PNG":
        from PIL.PngImagePlugin import PngInfo

        settings |= {
            "compress_level": 1,
            "pnginfo": PngInfo(),
        }  # 4× the speed for a tenth more bytes
        if photo.xmp:
            settings["pnginfo"].add_itxt("XML:com.adobe.xmp", photo.xmp)
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, kind, **settings)
    return file.getvalue()


def _deep(pixels: np.ndarray, photo: Photo, kind: str) -> bytes:
    settings = []
    if kind == "AVIF":
        pixels, settings = (
            pixels >> 4,
            [cv2.IMWRITE_AVIF_DEPTH, 12, cv2.IMWRITE_AVIF_QUALITY, QUALITY],
        )
    codes = {
        "icc_profile": cv2.IMAGE_METADATA_ICCP,
        "exif": cv2.IMAGE_METADATA_EXIF,
        "xmp": cv2.IMAGE_METADATA_XMP,
    }
    extras = _extras(photo)
    blocks = [np.frombuffer(value.removeprefix(b"Exif\0\0"), np.uint8) for value in extras.values()]
    done, data = cv2.imencodeWithMetadata(
        f".{kind.lower()}",
        swap_red_and_blue(pixels),
        [codes[key] for key in extras],
        blocks,
        settings,
    )
    if not done:
        raise ValueError("the encoder refused it")
    return data.tobytes()


def _deep_heif(pixels: np.ndarray, photo: Photo) -> bytes:
    mode = {1: "I;16", 3: "RGB;16", 4: "RGBA;16"}[np.atleast_3d(pixels).shape[2]]
    picture = require("pillow_heif").from_bytes(mode, pixels.shape[1::-1], pixels.tobytes())
    picture.info.update(_extras(photo))
    file = io.BytesIO()
    picture.save(file, quality=QUALITY)
    return file.getvalue()


def _tiff(pixels: np.ndarray, photo: Photo) -> bytes:
    """EXIF is a TIFF header already, and only needs the pixels described.

    Pillow's TIFF writer has no 16-bit colour, and the other writers have no EXIF.
    """
    height, width, channels = np.atleast_3d(pixels).shape
    data = zlib.compress(np.ascontiguousarray(pixels, pixels.dtype.newbyteorder("<")).data, 1)
    tags, name = Image.Exif(), ExifTags.Base
    tags.load(_extras(photo).get("exif", b""))
    tags.endian = "<"
    tags.update({
        name.ImageWidth: width, name.ImageLength: height, name.SamplesPerPixel: channels,
        name.BitsPerSample: (8 * pixels.itemsize,) * channels, name.Compression: 8,
        name.PhotometricInterpretation: 2 if channels > 2 else 1,
        name.RowsPerStrip: height, name.StripByteCounts: len(data),
        name.StripOffsets: 0,  # Pillow adds the header's length
    })  # fmt: skip
    optional = {
        name.ExtraSamples: 2 * (channels % 2 == 0),
        name.InterColorProfile: photo.icc,
        name.XMLPacket: photo.xmp,
    }
    tags.update({tag: value for tag, value in optional.items() if value})
    return tags.tobytes().removeprefix(b"Exif\0\0") + data
