"""Dual-exposure frames: recorded beside their truths, or simulated from radiance maps."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from ...datasets import scenes
from ...datasets.examples import Example, Examples, check_sizes
from ...datasets.pairs import Pair
from ...errors import InputError
from ...media.radiance import RADIANCE_SUFFIXES, read_radiance
from ...media.tonemap import auto_exposure, srgb_to_linear, to_display
from ...metrics import pu_psnr
from ...nets.base import to_batch, to_picture
from ...nets.svc import SVC
from . import DEFAULT_RATIO, capture
from .calibration import calibrate
from .flaws import sensor_capture
from .frames import FRAME_SUFFIXES, read_frame
from .nets.cells import bilinear_demosaic
from .sensor import Layout, centre_crop


def radiance(photo: np.ndarray) -> np.ndarray:
    """A photo made linear and lit five stops brighter on its right than on its left."""
    light = np.exp2(np.linspace(-5, 0, photo.shape[1], dtype=np.float32))[:, None]
    return capture.expose(srgb_to_linear(photo) * light + 1e-4).clip(0, 1)


class HdrExamples(Examples):
    """An input is `H×W×1`, RGGB at phase 0, and has a ratio."""

    input_folders = ("capture", "input")
    layout = "radiance maps, or capture/ and truth/"
    input_kind, suffixes = "frames", FRAME_SUFFIXES

    def loose_pairs(self, folder: Path, files: list[Path]) -> list[Pair]:
        return [Pair(None, path) for path in files if path.suffix.lower() in RADIANCE_SUFFIXES]

    def read_truth(self, path: Path) -> np.ndarray:
        return read_radiance(path)

    def read_alone(self, path: Path) -> np.ndarray:
        """Exposed, but not clipped."""
        scene = read_radiance(path)
        try:
            return capture.expose(scene)
        except InputError as error:
            raise InputError(f"{path}: {error}") from error

    def read_pair(self, pair: Pair) -> Example:
        frame, truth = read_frame(pair.path), read_radiance(pair.truth)
        check_sizes(pair.path, frame.mosaic, pair.truth, truth)
        sensor = calibrate(frame, trust=True)
        layout = Layout(sensor.cfa, sensor.phase)
        mosaic = layout.inner(sensor.normalise(frame.mosaic))
        return Example(mosaic[..., None], layout.inner(truth), sensor.others)

    def read_input(self, path: Path, size: tuple[int, int]) -> tuple[np.ndarray, tuple[float, ...]]:
        frame = read_frame(path)
        sensor = calibrate(frame)
        mosaic = Layout(sensor.cfa, sensor.phase).inner(sensor.normalise(frame.mosaic))
        middle = centre_crop(mosaic[: len(mosaic) // 4 * 4, : mosaic.shape[1] // 2 * 2], *size)
        lacking = [(0, want - have) for want, have in zip(size, middle.shape, strict=True)]
        return np.pad(middle, lacking, "wrap")[..., None], sensor.others

    def scene(self, index: int, size: tuple[int, int] | None = None) -> np.ndarray:
        return radiance(scenes.photo(index, size))

    def sample(self, seed: int, size: tuple[int, int]) -> tuple[np.ndarray, tuple[float, ...]]:
        ratio = 2 ** (2 + seed % 3)
        return self.degrade(self.scene(seed, size), seed, ratio), (ratio,)

    def captured(
        self,
        truth: np.ndarray,
        seed: int,
        kind: str,
        ratio: float,
        bits: int = capture.DEFAULT_BITS,
    ) -> Example:
        """As one of `SENSOR_KINDS` would record it."""
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            frame = sensor_capture(to_batch(truth).clamp(0, 1), kind, ratio, bits)
        return Example(to_picture(frame), truth, (ratio,))

    def as_input(self, picture: np.ndarray) -> np.ndarray:
        return self.degrade(picture, 0)

    def decibels(self, result: Tensor, truth: Tensor) -> float:
        return pu_psnr(result, truth)

    def reduced(self, picture: np.ndarray, side: int) -> np.ndarray:
        """Cropped on the sensor's grid."""
        return centre_crop(picture, side, side).copy()

    def side_by_side(self, before: np.ndarray, *after: np.ndarray) -> np.ndarray:
        """All are tone-mapped alike, to suit the last."""
        row = np.hstack([np.broadcast_to(before, after[0].shape), *after])
        return to_display(row, auto_exposure(after[-1]))

    def demo(self) -> tuple[Example, np.ndarray, str]:
        truth = self.scene(scenes.PHOTOS.index("coffee"))
        mosaic = self.degrade(truth, 0)
        batch = to_batch(mosaic)
        plain = bilinear_demosaic(SVC)(batch / capture.exposures(batch, DEFAULT_RATIO)).detach()
        caption = "dual-exposure frame (bilinear: {:.1f} dB)"
        return Example(mosaic, truth, self.task.defaults), to_picture(plain), caption
