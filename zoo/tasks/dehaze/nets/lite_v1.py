"""The first revision of `dehaze_lite`, for `v1` and the runs made from it."""

import torch
from torch import Tensor
from torch.nn import functional as F

from ....nets.base import rescale
from .guided import GuidedNet


def _local_mean(thumb: Tensor) -> Tensor:
    coarse = F.avg_pool2d(thumb, 8)
    coarse = F.avg_pool2d(F.pad(coarse, (1, 1, 1, 1), mode="replicate"), 3, stride=1)
    return rescale(coarse, 8)


class DehazeLiteV1(GuidedNet):
    """Three bands of detail get gains of their own, so that shapes are amplified more than noise."""

    dropout = 0.3

    def maps(self, guide: Tensor) -> tuple[Tensor, Tensor]:
        thumb = F.avg_pool2d(guide, 2)
        detail = thumb - _local_mean(thumb)
        # Thick haze leaves a few levels of contrast; scaled up, it looks like any other scene.
        boost = 1 / (_local_mean(detail.abs().mean(1, keepdim=True)) + 0.02)
        detail = detail * boost
        x = torch.cat([(thumb - 0.45) * (1 / 0.225), detail], dim=1)

        predicted = self.decode(x, self.encode(x))
        veil, shift, red, green, blue, bands = predicted.split([1, 3, 3, 3, 3, 3], dim=1)

        # `veil` alone inverts a white haze; `shift` tints it, and the matrix brings back colour.
        r, g, b = (detail * 0.25).split(1, dim=1)
        clear = thumb + veil * 2 * (thumb - 1) + shift + red * r + green * g + blue * b
        contrast, middle, fine = bands.split(1, dim=1)
        clear = clear + contrast * detail * 0.25
        gain = 1 + veil * 2
        middle_gain = gain + (contrast + middle) * boost * 0.25
        fine_gain = rescale(gain + (contrast + middle + fine) * boost * 0.25, 2)
        clear = rescale(clear, 2) + rescale(middle_gain, 2) * (guide - rescale(thumb, 2))
        return fine_gain, clear - fine_gain * guide
