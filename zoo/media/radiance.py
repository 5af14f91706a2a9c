"""Reading and writing linear RGB: OpenEXR, Radiance and float TIFF, or a tone-mapped photo."""

import io
import re
from pathlib import Path

import cv2
import numpy as np

from ..errors import InputError
from ..files import atomic, write_bytes
from .photo_writer import write_photo
from .photos import Photo, swap_red_and_blue
from .pixels import check_size, from_unit, strips
from .reading import decoding
from .tonemap import LUMINANCE, auto_exposure, tonemap

RADIANCE_SUFFIXES = frozenset({".exr", ".hdr", ".tif", ".tiff"})
OUTPUT_SUFFIXES = RADIANCE_SUFFIXES | {".png", ".jpg", ".jpeg"}


def read_radiance(path: Path) -> np.ndarray:
    """`H×W×3` float32. Negative and undefined values become 0, and infinite ones the brightest."""
    with decoding(path, "a radiance map"):
        pixels = _read_exr(path) if path.suffix.lower() == ".exr" else _read_float_image(path)
    pixels = np.atleast_3d(pixels)[..., :3].astype(np.float32)
    brightest = float(pixels.max(where=np.isfinite(pixels), initial=0))
    pixels = np.nan_to_num(pixels, copy=False, nan=0, posinf=brightest).clip(min=0)
    return np.repeat(pixels, 3, axis=2) if pixels.shape[2] == 1 else pixels


def _read_exr(path: Path) -> np.ndarray:
    import OpenEXR

    with path.open("rb") as stream:
        low, high = OpenEXR.File(stream, header_only=True).header()["dataWindow"]
        width, height = (int(b) - int(a) + 1 for a, b in zip(low, high, strict=True))
        check_size((height, width), path)
        stream.seek(0)
        channels = OpenEXR.File(stream, separate_channels=True).channels()
    if "RY" in channels:  # luminance, and two chroma channels at half size
        y = channels["Y"].pixels.astype(np.float32)
        red, blue = (
            y * (1 + cv2.resize(channels[c].pixels.astype(np.float32), (width, height)))
            for c in ("RY", "BY")
        )
        return np.dstack([red, (y - LUMINANCE[0] * red - LUMINANCE[2] * blue) / LUMINANCE[1], blue])
    names = "RGB" if "R" in channels else "Y"
    if not set(names) <= channels.keys():
        raise InputError(f"{path} has the channels {', '.join(channels)}; save it as RGB")
    return np.dstack([channels[name].pixels for name in names])


def _read_float_image(path: Path) -> np.ndarray:
    if path.suffix.lower() == ".hdr":
        with path.open("rb") as file:
            size = re.search(rb"[-+]Y (\d+) [-+]X (\d+)", file.read(65536))
        check_size([int(side) for side in size.groups()] if size else (), path)
    else:
        import tifffile

        with tifffile.TiffFile(path) as tiff:
            check_size((tiff.pages.first.imagelength, tiff.pages.first.imagewidth), path)
    pixels = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None or pixels.dtype.kind != "f":
        raise ValueError("it has no floating-point pixels")
    return swap_red_and_blue(pixels)


def write_radiance(path: Path, radiance: np.ndarray, *, half: bool = True) -> None:
    """Write `H×W×3` in the format of `path`'s suffix. `half` applies to OpenEXR."""
    match path.suffix.lower():
        case ".exr":
            import OpenEXR

            pixels = np.ascontiguousarray(radiance, np.float16 if half else np.float32)
            header = {"compression": OpenEXR.PIZ_COMPRESSION, "type": OpenEXR.scanlineimage}
            stream = io.BytesIO()  # Python then reports a full disk, and takes any file name
            OpenEXR.File(header, {"RGB": pixels}).write(stream)
            write_bytes(path, stream.getbuffer())
        case ".hdr":
            with atomic(path) as partial, partial.open("wb") as file:
                file.write(
                    b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y %d +X %d\n" % radiance.shape[:2]
                )
                # Each scan line is coded alone, so strips can be joined and no second frame is held.
                for rows in strips(*radiance.shape[:2]):
                    coded = cv2.imencode(".hdr", swap_red_and_blue(radiance[rows]))[1].tobytes()
                    file.write(coded.partition(b"\n\n")[2].partition(b"\n")[2])
        case ".tif" | ".tiff":
            import tifffile

            with atomic(path) as partial:
                tifffile.imwrite(partial, radiance, photometric="rgb")
        case ".png" | ".jpg" | ".jpeg":
            write_photo(path, Photo(to_display(radiance)))
        case _:
            raise InputError(
                f"can't write radiance as {path.name}; use {', '.join(sorted(OUTPUT_SUFFIXES))}"
            )


def to_display(radiance: np.ndarray, gain: float | None = None) -> np.ndarray:
    """Tone-mapped 8-bit sRGB."""
    gain = auto_exposure(radiance) if gain is None else gain
    picture = np.empty(radiance.shape, np.uint8)
    for rows in strips(*radiance.shape[:2]):
        picture[rows] = from_unit(tonemap(radiance[rows], gain), np.uint8)
    return picture
