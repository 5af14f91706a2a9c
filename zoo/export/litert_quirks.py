"""The same network in terms that LiteRT's converter gets right, and that its GPU takes."""

import copy
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.overrides import TorchFunctionMode

from ..nets.base import Phase, is_a, relu6


class _CountedPhase(Phase):
    """The converter does not fold the count into a constant."""

    def forward(self, x: Tensor) -> Tensor:
        places = torch.tensor([float(i % self.period) for i in range(x.shape[self.axis])])
        return places.view([-1 if axis == self.axis else 1 for axis in range(4)])


def _edges_repeated(x: Tensor, margins: tuple[int, ...]) -> Tensor:
    """The converter's own way is GATHER_ND or MIRROR_PAD."""
    for axis, before, after in zip((3, 2), margins[::2], margins[1::2], strict=False):
        first, last = x.narrow(axis, 0, 1), x.narrow(axis, x.shape[axis] - 1, 1)
        x = torch.cat([*[first] * before, x, *[last] * after], dim=axis) if before or after else x
    return x


class _Rewrites(TorchFunctionMode):
    def __torch_function__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if function is Tensor.__rsub__:  # the converter turns `1 − x` into `x − 1`
            return args[0] * -1 + args[1]
        if function is Tensor.clamp and args[1:] == (0, 1):  # RELU_0_TO_1
            return relu6(args[0] * 6) * (1 / 6)
        if function is F.pad and kwargs.get("mode") == "replicate" and args[0].ndim == 4:
            return _edges_repeated(*args[:2])
        return function(*args, **kwargs)


class ForLiteRT(nn.Module):
    def __init__(self, net: nn.Module) -> None:
        super().__init__()
        swaps = {id(x): _CountedPhase(x.period, x.axis) for x in net.modules() if is_a(x, Phase)}
        self.net = copy.deepcopy(net, swaps)

    def forward(self, *args: Tensor) -> Tensor:
        with _Rewrites():
            return self.net(*args)
