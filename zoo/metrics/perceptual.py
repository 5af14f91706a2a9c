"""SSIM and LPIPS, on `H×W×3` float arrays."""

import warnings
from functools import cache
from typing import Any

import numpy as np

from ..errors import InputError, UnavailableError, first_line, require
from ..nets.base import to_batch

SSIM_WINDOW = 11


def ssim(result: np.ndarray, truth: np.ndarray, peak: float) -> float:
    from skimage.metrics import structural_similarity

    if min(truth.shape[:2]) < SSIM_WINDOW:
        raise InputError(f"SSIM needs pictures of at least {SSIM_WINDOW}×{SSIM_WINDOW}")
    return float(
        structural_similarity(
            result,
            truth,
            data_range=peak,
            channel_axis=2,
            gaussian_weights=True,
            use_sample_covariance=False,
        )
    )


@cache
def _lpips_model() -> Any:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return require("lpips", "eval").LPIPS(net="alex", verbose=False)
    except OSError as error:
        raise UnavailableError(
            f"LPIPS can't download torchvision's AlexNet: {first_line(error)}"
        ) from error


def lpips(result: np.ndarray, truth: np.ndarray) -> float:
    return _lpips_model()(to_batch(result), to_batch(truth), normalize=True).item()
