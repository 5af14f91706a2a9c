"""MobileNetV2's feature layers (Sandler et al. 2018), the encoder of `dehaze_lite`."""

import copy

import torch
from torch import Tensor, nn

from ....nets.base import Lowerable, Skip, relu6

# Per stage: expansion, channels, blocks, stride.
STAGES = ((1, 16, 1, 1), (6, 24, 2, 2), (6, 32, 3, 2), (6, 64, 4, 2), (6, 96, 3, 1), (6, 160, 3, 2))


class ScaledConv(nn.Conv2d, Lowerable):
    """A convolution with a learned scale per output: batch normalisation with frozen statistics.

    Live statistics would let the other photos of a batch shift a photo's brightness.
    """

    def __init__(
        self, inputs: int, outputs: int, kernel: int, stride: int = 1, groups: int = 1
    ) -> None:
        super().__init__(inputs, outputs, kernel, stride, kernel // 2, groups=groups)
        self.log_scale = nn.Parameter(torch.zeros(outputs))

    def scaled_weight(self) -> Tensor:
        return self.weight * self.log_scale.exp().view(-1, 1, 1, 1)

    def forward(self, x: Tensor) -> Tensor:
        return self._conv_forward(x, self.scaled_weight(), self.bias)

    def lowered(self) -> nn.Module:
        shape = (self.in_channels, self.out_channels, self.kernel_size[0], self.stride[0])
        plain = nn.Conv2d(*shape, shape[2] // 2, groups=self.groups, device="meta")
        plain.weight = nn.Parameter(self.scaled_weight().detach())
        plain.bias = copy.deepcopy(self.bias)
        return plain.train(self.training)


def inverted_residual(inputs: int, outputs: int, expansion: int, stride: int) -> nn.Sequential:
    wide = inputs * expansion
    widen = [ScaledConv(inputs, wide, 1), nn.ReLU6()] if expansion > 1 else []
    layers = [
        *widen,
        ScaledConv(wide, wide, 3, stride, wide),
        nn.ReLU6(),
        ScaledConv(wide, outputs, 1),
    ]
    return (Skip if stride == 1 and inputs == outputs else nn.Sequential)(*layers)


class MobileNet(nn.Module):
    """`N×C×H×W` → features of 16, 24, 32, 96 and 160 channels at 1/2 to 1/32 of the size."""

    channels = (16, 24, 32, 96, 160)

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.stem = ScaledConv(inputs, 32, 3, 2)
        self.stages = nn.ModuleList()
        width = 32
        for expansion, outputs, blocks, stride in STAGES:
            first = inverted_residual(width, outputs, expansion, stride)
            rest = (inverted_residual(outputs, outputs, expansion, 1) for _ in range(blocks - 1))
            self.stages.append(nn.Sequential(first, *rest))
            width = outputs

    def forward(self, x: Tensor) -> list[Tensor]:
        x = relu6(self.stem(x))
        features = []
        for stage, (_, outputs, _, _) in zip(self.stages, STAGES, strict=True):
            x = stage(x)
            if outputs in self.channels:
                features.append(x)
        return features
