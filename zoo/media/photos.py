"""Reading photos. Pillow does the work; other decoders step in for colour past 8 bits, which it lacks."""

import io
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import ExifTags, Image

from ..errors import InputError, require
from .pixels import check_size, upright
from .reading import decoding

PHOTO_FORMATS = {
    ".jpg": "JPEG", ".jpeg": "JPEG", ".png": "PNG", ".tif": "TIFF", ".tiff": "TIFF",
    ".webp": "WEBP", ".avif": "AVIF", ".heic": "HEIF", ".heif": "HEIF", ".bmp": "BMP",
}  # fmt: skip
PHOTO_SUFFIXES = frozenset(PHOTO_FORMATS)
_TAG = ExifTags.Base
# How a TIFF file stores its pixels, which must not follow them into another file.
_STORAGE_TAGS = (
    *range(254, 260), 262, 266, 273, 274, 277, 278, 279, 284, 317, 320, *range(322, 326),
    330, 338, 339, 347, 530, 532, 700, 34675, 37724,
)  # fmt: skip

Image.MAX_IMAGE_PIXELS = None  # `check_size` has our own limit
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)


@dataclass(frozen=True)
class Photo:
    """An upright picture and what came with it."""

    colour: np.ndarray  # H×W×3, or H×W for grey; uint8 or uint16
    alpha: np.ndarray | None = None
    icc: bytes | None = None
    exif: Image.Exif = field(default_factory=Image.Exif)
    xmp: bytes | None = None
    losses: tuple[str, ...] = ()  # what reading could not keep

    @property
    def rgb(self) -> np.ndarray:
        return self.colour if self.colour.ndim == 3 else np.dstack([self.colour] * 3)


def register_heif() -> None:
    require("pillow_heif").register_heif_opener()


def read_rgb(path: Path) -> np.ndarray:
    return read_photo(path).rgb


def read_photo(path: Path) -> Photo:
    with decoding(path, "a photo"), path.open("rb") as file:
        header = file.read(4096)
        if header[4:8] == b"ftyp":  # by content: phones put HEIC in files called .jpg
            register_heif()
        with Image.open(file) as image:
            check_size((image.height, image.width), path)
            if image.mode == "F" or (image.format == "TIFF" and _TAG.DNGVersion in image.getexif()):
                raise InputError(
                    f"{path} holds raw or floating-point values; develop it into a photo first"
                )
            exif = Image.Exif()
            exif.load(_metadata(image))
            # Both TIFF decoders, and libheif, turn the pixels themselves.
            orientation = (
                1 if image.format in ("TIFF", "HEIF") else image.getexif().get(_TAG.Orientation, 1)
            )
            icc, xmp = image.info.get("icc_profile"), image.info.get("xmp")
            losses = []
            if getattr(image, "n_frames", 1) > 1 and image.format != "MPO":
                losses.append("only the first picture of a file with several is restored")
            if image.mode in ("CMYK", "LAB"):
                losses.append(f"{image.mode} is converted to sRGB")
                pixels, icc = _to_srgb(image, icc), None
            else:
                pixels = _decode(image, header, path)
    pixels = upright(np.atleast_3d(pixels), orientation)
    has_alpha = pixels.shape[2] in (2, 4)
    colour = pixels[..., :3] if pixels.shape[2] > 2 else pixels[..., 0]
    alpha = pixels[..., -1].copy() if has_alpha else None
    return Photo(
        np.ascontiguousarray(colour), alpha, icc, exif, _without_orientation(xmp), tuple(losses)
    )


def _metadata(image: Image.Image) -> bytes:
    source, kept = image.getexif(), Image.Exif()
    for tag, value in source.items():
        if tag in (ExifTags.IFD.Exif, ExifTags.IFD.GPSInfo):
            kept[tag] = dict(source.get_ifd(tag))
            if ExifTags.IFD.Interop in kept[tag]:
                kept[tag][ExifTags.IFD.Interop] = source.get_ifd(ExifTags.IFD.Interop)
        elif tag not in _STORAGE_TAGS:
            kept[tag] = value
    return kept.tobytes() if kept else b""


def _without_orientation(xmp: bytes | str | None) -> bytes | None:
    if not xmp:
        return None
    data = xmp.encode() if isinstance(xmp, str) else xmp
    return re.sub(rb'(tiff:Orientation(?:="|>))[2-8]', rb"\g<1>1", data)


def _to_srgb(image: Image.Image, icc: bytes | None) -> np.ndarray:
    from PIL import ImageCms

    if icc and image.mode == "CMYK":
        return np.asarray(
            ImageCms.profileToProfile(
                image, io.BytesIO(icc), ImageCms.createProfile("sRGB"), outputMode="RGB"
            )
        )
    return np.asarray(image.convert("RGB"))


def _bit_depth(image: Image.Image, header: bytes) -> int:
    match image.format:
        case "PNG":
            return header[24]
        case "TIFF":
            return int(np.max(image.getexif().get(_TAG.BitsPerSample, 1)))
        case "HEIF":
            return image.info["bit_depth"]
        case "AVIF" if b"av1C" in header:
            flags = header[header.index(b"av1C") + 6]
            return 8 + 2 * bool(flags & 0x40) + 2 * bool(flags & 0x20)
    return 8


def _decode(image: Image.Image, header: bytes, path: Path) -> np.ndarray:
    bits = _bit_depth(image, header)
    grey = Image.getmodebase(image.mode) == "L" or (image.format == "PNG" and header[25] == 4)
    key = image.info.get("transparency") if image.mode != "P" else None
    if image.mode.startswith("I"):
        pixels = np.asarray(image).astype(np.uint16)
    elif bits > 8 and image.format == "HEIF":
        pixels = np.array(require("pillow_heif").open_heif(path, convert_hdr_to_8bit=False))
    elif bits > 8 and image.getexif().get(_TAG.PlanarConfiguration) == 2:
        # OpenCV scrambles channels that are stored one after another.
        planes = require("tifffile").imread(path, key=0)
        pixels = upright(np.moveaxis(planes, 0, -1), image.getexif().get(_TAG.Orientation, 1))
    elif bits > 8:
        pixels = _decode_deep(path, bits)
        pixels = pixels[..., 2:] if grey and pixels.ndim == 3 else pixels
    else:
        mode = ("L" if grey and image.mode != "P" else "RGB") + "A" * (
            key is None and image.has_transparency_data
        )
        pixels = np.asarray(image if image.mode == mode else image.convert(mode))
        if key is not None and bits in (2, 4):
            key = key * 255 // (2**bits - 1)
    if key is not None:  # one colour stands for transparent
        colour = np.atleast_3d(pixels)[..., :3]
        opaque = (colour != key).any(axis=2)
        pixels = np.dstack([colour, opaque.astype(pixels.dtype) * np.iinfo(pixels.dtype).max])
    return pixels


def _decode_deep(path: Path, bits: int) -> np.ndarray:
    pixels: Any = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None or pixels.dtype != np.uint16:
        raise ValueError(f"its {bits}-bit pixels did not decode")
    if bits < 16:
        pixels = pixels << (16 - bits) | pixels >> (2 * bits - 16)
    return swap_red_and_blue(pixels)


def swap_red_and_blue(pixels: np.ndarray) -> np.ndarray:
    """To or from OpenCV's channel order."""
    if pixels.ndim == 2:
        return pixels
    return cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB if pixels.shape[2] == 3 else cv2.COLOR_BGRA2RGBA)
