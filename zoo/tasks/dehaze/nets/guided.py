"""What both revisions of `dehaze_lite` share: the trunk, and the way from maps to a photo."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ....nets.base import Network, conv, rescale, resize, zeroed
from ....registry.options import DehazeLiteOptions
from ....strategies import SAMPLED_SIDE
from .mobilenet import MobileNet

DECODER_WIDTHS = (16, 32, 48, 64, 96)


class Decoder(nn.Module):
    """Merges the encoder's features from coarse to fine, after adding what the whole scene says."""

    def __init__(self) -> None:
        super().__init__()
        widths, top = DECODER_WIDTHS, DECODER_WIDTHS[-1]
        self.lateral = nn.ModuleList(
            conv(c, w, 1) for c, w in zip(MobileNet.channels, widths, strict=True)
        )
        self.scene = nn.Sequential(conv(MobileNet.channels[-1], top, 1), nn.ReLU())
        self.scene_bias = nn.ModuleList(conv(top, w, 1) for w in widths)
        self.mix = nn.ModuleList(conv(w, w) for w in widths)
        self.narrow = nn.ModuleList(
            conv(w, finer, 1) for w, finer in zip(widths, (widths[0], *widths[:-1]), strict=True)
        )

    def forward(self, features: list[Tensor], context: Tensor | None = None) -> Tensor:
        scene = self.scene(features[-1]).mean((2, 3), keepdim=True)
        if context is not None:
            scene = scene + context
        coarser: Tensor | None = None
        for level in reversed(range(len(features))):
            x = self.lateral[level](features[level]) + self.scene_bias[level](scene)
            if coarser is not None:
                x = x + coarser
            x = x + F.relu(self.mix[level](F.relu(x)))
            coarser = rescale(self.narrow[level](x), 2).to(x.dtype)
        assert coarser is not None
        return coarser


class Maps(nn.Module):
    """`N×3×side×side` guide → its gain and offset as four channels."""

    def __init__(self, net: "GuidedNet") -> None:
        super().__init__()
        self.net = net

    def forward(self, guide: Tensor) -> Tensor:
        return torch.cat(self.net.maps(guide), dim=1)


class GuidedNet(Network):
    """`N×3×H×W` RGB in 0–1 → `gain · photo + offset`, clipped outside training.

    The maps come from the guide: the photo squeezed to a square, so that its size does not matter.
    """

    dropout: float

    def __init__(self, options: DehazeLiteOptions) -> None:
        super().__init__()
        self.side = options.guide_side
        width = DECODER_WIDTHS[0]
        self.encoder = MobileNet(inputs=6)
        self.decoder = Decoder()
        self.edges = conv(6, width)
        self.refine = conv(width, width)
        self.head = zeroed(conv(width, 16, 1))

    def encode(self, x: Tensor) -> list[Tensor]:
        features = self.encoder(x)
        return [F.dropout2d(f, self.dropout) for f in features] if self.training else features

    def refined(self, x: Tensor, features: list[Tensor], context: Tensor | None) -> Tensor:
        y = self.decoder(features, context) + self.edges(x)
        return y + F.relu(self.refine(F.relu(y)))

    def decode(self, x: Tensor, features: list[Tensor], context: Tensor | None = None) -> Tensor:
        """Sixteen numbers for each pixel of `x`."""
        return self.head(self.refined(x, features, context)).to(x.dtype) * 0.25

    def maps(self, guide: Tensor) -> tuple[Tensor, Tensor]:
        """The guide → its gain (`N×1`) and offset (`N×3`) at that size."""
        raise NotImplementedError

    def core(self) -> nn.Module:
        return Maps(self)

    def guide(self, photo: Tensor) -> Tensor:
        # Sampling finely and then averaging stands in for antialiasing, which edge runtimes lack.
        sampled = 2 * self.side if self.training else SAMPLED_SIDE  # crops are small
        return F.avg_pool2d(resize(photo, sampled, sampled), sampled // self.side)

    def apply_maps(self, photo: Tensor, gain: Tensor, offset: Tensor) -> Tensor:
        height, width = photo.shape[-2:]
        clear = photo * resize(gain, height, width) + resize(offset, height, width)
        return clear if self.training else clear.clamp(0, 1)

    def on_levels(self, photo: Tensor) -> Tensor:
        # The scaling is done on the small maps, not on every pixel.
        gain, offset = self.maps(self.guide(photo) * (1 / 255))
        size = photo.shape[-2:]
        return (photo * resize(gain, *size) + resize(offset * 255 + 0.5, *size)).clamp(0, 255)

    def forward(self, photo: Tensor) -> Tensor:
        return self.apply_maps(photo, *self.maps(self.guide(photo)))
