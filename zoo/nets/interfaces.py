"""Other inputs and outputs around a network."""

import torch
from torch import Tensor, nn

from .base import Network


class Bytes(nn.Module):
    """`N×H×W×3` uint8 in and out, as cameras deliver frames."""

    def __init__(self, net: nn.Module) -> None:
        super().__init__()
        self.net = net

    def forward(self, photo: Tensor) -> Tensor:
        clear = self.net(photo.permute(0, 3, 1, 2).float() * (1 / 255))
        return (clear * 255).round().to(torch.uint8).permute(0, 2, 3, 1)


def with_interface(net: Network, io: str) -> nn.Module:
    """`io` is `float`, `uint8`, or the name that the network's strategy has for its core."""
    if io == "float":
        return net
    return (Bytes(net) if io == "uint8" else net.core()).eval()
