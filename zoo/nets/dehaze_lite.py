"""The edge dehazer: it reads the haze off a thumbnail, and corrects the photo with smooth maps."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..registry.architectures import GUIDE_SIDE
from ..registry.options import Options
from .base import Network, conv, rescale, resize, zeroed
from .mobilenet import MobileNet

# The photo is squeezed to a square, so the estimate does not depend on its size.
SAMPLED = 2 * GUIDE_SIDE
DROPOUT = 0.3  # a few hundred training scenes are otherwise learned by heart
DECODER_WIDTHS = (16, 32, 48, 64, 96)


def _local_mean(thumb: Tensor) -> Tensor:
    coarse = F.avg_pool2d(thumb, 8)
    coarse = F.avg_pool2d(F.pad(coarse, (1, 1, 1, 1), mode="replicate"), 3, stride=1)
    return rescale(coarse, 8)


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

    def forward(self, features: list[Tensor]) -> Tensor:
        scene = self.scene(features[-1]).mean((2, 3), keepdim=True)
        coarser: Tensor | None = None
        for level in reversed(range(len(features))):
            x = self.lateral[level](features[level]) + self.scene_bias[level](scene)
            if coarser is not None:
                x = x + coarser
            x = x + F.relu(self.mix[level](F.relu(x)))
            coarser = rescale(self.narrow[level](x), 2).to(x.dtype)
        assert coarser is not None
        return coarser


class DehazeLite(Network):
    """`N×3×H×W` RGB in 0–1 → the same, clipped outside training.

    The result is `gain · photo + offset`. Three bands of detail get gains of their own, so that thick
    haze can have its shapes amplified more than its noise.
    """

    def __init__(self, options: Options) -> None:
        super().__init__()
        width = DECODER_WIDTHS[0]
        self.encoder = MobileNet(inputs=6)
        self.decoder = Decoder()
        self.edges = conv(6, width)
        self.refine = conv(width, width)
        self.head = zeroed(conv(width, 16, 1))

    def maps(self, guide: Tensor) -> tuple[Tensor, Tensor]:
        """The photo at `GUIDE_SIDE` → its gain (`N×1`) and offset (`N×3`) at that size."""
        thumb = F.avg_pool2d(guide, 2)
        detail = thumb - _local_mean(thumb)
        # Thick haze leaves a few levels of contrast; scaled up, it looks like any other scene.
        boost = 1 / (_local_mean(detail.abs().mean(1, keepdim=True)) + 0.02)
        detail = detail * boost
        x = torch.cat([(thumb - 0.45) * (1 / 0.225), detail], dim=1)

        features = self.encoder(x)
        if self.training:
            features = [F.dropout2d(feature, DROPOUT) for feature in features]
        x = self.decoder(features) + self.edges(x)
        x = x + F.relu(self.refine(F.relu(x)))
        predicted = self.head(x).to(guide.dtype) * 0.25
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

    def forward(self, photo: Tensor) -> Tensor:
        # Sampling finely and then averaging stands in for antialiasing, which edge runtimes lack.
        gain, offset = self.maps(F.avg_pool2d(resize(photo, SAMPLED, SAMPLED), 2))
        height, width = photo.shape[-2:]
        clear = photo * resize(gain, height, width) + resize(offset, height, width)
        return clear if self.training else clear.clamp(0, 1)
