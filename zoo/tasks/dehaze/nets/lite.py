"""The edge dehazer: it reads the haze off a thumbnail, and corrects the photo with smooth maps.

The way from the guide to the maps keeps to what 8-bit accelerators take: convolutions, ReLU and ReLU6,
sums, products, small pools and enlarging by two. Every value on it is bounded.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ....nets.base import Fixed, conv, relu6, rescale, zeroed
from ....registry.options import DehazeLiteOptions
from ....strategies.base import GAIN_SCALE
from .guided import DECODER_WIDTHS, GuidedNet
from .mobilenet import MobileNet

WHITE = 0.85  # what the brightest part of the scene is scaled to
LEAST_TINT = 0.7  # of the mean; a stronger colour is the scene's own, not the light's
JUDGE_WIDTH = 64


def halved(x: Tensor, times: int) -> Tensor:
    for _ in range(times):
        x = F.avg_pool2d(x, 2)
    return x


def doubled(x: Tensor, times: int) -> Tensor:
    for _ in range(times):
        x = rescale(x, 2)
    return x


def filled_cells(cells: Tensor, lit: Tensor) -> Tensor:
    """`cells` are the means of what is lit. What is black counts as its surroundings."""
    less = halved(lit, 4) - 1
    filled = cells - less * cells.mean((2, 3), keepdim=True)
    for _ in range(2):
        filled = cells - less * doubled(halved(filled, 1), 1)
    return filled


def share_for(odds: Tensor) -> Tensor:
    """Harming a clear photo is the worse mistake, so even odds get a fifth of the change."""
    return relu6(odds * 2.4 + 1.2) * (1 / 6)


def mix(matrix: Tensor, bias: float = 0.0) -> Fixed:
    """An affine map of the channels."""
    return Fixed(matrix[..., None, None], torch.full((len(matrix),), bias))


def reciprocal(channels: int, low: float, high: float, knots: int = 16) -> nn.Module:
    """`1 / x` from `low` to `high`, as straight pieces. It is flat above, and stays finite below."""
    x = low * (high / low) ** torch.linspace(0, 1, knots)
    slopes = F.pad(1 / (x[:-1] * x[1:]), (0, 1))
    heights = -slopes.diff() * x[1:]  # of each hinge `relu(1 − input / knot)`
    same = torch.eye(channels)
    return nn.Sequential(
        mix(torch.kron(same, -1 / x[1:, None]), 1.0),
        nn.ReLU(),
        mix(torch.kron(same, heights[None]), 1 / high),
    )


class Judge(nn.Module):
    """The encoder's three coarsest features → the log odds that the scene is hazy, `N×1×1×1`."""

    def __init__(self) -> None:
        super().__init__()
        self.cues = nn.ModuleList(conv(c, JUDGE_WIDTH, 1) for c in MobileNet.channels[-3:])
        self.light = conv(3, JUDGE_WIDTH, 1)
        self.weigh = nn.Sequential(conv(JUDGE_WIDTH, JUDGE_WIDTH, 1), nn.ReLU())
        self.odds = zeroed(conv(JUDGE_WIDTH, 1, 1))

    def forward(self, features: list[Tensor], light: Tensor) -> Tensor:
        fine, middle, coarse = (
            F.relu(cue(x)) for cue, x in zip(self.cues, features[-3:], strict=True)
        )
        cues = halved(halved(fine, 1) + middle, 1) + coarse
        return self.odds(self.weigh(cues.mean((2, 3), keepdim=True) + self.light(light))) * 4


class DehazeLite(GuidedNet):
    """It works on the guide divided by the scene's light, so dim and tinted scenes look like any other.

    A judge decides whether there is haze at all. The maps can then be bold where there is, and a
    clear photo comes back exactly.
    """

    dropout = 0.1

    def __init__(self, options: DehazeLiteOptions) -> None:
        super().__init__(options)
        self.context = zeroed(conv(3, DECODER_WIDTHS[-1], 1))
        self.judge = Judge()
        self.tint = mix(LEAST_TINT / 3 - torch.eye(3))
        self.exposure = reciprocal(3, 0.125, 1.0)
        self.lit = mix(torch.full((1, 3), 20.0), -3.0)  # 0 at a brightness of 0.05, and 6 at 0.15
        # Half of the detail is above the mean, so twice that half is its mean size.
        self.activity = mix(torch.full((1, 3), 2 / 3), 0.02)
        self.boost = reciprocal(1, 0.02, 0.3)

    def light(self, cells: Tensor) -> Tensor:
        """Each colour's brightest cell. Lamps are too small to count, and black bars don't."""
        peak = cells
        for side in (2, 2, 3):
            peak = F.max_pool2d(peak, side, side)  # Core ML's converter needs the stride stated
        return peak + F.relu(self.tint(peak))

    def lit_share(self, scene: Tensor) -> Tensor:
        return relu6(self.lit(scene)) * (1 / 6)

    def gain_for(self, rise: Tensor) -> Tensor:
        """What brings detail to a usual size, from the cells' means of its part above zero."""
        return doubled(self.boost(doubled(self.activity(rise), 2)), 2) * 0.25

    def changes(self, guide: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The gain less 1 that finer detail gets, the guide's own change, and the judge's log odds."""
        light = self.light(halved(guide, 4))
        scene = relu6(guide * (self.exposure(light) * (WHITE * 4))) * 0.25
        lit = self.lit_share(scene)
        detail = (scene - doubled(filled_cells(halved(scene * lit, 4), lit), 4)) * lit
        # Thick haze leaves a few levels of contrast; scaled up, it looks like any other scene.
        boost = self.gain_for(halved(F.relu(detail), 4))
        detail = relu6(detail * boost * 3 + 3) * (1 / 3) - 1
        x = torch.cat([scene * (1 / 0.225) - 2, detail * 4], dim=1)

        features, centred = self.encode(x), light * 4 - 3
        odds = self.judge(features, centred).to(guide.dtype)
        predicted = self.decode(x, features, self.context(centred))
        veil, shift, red, green, blue, bands = predicted.split([1, 3, 3, 3, 3, 3], dim=1)
        contrast, texture, sharpness = bands.split(1, dim=1)

        # `veil` alone takes away a haze of the light's colour; `shift` tints it, and the matrix
        # brings back colour.
        r, g, b = detail.split(1, dim=1)
        change = veil * 2 * (scene - WHITE) + shift + contrast * detail
        change = change + red * r + green * g + blue * b
        # What is finer than the guide has a gain of its own, so that noise need not be amplified.
        finer = relu6((veil + sharpness) * 2 + (contrast + texture) * boost + 1) - 1
        amount = share_for(odds)
        return finer * amount, change * (light * amount * (1 / WHITE)), odds

    def judged_maps(self, guide: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        extra, change, odds = self.changes(guide)
        return extra + 1, change - extra * guide, odds

    def core(self) -> nn.Module:
        return Core(self)

    def integer_core(self) -> nn.Module:
        from .integer import IntegerCore

        return IntegerCore(self)

    def maps(self, guide: Tensor) -> tuple[Tensor, Tensor]:
        return self.judged_maps(guide)[:2]

    def forward(self, photo: Tensor, judged: bool = False) -> Tensor | tuple[Tensor, Tensor]:  # type: ignore[override]
        """With `judged`, the judge's log odds come too."""
        gain, offset, odds = self.judged_maps(self.guide(photo))
        clear = self.apply_maps(photo, gain, offset)
        return (clear, odds) if judged else clear


class Core(nn.Module):
    """`N×side×side×3` → `N×side×side×4`, as in `Guided.contract`."""

    def __init__(self, net: DehazeLite) -> None:
        super().__init__()
        self.net = net

    def forward(self, guide: Tensor) -> Tensor:
        extra, change, _ = self.net.changes(guide.permute(0, 3, 1, 2))
        return torch.cat([extra * (1 / GAIN_SCALE), change], dim=1).permute(0, 2, 3, 1)
