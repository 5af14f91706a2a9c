"""TIFF and BigTIFF, read by tifffile and by their own tags."""

import mmap
import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL.ExifTags import Base as Tag

from ...errors import InputError, require
from ..pixels import check_size, from_unit, peak, strips, to_unit
from ..reading import unsupported
from . import exif, photoshop, pillow
from .exif import BYTE, LONG, RATIONAL, SHORT, UNDEFINED, Entry
from .photo import SEVERAL, Photo, from_pixels, widened

MAX_CHANNELS = 16
_LAYERS = 37724
# How a file stores its pixels, and what `Photo` holds apart from its EXIF.
_NOT_EXIF = frozenset({
    *range(254, 260), 262, 263, 266, 273, *range(277, 282), 284, 288, 289, 292, 293, 297, 317, 320,
    *range(322, 326), 330, 332, 333, 334, 336, *range(338, 342), 347, *range(512, 522), 529, 530,
    532, 700, 32997, 32998, 33723, 34377, 34675, _LAYERS, 50838, 50839,
})  # fmt: skip
_COLOUR_CHANNELS = {"MINISWHITE": 1, "MINISBLACK": 1, "PALETTE": 1, "RGB": 3, "SEPARATED": 4}
_ASSOCIATED, _UNASSOCIATED = 1, 2


def samples(page: Any, path: Path) -> np.ndarray:
    """A page as `H×W×C`, with the values that it stores."""
    require("imagecodecs")
    check_size((page.imagelength, page.imagewidth), path)
    if page.samplesperpixel > MAX_CHANNELS or page.imagedepth > 1 or page.dtype is None:
        raise unsupported(path, f"is a volume, or has odd samples or over {MAX_CHANNELS} channels")
    if page.compression not in require("tifffile").TIFF.DECOMPRESSORS:
        raise unsupported(
            path, f"has the compression {getattr(page.compression, 'name', page.compression)}"
        )
    if (
        max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=False)))
        > path.stat().st_size
    ):
        raise ValueError("its pixels go past its end")
    stored = page.asarray(squeeze=False)[:, 0]
    return stored[0] if len(stored) == 1 else np.moveaxis(stored[..., 0], 0, -1)


def first_page(file: Any) -> Any:
    if not file.pages:
        raise ValueError("it has no picture")
    return file.pages.first


def read(path: Path, kind: str) -> tuple[Photo, int | None]:
    with require("tifffile").TiffFile(path) as file:
        page = first_page(file)
        model = getattr(page.photometric, "name", "an unknown colour model")
        if model in ("CFA", "LINEAR_RAW") or Tag.DNGVersion in page.tags:
            raise InputError(f"{path} is a camera's raw file; give it its suffix, such as .dng")
        if model == "YCBCR" and page.compression.name == "JPEG" and page.planarconfig == 1:
            model = "RGB"  # the JPEG decoder converts it
        if model in _COLOUR_CHANNELS:
            photo, orientation = _interpreted(page, model, path), None
        elif model in ("YCBCR", "CIELAB") and page.bitspersample == 8:
            with pillow.opened(path, kind) as image:  # libtiff converts these, and turns them
                photo, orientation = pillow.decode(image, path), 1
        else:
            raise unsupported(
                path, f"is a {page.bitspersample}-bit TIFF in {model}", "save it as RGB"
            )
        if any(not other.is_reduced for other in file.pages[1:8]):
            photo = photo.losing(SEVERAL)
        if _LAYERS in page.tags:
            photo = photo.losing("Photoshop's layers are not kept")
        # These descriptions say how the old file was laid out.
        stale = [Tag.ImageDescription] if file.is_shaped or file.is_imagej or file.is_ome else []
    with path.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as data:
        reader = exif.Reader(data)
        block, note_moved = exif.extract(reader, _NOT_EXIF.union(stale))
    if note_moved:
        photo = photo.losing("the maker note had to move, and some programs may not read it")
    xmp, records, resources = (
        reader.main[tag].value if tag in reader.main else b"" for tag in (700, 33723, 34377)
    )
    resources_by_number = photoshop.parse(resources) | photoshop.from_iptc(records)
    return replace(photo, exif=block, xmp=xmp, photoshop=resources_by_number), orientation


def _interpreted(page: Any, model: str, path: Path) -> Photo:
    stored, channels = samples(page, path), _COLOUR_CHANNELS[model]
    if stored.shape[2] < channels or stored.dtype.kind == "c":
        raise unsupported(path, "has too few channels, or complex values")
    roles = list(page.extrasamples)
    alpha = [channels + i for i, role in enumerate(roles) if role in (_ASSOCIATED, _UNASSOCIATED)][
        :1
    ]
    others = [i for i in range(channels, stored.shape[2]) if i not in alpha]
    shown = stored[..., [*range(channels), *alpha]] if others else stored
    pixels = _normalised(shown, page.bitspersample, path)
    icc, losses = page.iccprofile, []
    if model == "MINISWHITE":
        pixels[..., 0] = peak(pixels.dtype) - pixels[..., 0]
    elif model == "PALETTE":
        palette = page.colormap.T if page.colormap.max() > 255 else page.colormap.T * 257
        colour = from_unit(to_unit(palette), pixels.dtype)[stored[..., 0].astype(np.uint16)]
        pixels = np.dstack([colour, pixels[..., 1:]])
    elif model == "SEPARATED":
        pixels, icc = np.dstack([_from_inks(pixels[..., :4], icc), pixels[..., 4:]]), None
        losses = ["CMYK is converted to sRGB"]
    return from_pixels(
        pixels,
        premultiplied=_ASSOCIATED in roles,
        icc=icc,
        bands=stored[..., others] if others else None,
        stored=stored.dtype if stored.dtype.kind != "b" else None,
        bits=page.bitspersample if 8 < page.bitspersample < 16 else 0,
        losses=tuple(losses),
    )


def _normalised(stored: np.ndarray, bits: int, path: Path) -> np.ndarray:
    """The type's whole range as black to white, in one of the types that `Photo` has."""
    if stored.dtype.kind == "f":
        low, high = stored.min(), stored.max()
        if not (low >= -1e-3 and high <= 1 + 1e-3):
            raise InputError(
                f"{path} has floating-point values from {low:g} to {high:g}, not a photo's 0–1; "
                "tone-map or scale it first"
            )
        return stored.clip(0, 1).astype(np.float32, copy=False)
    if stored.dtype.kind == "i":
        stored = stored.view(f"u{stored.itemsize}") ^ 1 << 8 * stored.itemsize - 1
    if bits > 16:
        return np.multiply(stored, 1 / (2**bits - 1), dtype=np.float32, casting="unsafe")
    return widened(stored.view(np.uint8) if stored.dtype.kind == "b" else stored, bits)


def _from_inks(inks: np.ndarray, icc: bytes | None) -> np.ndarray:
    codecs, result = require("imagecodecs"), np.empty((*inks.shape[:2], 3), inks.dtype)
    if icc and inks.dtype.kind == "u":
        return codecs.cms_transform(
            np.ascontiguousarray(inks), icc, codecs.cms_profile("srgb"), colorspace="cmyk", outcolorspace="rgb"
        )  # fmt: skip
    for rows in strips(*inks.shape[:2]):
        passed = 1 - to_unit(inks[rows])
        result[rows] = from_unit(passed[..., :3] * passed[..., 3:], inks.dtype)
    return result


def _as_stored(pixels: np.ndarray, dtype: np.dtype) -> np.ndarray:
    if dtype.kind == "f" or dtype == pixels.dtype:
        return pixels.astype(dtype, copy=False)
    unsigned = np.dtype(f"u{dtype.itemsize}")
    if pixels.dtype.kind == "f":
        top = np.nextafter(2.0 ** (8 * dtype.itemsize), 0)
        pixels = (pixels.astype(np.float64) * top).astype(unsigned)
    return (pixels ^ 1 << 8 * dtype.itemsize - 1).view(dtype) if dtype.kind == "i" else pixels


def encode(photo: Photo, kind: str) -> bytes:
    """EXIF is a TIFF file already, and only needs pixels. No library's writer takes it as it is."""
    writer = exif.Writer(photo.exif)
    dtype, pixels = photo.stored or photo.colour.dtype, np.atleast_3d(photo.pixels)
    bands = np.empty((*pixels.shape[:2], 0), dtype) if photo.bands is None else photo.bands
    roles = [_UNASSOCIATED] * (photo.alpha is not None) + [0] * bands.shape[2]
    height, width, channels = *pixels.shape[:2], pixels.shape[2] + bands.shape[2]
    parts, offsets, sizes = strips(height, width), [], []
    for rows in parts:
        strip = np.dstack([_as_stored(pixels[rows], dtype), bands[rows]])
        packed = zlib.compress(strip.astype(dtype.newbyteorder(writer.order)).tobytes(), 1)  # type: ignore[arg-type]
        offsets.append(writer.add(packed))
        sizes.append(len(packed))
    if len(writer.data) > 4 * 10**9:
        raise ValueError("it would pass 4 GB")

    numbers = {
        Tag.ImageWidth: (LONG, width),
        Tag.ImageLength: (LONG, height),
        Tag.BitsPerSample: (SHORT, *[8 * dtype.itemsize] * channels),
        Tag.Compression: (SHORT, 8),
        Tag.PhotometricInterpretation: (SHORT, 2 if photo.colour.ndim == 3 else 1),
        Tag.StripOffsets: (LONG, *offsets),
        Tag.SamplesPerPixel: (SHORT, channels),
        Tag.RowsPerStrip: (LONG, parts[0].stop),
        Tag.StripByteCounts: (LONG, *sizes),
        Tag.ExtraSamples: (SHORT, *roles),
        Tag.SampleFormat: (SHORT, *["uif".index(dtype.kind) + 1] * channels),
    }
    main: exif.Directory = {}
    if photo.dpi:
        x, y = (writer.entry(RATIONAL, round(value * 100), 100) for value in photo.dpi)
        main = {Tag.XResolution: x, Tag.YResolution: y, Tag.ResolutionUnit: writer.entry(SHORT, 2)}
    if photo.exif:
        reader = exif.Reader(photo.exif)
        own = {tag: entry for tag, entry in reader.main.items() if tag not in _NOT_EXIF}
        main = main | own if reader.dpi() else own | main
    main |= {tag: writer.entry(*values) for tag, values in numbers.items() if values[1:]}
    resources = b"".join(r for number, r in photo.photoshop.items() if number != photoshop.IPTC)
    for tag, type_, value in (
        (700, BYTE, photo.xmp),
        (33723, UNDEFINED, photoshop.iptc(photo.photoshop)),
        (34377, BYTE, resources),
        (34675, UNDEFINED, photo.icc),
    ):
        if value:
            main[tag] = Entry(type_, len(value), value)
    return writer.finish(main)
