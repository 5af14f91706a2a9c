"""The dehazing networks of Das and Dutta 2020: DMPHN and DMSHN."""

from collections import OrderedDict

import torch
from torch import Tensor, nn

from ....nets.base import Network, PadTo, Residual, conv, crop_like, rescale
from ....registry.options import DmshnOptions, Options

ROWS, COLUMNS = 2, 3


def _numbered(layers: dict[int, nn.Module]) -> nn.Sequential:
    """The layers, under the names that they have in the authors' checkpoints."""
    return nn.Sequential(OrderedDict((f"layer{n}", layer) for n, layer in layers.items()))


def encoder() -> nn.Sequential:
    return _numbered({
        1: conv(3, 32), 2: Residual(32), 3: Residual(32),
        5: conv(32, 64, stride=2), 6: Residual(64), 7: Residual(64),
        9: conv(64, 128, stride=2), 10: Residual(128), 11: Residual(128),
    })  # fmt: skip


def decoder() -> nn.Sequential:
    return _numbered({
        13: Residual(128), 14: Residual(128), 16: nn.ConvTranspose2d(128, 64, 4, 2, 1),
        17: Residual(64), 18: Residual(64), 20: nn.ConvTranspose2d(64, 32, 4, 2, 1),
        21: Residual(32), 22: Residual(32), 24: conv(32, 3),
    })  # fmt: skip


class Hierarchy(Network):
    """Three encoder–decoder pairs. `N×3×H×W` RGB in 0–1 → the same, clipped outside training."""

    def __init__(self, multiple: int, own_first_level: bool = True) -> None:
        super().__init__()
        self.pad = PadTo(multiple, "replicate")
        self.encoder_lv3, self.decoder_lv3 = encoder(), decoder()
        self.encoder_lv2, self.decoder_lv2 = encoder(), decoder()
        if own_first_level:
            self.encoder_lv1, self.decoder_lv1 = encoder(), decoder()

    def levels(self, image: Tensor) -> Tensor:
        raise NotImplementedError

    def forward(self, photo: Tensor) -> Tensor:
        centred = self.pad(photo) - 0.5
        clear = crop_like(self.levels(centred), photo).to(photo.dtype) + 0.5
        return clear if self.training else clear.clamp(0, 1)


class Dmphn(Hierarchy):
    """Equations 2–11: quarters, then halves, then the whole picture."""

    def __init__(self, options: Options) -> None:
        super().__init__(multiple=8)

    def levels(self, image: Tensor) -> Tensor:
        height, width = image.shape[-2:]
        features = []
        for half in (image[:, :, : height // 2], image[:, :, height // 2 :]):
            quarters = (half[..., : width // 2], half[..., width // 2 :])
            p3 = torch.cat([self.encoder_lv3(quarter) for quarter in quarters], COLUMNS)
            features.append(self.encoder_lv2(half + self.decoder_lv3(p3)) + p3)
        p2 = torch.cat(features, ROWS)
        return self.decoder_lv1(self.encoder_lv1(image + self.decoder_lv2(p2)) + p2)


class Dmshn(Hierarchy):
    """Equations 12–19: quarter scale, then half, then full."""

    def __init__(self, options: DmshnOptions) -> None:
        super().__init__(multiple=16, own_first_level=options.wiring == "paper")
        self.wiring = options.wiring

    def levels(self, image: Tensor) -> Tensor:
        half = rescale(image, 0.5)
        f3 = self.encoder_lv3(rescale(half, 0.5))
        f2_star = self.encoder_lv2(half + rescale(self.decoder_lv3(f3), 2))
        f2 = f2_star + rescale(f3, 2)
        x = image + rescale(self.decoder_lv2(f2), 2)
        if self.wiring == "authors":
            # How their checkpoint was trained: level 2 runs twice, and Equation 18 adds F*₂.
            return self.decoder_lv2(self.encoder_lv2(x) + rescale(f2_star, 2))
        return self.decoder_lv1(self.encoder_lv1(x) + rescale(f2, 2))
