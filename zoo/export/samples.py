"""Inputs for checking and calibrating a graph."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from ..errors import InputError
from ..media.calibration import calibrate
from ..media.frames import FRAME_SUFFIXES, read_frame
from ..media.photos import PHOTO_SUFFIXES, read_rgb
from ..media.pixels import from_unit, to_unit
from ..media.sensor import Layout, centre_crop
from ..registry.architectures import DEFAULT_RATIO
from ..runtimes import GraphInfo
from ..simulation import scenes

Inputs = tuple[np.ndarray, ...]
CALIBRATION_SIZE = (96, 128)
MAX_CALIBRATION_FILES = 16


def graph_inputs(
    pictures: list[np.ndarray], info: GraphInfo, ratio: float = DEFAULT_RATIO
) -> Inputs:
    """`H×W×C` floats in 0–1 → what the graph takes."""
    batch = np.stack(pictures).astype(np.float32)
    if info.io == "uint8":
        return (from_unit(batch, np.uint8),)
    batch = batch.transpose(0, 3, 1, 2).copy()
    return (batch, np.array([ratio], np.float32))[: len(info.input_names)]


def natural(
    info: GraphInfo, size: tuple[int, int], seeds: range, ratio: float = DEFAULT_RATIO
) -> Inputs:
    """A batch of hazy photos or captures."""
    task = info.identity.task
    truths = [scenes.photo(seed, size) for seed in seeds]
    truths = [scenes.radiance(truth) for truth in truths] if task == "hdr" else truths
    made = [
        scenes.degrade(truth, task, seed, ratio) for truth, seed in zip(truths, seeds, strict=True)
    ]
    return graph_inputs(made, info, ratio)


def extremes(info: GraphInfo, size: tuple[int, int]) -> list[Inputs]:
    """What breaks reduced precision: ramps, all white, and black with one hot pixel."""
    ramps = np.broadcast_to(
        np.linspace(0, 1, size[1], dtype=np.float32)[:, None], (*size, 3)
    ).copy()
    ramps[size[0] // 2 :] *= 0.05
    hot = np.zeros_like(ramps)
    hot[size[0] // 2, size[1] // 2] = 1
    pictures = [ramps, np.ones_like(ramps), hot]
    if info.identity.task == "hdr":
        pictures = [scenes.degrade(picture, "hdr", 0) for picture in pictures]
    return [graph_inputs([picture], info) for picture in pictures]


def calibration_inputs(info: GraphInfo, folder: Path | None) -> Iterator[Inputs]:
    """The user's own pictures, and always generated ones, so that a few files can't narrow a range."""
    size = info.size if info.size and info.io == "maps" else CALIBRATION_SIZE
    if folder is not None:
        yield from _own_inputs(info, folder, size)
    yield from extremes(info, size)
    # Other seeds than the check's, which would otherwise flatter the result.
    for seed in range(100, 108):
        yield natural(info, size, range(seed, seed + 1), 2 ** (2 + seed % 3))
    if info.identity.task == "dehaze":  # haze lowers contrast, and users pass clear photos too
        yield from (graph_inputs([scenes.photo(seed, size)], info) for seed in range(4))


def _own_inputs(info: GraphInfo, folder: Path, size: tuple[int, int]) -> Iterator[Inputs]:
    hdr = info.identity.task == "hdr"
    suffixes = FRAME_SUFFIXES if hdr else PHOTO_SUFFIXES
    files = sorted(path for path in folder.rglob("[!.]*") if path.suffix.lower() in suffixes)
    if not files:
        raise InputError(f"{folder} has no {'frames' if hdr else 'photos'} to calibrate on")
    for path in files[:: -(-len(files) // MAX_CALIBRATION_FILES)]:
        if hdr:
            frame = read_frame(path)
            sensor = calibrate(frame)
            mosaic = Layout(sensor.cfa, sensor.phase).inner(sensor.normalise(frame.mosaic))
            whole = mosaic[: len(mosaic) // 4 * 4, : mosaic.shape[1] // 2 * 2]
            middle = centre_crop(whole, *size)
            crop = np.pad(
                middle,
                [(0, want - have) for want, have in zip(size, middle.shape, strict=True)],
                "wrap",
            )
            yield graph_inputs([crop[..., None]], info, sensor.ratio)
        else:
            photo = cv2.resize(read_rgb(path), size[::-1], interpolation=cv2.INTER_AREA)
            yield graph_inputs([to_unit(photo)], info)
