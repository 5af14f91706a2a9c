"""Other inputs and outputs around a network."""

import torch
from torch import Tensor, nn

from .base import Network


class Bytes(nn.Module):
    """`N×H×W×3` uint8 in and out, as cameras deliver frames."""

    def __init__(self, net: Network) -> None:
        super().__init__()
        self.net = net

    def forward(self, photo: Tensor) -> Tensor:
        # With the pixels in one axis, ONNX Runtime leaves the transposes on the bytes. Otherwise it
        # moves the floats' arithmetic to channels last, where broadcasting is slow.
        count, height, width, _ = photo.shape
        planes = photo.flatten(1, 2).transpose(1, 2).reshape(count, 3, height, width)
        levels = self.net.on_levels(planes.float()).to(torch.uint8)
        return levels.flatten(2).transpose(1, 2).reshape(count, height, width, 3)


def with_interface(net: Network, io: str) -> nn.Module:
    """`io` is `float`, `uint8`, or the name that the network's strategy has for its core."""
    if io == "float":
        return net
    return (Bytes(net) if io == "uint8" else net.core()).eval()
