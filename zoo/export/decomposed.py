"""An 8-bit core as a module with PyTorch's quantise and dequantise operators, as ExecuTorch and Core ML read them."""

import copy
from typing import Any

import torch
import torch.ao.quantization.fx._decomposed  # registers the operators
from torch import Tensor, fx, nn
from torch.nn import functional as F

from .int8 import Plan, Rounded
from .integer import with_rounding

_OPS = torch.ops.quantized_decomposed


def _rounded(x: Tensor, scale: float, zero: int) -> Tensor:
    grid = scale, zero, 0, 255, torch.uint8
    return _OPS.dequantize_per_tensor(_OPS.quantize_per_tensor(x, *grid), *grid)


class _Conv(nn.Module):
    def __init__(self, layer: nn.Conv2d, rounded: Rounded) -> None:
        super().__init__()
        self.weights, self.scales = (
            nn.Buffer(torch.tensor(x)) for x in (rounded.weights, rounded.scales)
        )
        self.zeros = nn.Buffer(torch.zeros(len(self.scales), dtype=torch.int64))
        self.bias = layer.bias
        self.form: dict[str, Any] = {
            key: getattr(layer, key) for key in ("stride", "padding", "groups")
        }

    def forward(self, x: Tensor) -> Tensor:
        kernel = _OPS.dequantize_per_channel(
            self.weights, self.scales, self.zeros, 0, -127, 127, torch.int8
        )
        return F.conv2d(x, kernel, self.bias, **self.form)


def decomposed(plan: Plan) -> nn.Module:
    """Its input and output are floats, which it rounds."""
    assert plan.ranges
    module: fx.GraphModule = copy.deepcopy(with_rounding(plan.ranges, _rounded))
    for name, layer in list(module.named_modules()):
        if isinstance(layer, nn.Conv2d):
            module.set_submodule(name, _Conv(layer, plan.layers[layer.weight.numpy().tobytes()]))
    return module
