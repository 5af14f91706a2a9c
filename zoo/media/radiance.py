"""Reading and writing linear RGB: OpenEXR, Radiance and float TIFF."""

import io
import re
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from ..errors import InputError, require
from ..files import atomic, write_bytes
from ..overlap import in_parallel, usable_cores
from .colour import REC_709, to_rec709, to_xyz
from .exr_tags import attributes
from .linear_tiff import write_tiff
from .photos import tiff
from .pixels import check_size, strips, swap_red_and_blue
from .reading import decoding

RADIANCE_SUFFIXES = frozenset({".exr", ".hdr", ".tif", ".tiff"})


def read_radiance(path: Path) -> np.ndarray:
    """`H×W×3` float32 in Rec. 709's primaries.

    Negative and undefined values become 0, and infinite ones the brightest.
    """
    reader = {".exr": _read_exr, ".hdr": _read_rgbe}.get(path.suffix.lower(), _read_tiff)
    with decoding(path, "a radiance map"):
        pixels, chromaticities = reader(path)
        pixels = pixels[..., : 3 if pixels.shape[2] > 2 else 1].astype(np.float32)
        brightest = float(pixels.max(where=np.isfinite(pixels), initial=0))
        pixels = np.nan_to_num(pixels, copy=False, nan=0, posinf=brightest, neginf=0)
        if pixels.shape[2] == 1:
            pixels = np.repeat(pixels, 3, axis=2)
        elif not np.allclose(chromaticities, REC_709, atol=1e-3):
            pixels = cv2.transform(pixels, to_rec709(chromaticities))
    return pixels.clip(min=0)


def _read_exr(path: Path) -> tuple[np.ndarray, Sequence[float]]:
    exr = require("OpenEXR")
    with path.open("rb") as stream:
        header = dict(exr.File(stream, header_only=True).header())
        low, high = header["dataWindow"]
        width, height = (int(b) - int(a) + 1 for a, b in zip(low, high, strict=True))
        check_size((height, width), path)
        stream.seek(0)
        channels = exr.File(stream, separate_channels=True).channels()
    chromaticities = header.get("chromaticities", REC_709)
    if "RY" in channels:  # luminance, and two chroma channels at half size
        y, weights = channels["Y"].pixels.astype(np.float32), to_xyz(chromaticities)[1]
        red, blue = (
            y * (1 + cv2.resize(channels[c].pixels.astype(np.float32), (width, height)))
            for c in ("RY", "BY")
        )
        green = (y - weights[0] * red - weights[2] * blue) / weights[1]
        return np.dstack([red, green, blue]), chromaticities
    names = "RGB" if "R" in channels else "Y"
    if not set(names) <= channels.keys():
        raise InputError(f"{path} has the channels {', '.join(channels)}; save it as RGB")
    return np.dstack([channels[name].pixels for name in names]), chromaticities


def _read_rgbe(path: Path) -> tuple[np.ndarray, Sequence[float]]:
    data = path.read_bytes()
    size = re.search(rb"[-+]Y (\d+) [-+]X (\d+)", data[:65536])
    check_size([int(side) for side in size.groups()] if size else (), path)
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
    if pixels is None or pixels.dtype.kind != "f":
        raise ValueError("it has no floating-point pixels")
    stated = re.search(rb"^PRIMARIES=(.*)", data.partition(b"\n\n")[0], re.MULTILINE)
    numbers = [float(word) for word in stated[1].split()] if stated else []
    # Some writers fill the line with zeros.
    return swap_red_and_blue(pixels), numbers if len(numbers) == 8 and numbers[7] else REC_709


def _read_tiff(path: Path) -> tuple[np.ndarray, Sequence[float]]:
    with require("tifffile").TiffFile(path) as file:
        page = tiff.first_page(file)
        pixels = tiff.samples(page, path)
        ratios = [*page.tags.valueof(319, ()), *page.tags.valueof(318, ())]  # primaries, white
    if pixels.dtype.kind != "f":
        raise InputError(f"{path} holds integers, and a radiance map has floating-point values")
    return pixels, np.divide(ratios[::2], ratios[1::2]).tolist() if len(ratios) == 16 else REC_709


def write_radiance(
    path: Path, radiance: np.ndarray, *, half: bool = True, exif: bytes = b""
) -> None:
    """Write `H×W×3` in Rec. 709, in the format of `path`'s suffix. `half` applies to OpenEXR."""
    match path.suffix.lower():
        case ".exr":
            _write_exr(path, as_half(radiance) if half else radiance.astype(np.float32, "C"), exif)
        case ".hdr":
            _write_rgbe(path, radiance, exif)
        case ".tif" | ".tiff":
            write_tiff(path, radiance, exif)
        case _:
            raise InputError(
                f"can't write radiance as {path.name}; use {', '.join(sorted(RADIANCE_SUFFIXES))}"
            )


def as_half(radiance: np.ndarray) -> np.ndarray:
    half = np.empty(radiance.shape, np.float16)
    in_parallel(lambda rows: np.copyto(half[rows], radiance[rows]), strips(*radiance.shape[:2]))
    return half


def _write_exr(path: Path, pixels: np.ndarray, exif: bytes) -> None:
    exr = require("OpenEXR")
    if not exr.global_thread_count():  # by itself it compresses on one core
        exr.set_global_thread_count(usable_cores())
    header = {"compression": exr.PIZ_COMPRESSION, "type": exr.scanlineimage}
    header |= {"chromaticities": REC_709, **attributes(exif)}
    stream = io.BytesIO()  # Python then reports a full disk, and takes any file name
    exr.File(header, {"RGB": pixels}).write(stream)
    write_bytes(path, stream.getbuffer())


def _write_rgbe(path: Path, radiance: np.ndarray, exif: bytes) -> None:
    notes = [f"# {name}: {value}"[:120] for name, value in attributes(exif).items()]
    primaries = f"PRIMARIES={' '.join(map(str, REC_709))}"
    size = "-Y {} +X {}".format(*radiance.shape)
    lines = ["#?RADIANCE", *notes, primaries, "FORMAT=32-bit_rle_rgbe", "", size, ""]
    with atomic(path) as partial, partial.open("wb") as file:
        file.write("\n".join(lines).encode("ascii", "replace"))
        # Each scan line is coded alone, so strips can be joined and no second frame is held.
        for rows in strips(*radiance.shape[:2]):
            coded = cv2.imencode(".hdr", swap_red_and_blue(radiance[rows]))[1].tobytes()
            file.write(coded.partition(b"\n\n")[2].partition(b"\n")[2])
