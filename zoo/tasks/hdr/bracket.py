"""The HDR paper's way to make data: interleave a real short and long exposure, and merge them."""

from pathlib import Path

import numpy as np

from ...errors import InputError
from ...media.photos import read_rgb
from ...media.pixels import to_unit
from ...nets.base import to_batch, to_picture
from . import DEFAULT_RATIO
from .capture import bayer, long_rows
from .response import TIMES_FILE, estimate_response, exposure_times, load_response

Simulated = tuple[np.ndarray, np.ndarray, float]  # H×W×1 frame, H×W×3 truth, ratio


def choose_pair(folder: Path, ratio: float | None) -> list[Path]:
    """Of a bracket's pairs near the wanted ratio, the one that exposes the most pixels well."""
    times, wanted = exposure_times(folder), ratio or DEFAULT_RATIO
    pairs = [(a, b) for a in times for b in times if times[b] > times[a]]
    error = {pair: abs(np.log(times[pair[1]] / times[pair[0]] / wanted)) for pair in pairs}
    near = [pair for pair in pairs if error[pair] <= min(error.values()) + 0.1]
    good = {
        path: 1 - np.abs(2 * to_unit(read_rgb(path)[::8, ::8]) - 1) for path in set(sum(near, ()))
    }
    return list(max(near, key=lambda pair: np.maximum(good[pair[0]], good[pair[1]]).mean()))


def interleave(paths: list[Path], ratio: float | None, response: str | None) -> Simulated:
    """Two pictures, in either order. Their folder's bracket gives any ratio or response left out."""
    (short, short_path), (long, long_path) = sorted(
        ((read_rgb(p), p) for p in paths), key=lambda x: to_unit(x[0]).mean()
    )
    if (short.shape, short.dtype) != (long.shape, long.dtype):
        raise InputError(f"{short_path} and {long_path} differ in size or bit depth")
    if ratio is None:
        times = {path.resolve(): t for path, t in exposure_times(short_path.parent).items()}
        if not {path.resolve() for path in paths} <= times.keys():
            raise InputError(
                f"the exposure times of {short_path.name} and {long_path.name} are unknown; give --ratio"
            )
        ratio = times[long_path.resolve()] / times[short_path.resolve()]
    values = [to_unit(short), to_unit(long)]
    linear = values
    if short.dtype == np.uint8:
        curve = (
            load_response(response)
            if response
            else _own_response({short_path: 1, long_path: ratio})
        )
        linear = [curve[picture, np.arange(3)] for picture in (short, long)]

    # Debevec's hat weights. Where both pictures are at an end, the short one knows the highlights.
    weights = [1 - np.abs(2 * value - 1) for value in values]
    weights[0] += 1e-3 * (values[1] > 0.5)
    weights[1] += 1e-3 * (values[1] <= 0.5)
    truth = (weights[0] * linear[0] + weights[1] * linear[1] / ratio) / (weights[0] + weights[1])
    dark, bright = (bayer(to_batch(picture)) for picture in linear)
    return to_picture(dark.lerp(bright, long_rows(dark))), truth.astype(np.float32), ratio


def _own_response(pair: dict[Path, float]) -> np.ndarray:
    """From the whole bracket if the pair is part of one: two exposures pin the curve down poorly."""
    folder = next(iter(pair)).parent
    return estimate_response(exposure_times(folder) if (folder / TIMES_FILE).is_file() else pair)
