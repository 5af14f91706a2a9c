"""Linear pictures as uncompressed TIFF, or as DNG, written strip by strip behind their EXIF."""

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from PIL.ExifTags import Base as Tag

from ..errors import OutputError
from ..files import atomic
from .colour import REC_709, icc_profile, to_xyz
from .photos import exif
from .photos.exif import ASCII, BYTE, LONG, RATIONAL, SHORT, SRATIONAL, UNDEFINED, Entry
from .pixels import strips
from .raw import Camera

_RGB, _LINEAR_RAW, _D65 = 2, 34892, 21


def write_tiff(path: Path, radiance: np.ndarray, block: bytes) -> None:
    writer, icc = exif.Writer(block), icc_profile(REC_709, 1.0, grey=False)
    tags: exif.Directory = {
        Tag.PhotometricInterpretation: writer.entry(SHORT, _RGB),
        Tag.SampleFormat: writer.entry(SHORT, 3, 3, 3),
        Tag.PrimaryChromaticities: writer.fractions(RATIONAL, REC_709[:6]),
        Tag.WhitePoint: writer.fractions(RATIONAL, REC_709[6:]),
        Tag.InterColorProfile: Entry(UNDEFINED, len(icc), icc),
    }
    _write(path, writer, tags, radiance, "f4", np.asarray)


def write_dng(path: Path, radiance: np.ndarray, camera: Camera, stops: float) -> None:
    """`radiance` is upright, in the camera's own colours. Editors brighten it by `stops`."""
    writer = exif.Writer(camera.exif_for(radiance))
    to_camera = np.linalg.inv(to_xyz(REC_709))
    if camera.matrix is not None:
        to_camera = np.linalg.solve(camera.matrix, to_camera)
    # Without a matrix, the balanced colours count as sRGB's.
    unbalance = camera.balance if camera.matrix is None else camera.daylight
    if unbalance is not None:
        to_camera /= unbalance[:, None]
    neutral = np.ones(3) if camera.balance is None else 1 / camera.balance
    name = b"Dual-exposure sensor\0"
    tags: exif.Directory = {
        Tag.NewSubfileType: writer.entry(LONG, 0),
        Tag.PhotometricInterpretation: writer.entry(SHORT, _LINEAR_RAW),
        Tag.Orientation: writer.entry(SHORT, 1),
        Tag.DNGVersion: writer.entry(BYTE, 1, 4, 0, 0),
        Tag.DNGBackwardVersion: writer.entry(BYTE, 1, 2, 0, 0),
        Tag.UniqueCameraModel: Entry(ASCII, len(name), name),
        Tag.BlackLevel: writer.entry(SHORT, 0, 0, 0),
        Tag.WhiteLevel: writer.entry(SHORT, 65535, 65535, 65535),
        Tag.AsShotNeutral: writer.fractions(RATIONAL, neutral),
        Tag.BaselineExposure: writer.fractions(SRATIONAL, [stops]),
        Tag.ColorMatrix1: writer.fractions(SRATIONAL, to_camera.flat),
        Tag.CalibrationIlluminant1: writer.entry(SHORT, _D65),
    }
    if not camera.exif or Tag.Make not in exif.Reader(camera.exif).main:
        # Some editors take a file without a maker for a plain TIFF.
        tags |= dict.fromkeys((Tag.Make, Tag.Model), tags[Tag.UniqueCameraModel])

    def sixteen_bits(strip: np.ndarray) -> np.ndarray:
        return cv2.addWeighted(strip, 65535, strip, 0, 0, dtype=cv2.CV_16U)

    _write(path, writer, tags | camera.colour_tags, radiance, "u2", sixteen_bits)


def _write(
    path: Path,
    writer: exif.Writer,
    tags: exif.Directory,
    pixels: np.ndarray,
    kind: str,
    convert: Callable[[np.ndarray], np.ndarray],
) -> None:
    (height, width), dtype = pixels.shape[:2], np.dtype(writer.order + kind)
    parts, row_bytes = strips(height, width), width * 3 * dtype.itemsize
    if height * row_bytes > 4 * 10**9:
        raise OutputError(f"{path} would pass TIFF's 4 GB; use .exr")
    block = bytes(writer.data)
    main = exif.Reader(block).main if len(block) > 8 else {}

    def header(start: int) -> bytes:
        numbers = {
            Tag.ImageWidth: (LONG, width),
            Tag.ImageLength: (LONG, height),
            Tag.BitsPerSample: (SHORT, *[8 * dtype.itemsize] * 3),
            Tag.Compression: (SHORT, 1),
            Tag.SamplesPerPixel: (SHORT, 3),
            Tag.PlanarConfiguration: (SHORT, 1),
            Tag.RowsPerStrip: (LONG, parts[0].stop),
            Tag.StripOffsets: (LONG, *(start + rows.start * row_bytes for rows in parts)),
            Tag.StripByteCounts: (LONG, *((rows.stop - rows.start) * row_bytes for rows in parts)),
        }
        layout: exif.Directory = {tag: writer.entry(*values) for tag, values in numbers.items()}
        return exif.Writer(block).finish({**main, **tags, **layout})

    with atomic(path) as partial, partial.open("wb") as file:
        file.write(header(len(header(0))))
        for rows in parts:
            file.write(
                np.ascontiguousarray(convert(np.ascontiguousarray(pixels[rows])), dtype).data
            )
