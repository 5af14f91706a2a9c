"""HEIC and AVIF. libheif reads the container that they share; AVIF's pixels are libavif's."""

import io
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import require
from ...overlap import usable_cores
from ..colour import Cicp
from ..pixels import check_size
from . import avif_items, exif
from .photo import ATTACHED, SEVERAL, Photo, from_pixels, widened

_PROPERTIES = (
    "content_light_level", "mastering_display_colour_volume", "ambient_viewing_environment",
    "nominal_diffuse_white_luminance", "pixel_aspect_ratio",
)  # fmt: skip


def read(path: Path, kind: str) -> tuple[Photo, int | None]:
    file = require("pillow_heif").open_heif(path, convert_hdr_to_8bit=False, hdr_to_16bit=False)
    info, orientation = file.info, 1  # libheif turns the pixels itself
    check_size(file.size[::-1], path)
    if kind == "AVIF":
        from PIL import AvifImagePlugin

        with AvifImagePlugin.AvifImageFile(path) as image:
            orientation = image.getexif().get(274, 1)  # Pillow puts the container's turn there
            several = image.is_animated
        pixels = require("imagecodecs").avif_decode(
            path.read_bytes(), index=0, numthreads=usable_cores()
        )
    else:
        pixels, several = np.array(file), len(file) > 1
    nclx = info.get("nclx_profile")
    photo = from_pixels(
        widened(pixels, info["bit_depth"]),
        premultiplied=kind == "HEIF" and file.premultiplied_alpha,
        icc=info.get("icc_profile"),
        cicp=Cicp(nclx["color_primaries"], nclx["transfer_characteristics"]) if nclx else Cicp(),
        exif=info.get("exif") or b"",
        xmp=info.get("xmp") or b"",
        heif={key: info[key] for key in _PROPERTIES if info.get(key)},
        bits=info["bit_depth"],
        full_chroma=info.get("chroma") == 444,
    )
    if info.get("aux") or info.get("depth_images"):
        photo = photo.losing(ATTACHED)
    return photo.losing(SEVERAL) if several else photo, orientation


def encode(photo: Photo, kind: str) -> bytes:
    pixels, cicp = np.ascontiguousarray(photo.pixels), photo.cicp
    deep = pixels.dtype == np.uint16
    matrix = 9 if cicp.primaries == 9 else 6  # BT.2020's, or BT.601's
    # Some readers trust the codes over a profile, so they must not claim sRGB beside one.
    codes = (2, 2) if photo.icc and cicp.is_srgb else (cicp.primaries, cicp.transfer)
    if kind == "AVIF":
        bits = 8 if not deep else 10 if photo.depth <= 10 else 12
        data = require("imagecodecs").avif_encode(
            pixels >> 16 - bits if deep else pixels, photo.quality, speed=6, bitspersample=bits,
            pixelformat="yuv444" if photo.full_chroma else "yuv420",
            primaries=codes[0], transfer=codes[1], matrix=matrix, numthreads=usable_cores(),
        )  # fmt: skip
        return avif_items.with_metadata(data, photo.icc, photo.exif, photo.xmp)

    mode = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}[np.atleast_3d(pixels).shape[2]]
    picture = require("pillow_heif").from_bytes(
        mode + (";16" if deep else ""), pixels.shape[1::-1], pixels.tobytes()
    )
    metadata: dict[str, Any] = {
        "icc_profile": photo.icc,
        "exif": photo.exif and exif.PREFIX + photo.exif,
        "xmp": photo.xmp,
    }
    picture.info.update({key: value for key, value in metadata.items() if value}, **photo.heif)
    file = io.BytesIO()
    picture.save(
        file, quality=photo.quality, chroma=444 if photo.full_chroma else 420, save_nclx_profile=True,
        color_primaries=codes[0], transfer_characteristics=codes[1], matrix_coefficients=matrix,
        full_range_flag=1,
    )  # fmt: skip
    return file.getvalue()
