"""`dehaze_lite`'s core with its sums and products in the order that suits 8 bits.

Thick haze leaves a few levels of detail, and each rounding of that is amplified many times. So detail is
taken from the guide's own integers, and scaled once. That, and a plainer way to enlarge the local mean, differ slightly from the float core.
"""

import copy
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ....nets.base import Fixed, relu6, rescale, within
from ....strategies.base import GAIN_SCALE
from .lite import WHITE, DehazeLite, filled_cells, halved, mix, share_for

USUAL = 2.0  # the most exposure that a scene by day gets; what dim ones need more has coarser steps
VEIL, SHIFT, COLOURS, CONTRAST, TEXTURE, SHARPNESS = 0, 1, 4, 13, 14, 15  # the head's channels


def _then(layer: Any, matrix: Tensor, bias: float = 0.0) -> nn.Conv2d:
    """A 1×1 convolution that gives `matrix` times `layer`'s outputs."""
    weight = matrix @ layer.weight.detach().flatten(1)
    return Fixed(weight[..., None, None], matrix @ layer.bias.detach() + bias).as_conv()


class Cells(nn.Module):
    """The means of 16×16 pixels. A pool's results are often halves, which runtimes round up; on other grids they are not."""

    def __init__(self, *tops: float) -> None:
        super().__init__()
        self.tops = tops
        # Dense, since Hexagon gets the depthwise form wrong.
        kernel = torch.eye(3)[..., None, None].repeat(1, 1, 2, 2) / 4
        self.halve = Fixed(kernel, torch.zeros(3), stride=2).as_conv()

    def forward(self, x: Tensor) -> Tensor:
        for top in self.tops:
            x = within(self.halve(x), 0.0, top)
        return x


def _detail(part: Tensor, lit: Tensor, cells: Cells, most: float) -> Tensor:
    # Two steps, not four, since each one rounds. Accelerators enlarge by at most eight.
    mean = rescale(rescale(filled_cells(cells(within(part * lit, 0.0, cells.tops[-1])), lit), 2), 8)
    ends = -most * 256 / 255, most * 254 / 255  # with steps that divide the guide's own
    return within(within(part - mean, *ends) * lit, *ends)


class IntegerCore(nn.Module):
    def __init__(self, net: DehazeLite) -> None:
        super().__init__()
        self.net = net = copy.deepcopy(net)
        *hinges, total = net.exposure.children()
        self.hinges, same = nn.Sequential(*hinges), torch.eye(3)
        self.usual = _then(total, same * (WHITE * 6 / USUAL))
        self.more = _then(total, same * WHITE, -USUAL)
        # Each use of the head is a layer, and so has a range of its own.
        rows, head = torch.eye(16) * 0.25, net.head
        self.veil = _then(head, rows[[VEIL] * 3] * 2)
        self.shift = _then(head, rows[SHIFT : SHIFT + 3])
        self.matrix = _then(head, rows[COLOURS:CONTRAST] + same.view(9, 1) * rows[CONTRAST])
        self.flat = _then(head, (rows[[VEIL]] + rows[SHARPNESS]) * 2, 1.0)
        self.boosted = _then(head, rows[[CONTRAST]] + rows[TEXTURE])
        self.spread, self.gather = mix(same.repeat_interleave(3, 0) / 4), mix(same.repeat(1, 3))
        self.grey = mix(torch.ones(3, 1))
        self.near, self.far = Cells(0.259, 0.253, 0.265, 0.25), Cells(1.0, 1.0, 1.0, 1.0)
        self.rises = Cells(0.37, 0.31, 0.23, 0.17)
        del net.head, net.exposure

    def forward(self, guide: Tensor) -> Tensor:
        net, guide = self.net, guide.permute(0, 3, 1, 2)
        light = net.light(halved(guide, 4))
        hinges = self.hinges(light)
        usual, more = relu6(self.usual(hinges)) * (USUAL / 6), F.relu(self.more(hinges))

        def exposed(x: Tensor, *ends: float) -> Tensor:
            return within(within(x * usual, *ends) + within(x * more, *ends), *ends)

        scene = relu6(exposed(guide, 0.0, 1.5) * 4) * 0.25
        lit = self.grey(net.lit_share(scene))
        # Thick haze lies within a quarter of the range, and that part gets steps four times as fine.
        floor = within(
            F.relu(within(guide.mean((2, 3), keepdim=True), 0.0, 1.0) - 32 / 255), 0.0, 1.0
        )
        near = within(relu6((guide - floor) * 24) * (1 / 24), 0.0, 0.25)
        far = within(guide - near, 0.0, 1.0)
        fine, coarse = _detail(near, lit, self.near, 0.25), _detail(far, lit, self.far, 0.5)
        boost = net.gain_for(self.rises(within(F.relu(exposed(fine + coarse, 0.0, 0.4)), 0.0, 0.4)))
        boosts = self.grey(boost)
        scaled = [within(part * boosts, -1.0, 1.0) for part in (fine, coarse)]
        detail = exposed(within(scaled[0] + scaled[1], -1.0, 1.0), -1.0, 1.0)
        detail = relu6(detail * 3 + 3) * (4 / 3) - 4
        x = torch.cat([scene * (1 / 0.225) - 2, detail], dim=1)

        features, centred = net.encoder(x), light * 4 - 3
        amount = share_for(net.judge(features, centred))
        y = net.refined(x, features, net.context(centred))
        colour = self.gather(self.matrix(y) * self.spread(detail))
        change = self.veil(y) * (scene - WHITE) + self.shift(y) + colour
        finer = relu6(self.flat(y) + self.boosted(y) * boost) - 1
        extra = finer * (amount * (1 / GAIN_SCALE))
        change = change * (within(light * amount, 0.0, 1.0) * (1 / WHITE))
        return torch.cat([extra, change], dim=1).permute(0, 2, 3, 1)
