"""Classical methods to compare the networks with. They take and give float arrays in 0–1."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from ..errors import require
from ..registry import Task

Method = Callable[[np.ndarray, float | None], np.ndarray]


def untouched(picture: np.ndarray, ratio: float | None) -> np.ndarray:
    return picture


def dark_channel_prior(photo: np.ndarray, ratio: float | None) -> np.ndarray:
    """He, Sun and Tang 2009, with a guided filter in place of soft matting."""

    def dark_channel(picture: np.ndarray) -> np.ndarray:
        return cv2.erode(picture.min(axis=2), np.ones((15, 15), np.uint8))

    def mean(x: np.ndarray) -> np.ndarray:
        return cv2.blur(x, (81, 81))

    haziest = np.argsort(dark_channel(photo), axis=None)[-max(1, photo[..., 0].size // 1000) :]
    airlight = photo.reshape(-1, 3)[haziest].mean(axis=0).clip(0.01)
    rough, grey = 1 - 0.95 * dark_channel(photo / airlight), photo.mean(axis=2)
    slope = (mean(grey * rough) - mean(grey) * mean(rough)) / (
        mean(grey**2) - mean(grey) ** 2 + 1e-3
    )
    transmission = mean(slope) * grey + mean(mean(rough) - slope * mean(grey))
    return ((photo - airlight) / transmission.clip(0.1, 1)[..., None] + airlight).clip(0, 1)


def merge_and_demosaic(mosaic: np.ndarray, ratio: float | None) -> np.ndarray:
    """Replace badly exposed pixels from the other exposure's rows, then Menon 2007 on log values."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # colour lists the optional packages that it lacks
        menon = require("colour_demosaicing", "eval").demosaicing_CFA_Bayer_Menon2007
    assert ratio is not None
    frame = mosaic[..., 0]
    long = (np.arange(len(frame)) % 4 >= 2)[:, None]
    radiance = frame / np.where(long, ratio, 1)
    around = np.pad(radiance, ((2, 2), (0, 0)), mode="reflect")
    between = (around[:-4] + around[4:]) / 2
    merged = np.where(long & (frame > 0.98), np.maximum(between, radiance), radiance)
    merged = np.where(~long & (frame < 0.004) & (between < 0.98 / ratio), between, merged)
    return (np.expm1(menon(np.log1p(2000 * merged), "RGGB")) / 2000).clip(0).astype(np.float32)


@dataclass(frozen=True)
class Baseline:
    task: Task
    method: Method


BASELINES = {
    "input": Baseline("dehaze", untouched),
    "dark_channel": Baseline("dehaze", dark_channel_prior),
    "merge_menon": Baseline("hdr", merge_and_demosaic),
}
