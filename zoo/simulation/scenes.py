"""Sample scenes from scikit-image's public-domain photos, and repeatable inputs made from scenes."""

import os
import zlib
from pathlib import Path

import cv2
import numpy as np
import torch
from skimage import data

from ..media.pixels import to_unit
from ..media.tonemap import srgb_to_linear
from ..nets.base import to_batch, to_picture
from ..registry.architectures import DEFAULT_RATIO, Task
from . import capture, haze

PHOTOS = ("coffee", "astronaut", "chelsea", "rocket")


def photo(index: int, size: tuple[int, int] | None = None) -> np.ndarray:
    """`H×W×3` in 0–1."""
    pixels = to_unit(getattr(data, PHOTOS[index % len(PHOTOS)])())
    return pixels if size is None else cv2.resize(pixels, size[::-1], interpolation=cv2.INTER_AREA)


def radiance(picture: np.ndarray) -> np.ndarray:
    """A photo made linear and lit five stops brighter on its right than on its left."""
    light = np.exp2(np.linspace(-5, 0, picture.shape[1], dtype=np.float32))[:, None]
    return capture.expose(srgb_to_linear(picture) * light + 1e-4).clip(0, 1)


def seed_of(path: Path) -> int:
    return zlib.crc32(os.fsencode(path.name))


def degrade(
    truth: np.ndarray,
    task: Task,
    seed: int,
    ratio: float = DEFAULT_RATIO,
    bits: int = capture.DEFAULT_BITS,
) -> np.ndarray:
    """`H×W×3` → a hazy photo, or an `H×W×1` dual-exposure frame. A seed fixes the result."""
    batch = to_batch(truth)
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        if task == "hdr":
            return to_picture(capture.capture(batch, ratio, bits))
        return to_picture(haze.apply(batch, haze.even_haze(batch))).clip(0, 1)
