"""`zoo simulate`: from scene files to a dual-exposure frame on disk."""

from pathlib import Path

import numpy as np

from ...errors import InputError, OutputError
from ...files import write_bytes
from ...media.photos import Photo, write_photo
from ...media.radiance import read_radiance, write_radiance
from . import DEFAULT_RATIO, Hdr, bracket, capture
from .frames import BARE_SUFFIXES, read_frame
from .sensor import Sensor, check_stated
from .sensor_file import SENSOR_FILE, as_toml, read_sensor_file


def simulate(
    sources: list[Path],
    out: Path,
    *,
    ratio: float | None = None,
    bits: int | None = None,
    response: str | None = None,
    seed: int = 0,
    overwrite: bool = False,
) -> list[Path]:
    """Write a frame and its `sensor.toml`. A folder as `out` gets `capture/` and `truth/`."""
    if len(sources) > 2:
        raise InputError(
            "give one radiance map, one bracket's folder, or a short and a long exposure"
        )
    if out.suffix.lower() not in (".png", ".tif", ".tiff", "") and not out.is_dir():
        raise InputError(f"{out} must be a .png or .tif file, or a folder")
    check_stated({} if ratio is None else {"ratio": ratio})
    if sources[0].is_dir():
        sources, ratio = bracket.choose_pair(sources[0], ratio), None
    if len(sources) == 2:
        bits = bits or 16
        frame, truth, ratio = bracket.interleave(sources, ratio, response)
    else:
        bits, ratio = bits or capture.DEFAULT_BITS, ratio or DEFAULT_RATIO
        truth = capture.expose(read_radiance(sources[0])).clip(0, 1)
        frame = Hdr().examples.degrade(truth, seed, ratio, bits)

    sensor, name = Sensor(2**bits - 1, ratio=ratio), sources[0].stem
    as_set = out.is_dir() or not out.suffix
    files = [out / "capture" / f"{name}.png", out / "truth" / f"{name}.exr"] if as_set else [out]
    for file in files:
        if file.exists() and (not overwrite or any(map(file.samefile, sources))):
            raise OutputError(
                f"{file} exists; choose another name, or --overwrite if it is not an input"
            )
    folder = files[0].parent
    is_described = _check_neighbours(files[0], sensor, overwrite)
    write_photo(files[0], Photo(np.rint(frame[..., 0] * sensor.white).astype(np.uint16)))
    if as_set:
        write_radiance(files[1], truth, half=False)
    if not is_described:
        write_bytes(folder / SENSOR_FILE, as_toml(sensor).encode())
    return [*files, folder / SENSOR_FILE]


def _check_neighbours(frame: Path, sensor: Sensor, overwrite: bool) -> bool:
    """Whether the folder's `sensor.toml` already says this. It speaks for every frame beside it."""
    folder, stated = frame.parent, read_sensor_file(frame.parent)
    if "white" in stated and Sensor(**stated) == sensor:
        return True
    others = [
        path.name
        for path in sorted(folder.glob("[!.]*"))
        if path.name != frame.name and _may_be_frame(path)
    ]
    if others:
        raise OutputError(
            f"a new {folder / SENSOR_FILE} would change how other frames are read, such as {others[0]}; "
            "choose another folder"
        )
    if (folder / SENSOR_FILE).exists() and not overwrite:
        raise OutputError(
            f"{folder / SENSOR_FILE} has other settings; choose another folder or give --overwrite"
        )
    return False


def _may_be_frame(path: Path) -> bool:
    if path.suffix.lower() not in BARE_SUFFIXES:
        return False
    try:
        read_frame(path)
    except InputError:  # such as a colour picture
        return False
    return True
