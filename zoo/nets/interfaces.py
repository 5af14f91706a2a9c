"""Other inputs and outputs around a dehazer."""

import torch
from torch import Tensor, nn


class Bytes(nn.Module):
    """`N×H×W×3` uint8 in and out, as cameras deliver frames."""

    def __init__(self, net: nn.Module) -> None:
        super().__init__()
        self.net = net

    def forward(self, photo: Tensor) -> Tensor:
        clear = self.net(photo.permute(0, 3, 1, 2).float() * (1 / 255))
        return (clear * 255).round().to(torch.uint8).permute(0, 2, 3, 1)


class Maps(nn.Module):
    """A guide → its gain and offset as four channels: `dehaze_lite` without its full-size work."""

    def __init__(self, net: nn.Module) -> None:
        super().__init__()
        self.net = net

    def forward(self, photo: Tensor) -> Tensor:
        return torch.cat(self.net.maps(photo), dim=1)  # type: ignore[operator]


def with_interface(net: nn.Module, io: str) -> nn.Module:
    return net if io == "float" else {"uint8": Bytes, "maps": Maps}[io](net).eval()
