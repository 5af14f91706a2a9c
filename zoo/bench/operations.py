"""Multiply-accumulates of the lowered network, which is what every runtime executes."""

import warnings
from typing import Any

import torch
from torch import nn

from ..errors import ZooError
from ..nets import Network, lower


def by_fvcore(net: nn.Module, example: torch.Tensor) -> int:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        from fvcore.nn import FlopCountAnalysis  # importing it warns too

        analysis = FlopCountAnalysis(net, example)
        counts = (
            analysis.unsupported_ops_warnings(False).uncalled_modules_warnings(False).by_operator()
        )
    return int(counts["conv"])


def by_formula(net: nn.Module, example: torch.Tensor) -> int:
    """Each convolution's weights, times the positions that it is applied at."""
    total = 0

    class Counter(torch.overrides.TorchFunctionMode):
        def __torch_function__(
            self, func: Any, types: Any, args: Any = (), kwargs: Any = None
        ) -> Any:
            nonlocal total
            result = func(*args, **(kwargs or {}))
            if func in (torch.conv2d, torch.conv_transpose2d):
                positions = result if func is torch.conv2d else args[0]
                total += args[1].numel() * positions[:, 0].numel()
            return result

    with Counter():
        net(example)
    return total


class Operations:
    """In convolutions; elementwise work and resizing are not counted."""

    @torch.no_grad()
    def __init__(self, net: Network) -> None:
        self.channels, lowered = net.identity.architecture.input_channels, lower(net)
        # fvcore has to run the network, so it counts a small picture, and the formula must agree.
        example = torch.zeros(1, self.channels, 21, 38)
        counted, expected = by_fvcore(lowered, example), by_formula(lowered, example)
        if counted != expected:
            raise ZooError(f"fvcore counts {counted} operations, but the formula gives {expected}")
        self.shapes_only = lowered.to("meta")

    @torch.no_grad()
    def at(self, height: int, width: int) -> int:
        return by_formula(
            self.shapes_only, torch.empty(1, self.channels, height, width, device="meta")
        )
