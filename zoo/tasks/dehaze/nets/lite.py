"""The edge dehazer: it reads the haze off a thumbnail, and corrects the photo with smooth maps.

The way from the guide to the maps keeps to what 8-bit accelerators take: convolutions, ReLU and ReLU6,
sums, products, small pools and enlarging by two. Every value on it is bounded.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ....nets.base import conv, relu6, rescale, without_autocast, zeroed
from ....registry.options import DehazeLiteOptions
from .guided import DECODER_WIDTHS, GuidedNet
from .mobilenet import MobileNet

WHITE = 0.85  # what the brightest part of the scene is scaled to
LEAST_TINT = 0.7  # of the mean; a stronger colour is the scene's own, not the light's
JUDGE_WIDTH = 64


def _halved(x: Tensor, times: int) -> Tensor:
    for _ in range(times):
        x = F.avg_pool2d(x, 2)
    return x


def _doubled(x: Tensor, times: int) -> Tensor:
    for _ in range(times):
        x = rescale(x, 2)
    return x


class Mix(nn.Module):
    """A fixed affine map of the channels, as a 1×1 convolution."""

    def __init__(self, matrix: Tensor, bias: float = 0.0) -> None:
        super().__init__()
        self.weight = nn.Buffer(matrix[..., None, None].contiguous(), persistent=False)
        self.bias = nn.Buffer(torch.full((len(matrix),), bias), persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        with without_autocast(x):
            return F.conv2d(x, self.weight, self.bias)


def reciprocal(channels: int, low: float, high: float, knots: int = 16) -> nn.Module:
    """`1 / x` from `low` to `high`, as straight pieces. It is flat above, and stays finite below."""
    x = low * (high / low) ** torch.linspace(0, 1, knots)
    slopes = F.pad(1 / (x[:-1] * x[1:]), (0, 1))
    heights = -slopes.diff() * x[1:]  # of each hinge `relu(1 − input / knot)`
    same = torch.eye(channels)
    return nn.Sequential(
        Mix(torch.kron(same, -1 / x[1:, None]), 1.0),
        nn.ReLU(),
        Mix(torch.kron(same, heights[None]), 1 / high),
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
        cues = _halved(_halved(fine, 1) + middle, 1) + coarse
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
        self.tint = Mix(LEAST_TINT / 3 - torch.eye(3))
        self.exposure = reciprocal(3, 0.125, 1.0)
        self.lit = Mix(torch.full((1, 3), 20.0), -3.0)  # 0 at a brightness of 0.05, and 6 at 0.15
        # Half of the detail is above the mean, so twice that half is its mean size.
        self.activity = Mix(torch.full((1, 3), 2 / 3), 0.02)
        self.boost = reciprocal(1, 0.02, 0.3)

    def _light(self, cells: Tensor) -> Tensor:
        """Each colour's brightest cell. Lamps are too small to count, and black bars don't."""
        peak = cells
        for side in (2, 2, 3):
            peak = F.max_pool2d(peak, side, side)  # Core ML's converter needs the stride stated
        return peak + F.relu(self.tint(peak))

    def _detail(self, scene: Tensor) -> Tensor:
        """The scene less its local mean. What is black has none, and counts as its surroundings."""
        lit = relu6(self.lit(scene)) * (1 / 6)
        cells, gaps = _halved(scene * lit, 4), 1 - _halved(lit, 4)
        filled = cells + gaps * cells.mean((2, 3), keepdim=True)
        for _ in range(2):
            filled = cells + gaps * _doubled(_halved(filled, 1), 1)
        return (scene - _doubled(filled, 4)) * lit

    def judged_maps(self, guide: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        light = self._light(_halved(guide, 4))
        scene = relu6(guide * (self.exposure(light) * (WHITE * 4))) * 0.25
        detail = self._detail(scene)
        # Thick haze leaves a few levels of contrast; scaled up, it looks like any other scene.
        activity = self.activity(_halved(F.relu(detail), 4))
        boost = _doubled(self.boost(_doubled(activity, 2)), 2) * 0.25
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

        # Harming a clear photo is the worse mistake, so even odds get a fifth of the change.
        amount = relu6(odds * 2.4 + 1.2) * (1 / 6)
        extra = finer * amount
        return extra + 1, change * (light * amount * (1 / WHITE)) - extra * guide, odds

    def maps(self, guide: Tensor) -> tuple[Tensor, Tensor]:
        return self.judged_maps(guide)[:2]

    def forward(self, photo: Tensor, judged: bool = False) -> Tensor | tuple[Tensor, Tensor]:  # type: ignore[override]
        """With `judged`, the judge's log odds come too."""
        gain, offset, odds = self.judged_maps(self.guide(photo))
        clear = self.apply_maps(photo, gain, offset)
        return (clear, odds) if judged else clear
