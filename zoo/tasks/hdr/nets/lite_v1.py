"""The first revision of `svc_lite`, for `v1` and the runs made from it."""

from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ....nets.base import (
    Network,
    Phase,
    Residual,
    conv,
    crop_like,
    without_autocast,
    zeroed,
)
from ....nets.svc import SVC
from ....registry.options import SvcLiteOptions
from .. import DEFAULT_RATIO
from ..encoding import CELL
from . import exposure
from .cells import bilinear_demosaic, complete_cells


class SvcLiteV1(Network):
    """`N×1×H×W` RGGB at phase 0, in 0–1 → `N×3×H×W` radiance, 1.0 where the short rows clip.

    On log values, the result is one linear SVC, plus a correction, plus further SVCs times weights.
    The trunk predicts the correction and the weights, and everything stays in 4×4 cells until the end.
    """

    def __init__(self, options: SvcLiteOptions) -> None:
        super().__init__()
        width, outputs = options.width, 3 * CELL**2
        self.rows = Phase(4, axis=2)
        self.base = bilinear_demosaic(SVC)
        self.details = nn.ModuleList(SVC(1, 3, 5, bias=False) for _ in range(options.filters))
        self.stem = nn.Conv2d(2, width, 2 * CELL, CELL, CELL // 2)
        self.blocks = nn.Sequential(*(Residual(width) for _ in range(options.blocks)))
        self.correction = zeroed(conv(width, outputs, 1))
        self.blends = nn.ModuleList(zeroed(conv(width, outputs, 1)) for _ in range(options.filters))
        # Edges are faint beside brightness, so the filters start out high-pass.
        for kernel in (*self.details.parameters(), self.stem.weight):
            kernel.data -= kernel.data.mean((-2, -1), keepdim=True)
        self.stem.weight.data[:, 0] *= 4

    def forward(self, mosaic: Tensor, ratio: Tensor | float = DEFAULT_RATIO) -> Tensor:
        frame = complete_cells(mosaic)
        long = exposure.long_rows(self.rows(frame))
        values = exposure.compress(frame / exposure.row_exposure(long, ratio))
        # A clipped long pixel is at least as bright as it reads, and likely as its short neighbours.
        clipped = exposure.fullness(frame) * long
        around = F.pad(values, (0, 0, 2, 2), mode="replicate")
        height = values.shape[2]
        between = (around[:, :, :height] + around[:, :, 4 : height + 4]) * 0.5
        values = values + clipped * F.relu(between - values)

        x = self.blocks(self.stem(torch.cat([values - 0.5, clipped], dim=1)))
        # These carry the picture itself, which bfloat16 would band.
        with without_autocast(x):
            cells = self.base.packed(values)
            details = [cast(SVC, svc).packed(values) for svc in self.details]
        cells = cells + self.correction(x) * 0.25
        for detail, blend in zip(details, self.blends, strict=True):
            cells = cells + detail * blend(x)
        return crop_like(F.pixel_shuffle(exposure.expand(cells, self.training), CELL), mosaic)
