"""The edge HDR networks: a small trunk at quarter size blends SVC filters pixel by pixel.

Between the log and its inverse there are only convolutions, ReLUs, sums and products.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ....nets.base import Network, Phase, Residual, conv, crop_like, lower, zeroed
from ....registry.options import SvcLiteOptions
from .. import DEFAULT_RATIO
from ..encoding import CELL
from . import cells, exposure
from .cells import PIXELS, CellFilter


class Body(nn.Module):
    """`N×32×h×w` cells of log values and flags → `N×48×h×w` cells of log RGB.

    The result is one linear filter, plus a correction, plus further filters times weights. The trunk
    predicts the correction and the weights.
    """

    def __init__(self, options: SvcLiteOptions) -> None:
        super().__init__()
        width, outputs, filters = options.width, 3 * PIXELS, range(options.filters)
        self.cues, self.mend = cells.cues(), cells.mending()
        self.base = cells.bilinear_demosaic(CellFilter)
        self.details = nn.ModuleList(CellFilter(1, 3, 5, bias=False) for _ in filters)
        self.stem = nn.Conv2d(cells.CUES, width, 2)
        self.blocks = nn.Sequential(*(Residual(width) for _ in range(options.blocks)))
        self.correction = zeroed(conv(width, outputs, 1))
        self.blends = nn.ModuleList(zeroed(conv(width, outputs, 1)) for _ in filters)
        # Edges are faint beside brightness, so the filters start out high-pass.
        for kernel in self.details.parameters():
            kernel.data -= kernel.data.mean((-2, -1), keepdim=True)
        seen = self.stem.weight.data[:, cells.VALUES]
        seen.sub_(seen.mean((1, 2, 3), keepdim=True)).mul_(5)
        self.stem.weight.data[:, cells.FILL] = seen[:, cells.LONG]
        self.stem.weight.data[:, cells.EXCESS] = -seen

    def forward(self, planes: Tensor) -> Tensor:
        cues = F.relu(self.cues(planes))
        values, x = self.mend(cues), self.blocks(self.stem(cues))
        # The small terms are summed first, where 8 bits have finer steps.
        change = self.correction(x)
        for detail, blend in zip(self.details, self.blends, strict=True):
            change = change + detail(values) * blend(x)
        return self.base(values) + change


class Core(nn.Module):
    """`N×h×w×32` → `N×h×w×48`. The channels run over a cell's rows, then its columns, then a pixel's numbers."""

    def __init__(self, body: Body) -> None:
        super().__init__()
        self.body = body = lower(body)
        body.cues.weight.data = body.cues.weight[:, _interleaved(2)]
        for layer in (body.base, *body.details, body.correction, *body.blends):
            for tensor in (*layer.parameters(), *layer.buffers()):
                tensor.data = tensor.data[_interleaved(3)]

    def forward(self, planes: Tensor) -> Tensor:
        return self.body(planes.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)


def _interleaved(kinds: int) -> Tensor:
    return torch.arange(kinds * PIXELS).view(kinds, PIXELS).T.flatten()


class SvcLite(Network):
    """`N×1×H×W` RGGB at phase 0, in 0–1 → `N×3×H×W` radiance, 1.0 where the short rows clip."""

    def __init__(self, options: SvcLiteOptions) -> None:
        super().__init__()
        self.rows = Phase(4, axis=2)
        self.pack, self.body = cells.packing(2), Body(options)

    def core(self) -> nn.Module:
        return Core(self.body)

    def forward(self, mosaic: Tensor, ratio: Tensor | float = DEFAULT_RATIO) -> Tensor:
        frame = cells.complete_cells(mosaic)
        long = exposure.long_rows(self.rows(frame))
        values = exposure.compress(frame / exposure.row_exposure(long, ratio))
        planes = self.pack(torch.cat([values, exposure.fullness(frame)], dim=1))
        radiance = exposure.expand(self.body(planes), self.training)
        return crop_like(F.pixel_shuffle(radiance, CELL), mosaic)
