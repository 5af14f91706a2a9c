"""Each task's set of scores, on `H×W×3` float arrays."""

import warnings
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
import torch

from ..errors import InputError, UnavailableError, first_line, require
from ..media.tonemap import LUMINANCE
from ..nets.base import to_batch
from ..registry import Task
from .fidelity import DISPLAY_PEAK, PU_PEAK, psnr, pu_encode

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


def _haze_scores(result: np.ndarray, truth: np.ndarray) -> dict[str, float]:
    return {"psnr": psnr(to_batch(result), to_batch(truth)), "ssim": ssim(result, truth, 1)}


def _hdr_scores(result: np.ndarray, truth: np.ndarray) -> dict[str, float]:
    scores: dict[str, float] = {}
    for suffix, weights in (("", np.eye(3)), ("_y", LUMINANCE[:, None].astype(np.float64))):
        ours, theirs = (
            pu_encode(torch.from_numpy(x.clip(0, 1) @ weights)) for x in (result, truth)
        )
        scores |= {
            f"pu_psnr{suffix}": psnr(ours, theirs, PU_PEAK),
            f"pu_ssim{suffix}": ssim(ours.numpy(), theirs.numpy(), PU_PEAK),
            f"pu_mae{suffix}": (ours - theirs).abs().mean().item(),
            f"pu_mse{suffix}": (ours - theirs).square().mean().item(),
        }
    return scores


@cache
def _lpips_model() -> Any:
    lpips = require("lpips", "eval")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return lpips.LPIPS(net="alex", verbose=False)
    except OSError as error:
        raise UnavailableError(
            f"LPIPS can't download torchvision's AlexNet: {first_line(error)}"
        ) from error


def _lpips(result: np.ndarray, truth: np.ndarray) -> float:
    return _lpips_model()(to_batch(result), to_batch(truth), normalize=True).item()


@cache
def _cvvdp_model() -> Any:
    return require("pycvvdp", "eval").cvvdp(
        display_name="standard_hdr_linear", device=torch.device("cpu"), quiet=True
    )


def _cvvdp(result: np.ndarray, truth: np.ndarray) -> float:
    shown = (x.clip(0, 1) * np.float32(DISPLAY_PEAK) for x in (result, truth))
    return float(_cvvdp_model().predict(*shown, dim_order="HWC")[0])


_STANDARD = {"dehaze": _haze_scores, "hdr": _hdr_scores}
_OPTIONAL: dict[Task, dict[str, Callable[[np.ndarray, np.ndarray], float]]] = {
    "dehaze": {"lpips": _lpips},
    "hdr": {"cvvdp": _cvvdp},
}


@torch.no_grad()
def score(
    task: Task, result: np.ndarray, truth: np.ndarray, extras: Sequence[str] = ()
) -> dict[str, float]:
    for name in set(extras) - _OPTIONAL[task].keys():
        raise InputError(
            f"{name} is no {task} metric; the optional one is {', '.join(_OPTIONAL[task])}"
        )
    return _STANDARD[task](result, truth) | {
        name: _OPTIONAL[task][name](result, truth) for name in extras
    }
