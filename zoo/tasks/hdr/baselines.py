"""A classical pipeline to compare the networks with."""

import warnings

import numpy as np

from ...errors import require


def merge_and_demosaic(mosaic: np.ndarray, ratio: float) -> np.ndarray:
    """Replace badly exposed pixels from the other exposure's rows, then Menon 2007 on log values."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # colour lists the optional packages that it lacks
        menon = require("colour_demosaicing", "eval").demosaicing_CFA_Bayer_Menon2007
    frame = mosaic[..., 0]
    long = (np.arange(len(frame)) % 4 >= 2)[:, None]
    radiance = frame / np.where(long, ratio, 1)
    around = np.pad(radiance, ((2, 2), (0, 0)), mode="reflect")
    between = (around[:-4] + around[4:]) / 2
    merged = np.where(long & (frame > 0.98), np.maximum(between, radiance), radiance)
    merged = np.where(~long & (frame < 0.004) & (between < 0.98 / ratio), between, merged)
    return (np.expm1(menon(np.log1p(2000 * merged), "RGGB")) / 2000).clip(0).astype(np.float32)
