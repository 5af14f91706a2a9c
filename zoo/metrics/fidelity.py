"""PSNR and the PU21 encoding, on tensors so that losses and validation can share them."""

import math

from torch import Tensor

DISPLAY_PEAK = 4000.0  # cd/m² shown for radiance 1
PU_PEAK = 256.0
PU_DARKEST, PU_BRIGHTEST = 0.005, 10000.0
MAX_DECIBELS = 100.0  # equal pictures score this, so that means and JSON stay finite

# "banding_glare" in Mantiuk and Azimi 2021.
_P = (
    0.353487901,
    0.3734658629,
    8.277049286e-05,
    0.9062562627,
    0.09150303166,
    0.9099517204,
    596.3148142,
)


def pu21(luminance: Tensor) -> Tensor:
    """cd/m² → perceptually uniform units."""
    p1, p2, p3, p4, p5, p6, p7 = _P
    y = luminance.clamp(PU_DARKEST, PU_BRIGHTEST) ** p4
    return p7 * (((p1 + p2 * y) / (1 + p3 * y)) ** p5 - p6)


def pu_encode(radiance: Tensor) -> Tensor:
    return pu21(radiance.clamp(0, 1) * DISPLAY_PEAK)


def psnr(result: Tensor, truth: Tensor, peak: float = 1.0) -> float:
    error = (result.double() - truth.double()).square().mean().item()
    return -10 * math.log10(max(error / peak**2, 10 ** (-MAX_DECIBELS / 10)))


def pu_psnr(result: Tensor, truth: Tensor) -> float:
    return psnr(pu_encode(result), pu_encode(truth), PU_PEAK)
