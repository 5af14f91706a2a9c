"""Spatially varying convolution (Xu et al. 2021, Equation 3), and its exact lowering."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..errors import ModelError
from .base import Lowerable, crop_like


class _Phased(nn.Module):
    """A layer that computes each `stride × stride` cell's pixels as channels, then unpacks them."""

    stride: int
    margin: tuple[int, int, int, int]

    def strided_filter(self) -> tuple[Tensor, Tensor | None]:
        raise NotImplementedError

    def packed(self, x: Tensor) -> Tensor:
        """`N×C×H×W` → `N×(outputs·stride²)×⌈H/stride⌉×⌈W/stride⌉`, in pixel-shuffle order."""
        return F.conv2d(F.pad(x, self.margin), *self.strided_filter(), stride=self.stride)

    def forward(self, x: Tensor) -> Tensor:
        """`N×C×H×W` → `N×outputs×H×W`."""
        return crop_like(F.pixel_shuffle(self.packed(x), self.stride), x)


class SVC(_Phased, Lowerable):
    """A size-keeping convolution with its own kernel and bias for each phase of a sensor's pattern.

    Output pixel `(row, col)` uses `weight[(row % period[0]) * period[1] + col % period[1]]`.
    The period is `(4, 2)` for dual-exposure Bayer, 2 for plain Bayer and 4 for quad Bayer.
    """

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: int = 5,
        period: int | tuple[int, int] = (4, 2),
        bias: bool = True,
    ) -> None:
        super().__init__()
        self.period = (period, period) if isinstance(period, int) else period
        if min(in_channels, out_channels, kernel_size, *self.period) < 1:
            raise ModelError("an SVC's channels, kernel size and period must be at least 1")
        self.stride = math.lcm(*self.period)
        # The extra `stride - 1` completes the last cell, whatever the size. An even kernel is
        # placed as by torch's padding="same".
        self.margin = ((kernel_size - 1) // 2, kernel_size // 2 + self.stride - 1) * 2
        shape = (math.prod(self.period), out_channels, in_channels, kernel_size, kernel_size)
        bound = (in_channels * kernel_size**2) ** -0.5
        self.weight = nn.Parameter(torch.empty(shape).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.empty(shape[:2]).uniform_(-bound, bound)) if bias else None

    def strided_filter(self) -> tuple[Tensor, Tensor | None]:
        """One filter per pixel of a cell: its phase's kernel at its offset, and zeros elsewhere."""
        rows, cols = self.period
        last = self.stride - 1
        cell = [
            (r, c, r % rows * cols + c % cols)
            for r in range(self.stride)
            for c in range(self.stride)
        ]
        kernels = self.weight.unbind()
        placed = [F.pad(kernels[phase], (c, last - c, r, last - r)) for r, c, phase in cell]
        weight = torch.stack(placed, dim=1).flatten(0, 1)
        if self.bias is None:
            return weight, None
        biases = self.bias.unbind()
        return weight, torch.stack([biases[phase] for *_, phase in cell], dim=1).flatten()

    def lowered(self) -> nn.Module:
        return LoweredSVC(self)

    def extra_repr(self) -> str:
        _, outputs, inputs, kernel, _ = self.weight.shape
        return f"{inputs}, {outputs}, kernel_size={kernel}, period={self.period}"


class LoweredSVC(_Phased):
    """An SVC frozen into one ordinary convolution and one pixel shuffle."""

    def __init__(self, svc: SVC) -> None:
        super().__init__()
        self.stride, self.margin = svc.stride, svc.margin
        weight, bias = svc.strided_filter()
        self.weight = nn.Parameter(weight.detach())
        self.bias = None if bias is None else nn.Parameter(bias.detach())
        self.train(svc.training)

    def strided_filter(self) -> tuple[Tensor, Tensor | None]:
        return self.weight, self.bias
