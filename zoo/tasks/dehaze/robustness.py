"""How a dehazer holds up outside its test pairs: on real fog, on clear photos, behind bars, in poor light."""

from collections.abc import Callable

import numpy as np

from ...media.pixels import shrunk
from ...metrics import psnr
from ...nets.base import to_batch
from . import no_reference as real

Dehaze = Callable[[np.ndarray], np.ndarray]
# Each bar's share of the height and of the width.
BARS = {"letterbox": (1 / 8, 0), "pillarbox": (0, 0.17), "edge": (0, 0.012)}
LIGHTS = {"dim": (0.4, 0.4, 0.4), "warm": (1, 0.88, 0.65)}


def _decibels(result: np.ndarray, truth: np.ndarray) -> float:
    return psnr(to_batch(result), to_batch(truth))


def fog_scores(
    dehaze: Dehaze | None, photo: np.ndarray, result: np.ndarray
) -> dict[str, float | None]:
    """1 for yes and 0 for no, so that a mean is a share. None where the photo has no such part."""
    gain, drop, view = (
        real.contrast_gain(photo, result),
        real.sky_drop(photo, result),
        real.blank_view(photo),
    )
    moved = None if view is None or dehaze is None else np.abs(dehaze(view) - view).mean() * 255
    return {
        "contrast_gain": gain,
        "left_hazy": float(gain < real.STILL_HAZY),
        "sky_darkened": None if drop is None else float(drop > real.DARKENED),
        "smudged": None if moved is None else float(moved > real.SMUDGED),
    }


def harmed(dehaze: Dehaze, clear: np.ndarray, result: np.ndarray | None) -> float:
    """`result` is the dehazer's for `clear`, if the caller has it already."""
    photo = shrunk(clear, real.SIDE).clip(0, 1)
    if result is None or result.shape != photo.shape:
        result = dehaze(photo)
    return float(_decibels(result, photo) < real.UNHARMED)


def nuisance_losses(
    dehaze: Dehaze, photo: np.ndarray, result: np.ndarray, truth: np.ndarray
) -> dict[str, float]:
    """The decibels that each nuisance costs, over the picture's own area."""
    height, width = photo.shape[:2]
    results = {}
    for name, (down, across) in BARS.items():
        rows, cols = round(height * down), round(width * across)
        barred = np.pad(photo, ((rows, rows), (cols, cols), (0, 0)))
        results[name] = dehaze(barred)[rows : rows + height, cols : cols + width]
    for name, colour in LIGHTS.items():
        light = np.array(colour, np.float32)
        results[name] = (dehaze(photo * light) / light).clip(0, 1)
    plain = _decibels(result, truth)
    return {f"lost_{name}": plain - _decibels(each, truth) for name, each in results.items()}
