"""Choosing a network's 8-bit weights and ranges, for every format.

An edge core has every convolution rounded, and `integer.py` gives each of its tensors a range. In other
graphs, only the convolutions inside a `Branch` are rounded. They hold most of the arithmetic, and the sums
that they add to stay float, so rounding does not pile up or band the picture.
"""

import copy
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..errors import ExportError
from ..nets.base import Branch, Fixed, SideBranch, Skip, is_a
from ..nets.own import Own
from ..strategies import Inputs

if TYPE_CHECKING:
    from .integer import Ranges

PATCHES = 300  # from each call of a layer
DAMPING = 0.003
MIN_CHANNELS = 8
Range = tuple[float, float]


@dataclass(frozen=True)
class Rounded:
    """One convolution in 8 bits. Both ranges include zero."""

    weights: np.ndarray  # int8
    scales: np.ndarray  # for each output channel
    input_range: Range
    output_range: Range  # before any activation


@dataclass(frozen=True)
class Plan:
    module: nn.Module  # still float, but with weights that round without loss
    layers: dict[bytes, Rounded]  # by the float weights' bytes, since converters rename layers
    ranges: "Ranges | None" = None  # for a graph that is integer throughout

    def check_written(self, found: Iterable[bytes]) -> None:
        """`found` has the weights of the converted graph's convolutions."""
        if absent := self.layers.keys() - set(found):
            raise ExportError(
                f"the converter changed {len(absent)} of the {len(self.layers)} layers chosen for int8, "
                "which would stay float; use another format or precision"
            )


@dataclass
class _Observer:
    """What passed through one convolution."""

    draw: torch.Generator
    patches: list[Tensor] = field(default_factory=list)
    ends: list[list[float]] = field(default_factory=list)
    amplitude: float = 0.0  # the output's furthest from the bias

    def __call__(self, layer: nn.Conv2d, inputs: tuple[Tensor], output: Tensor) -> None:
        (x,), side, step = inputs, layer.kernel_size[0], layer.stride[0]
        self.ends.append([float(end) for tensor in (x, output) for end in tensor.aminmax()])
        self.amplitude = max(
            self.amplitude, float((output - layer.get_parameter("bias").view(-1, 1, 1)).abs().max())
        )
        windows = (
            F.pad(x[0], [int(layer.padding[0])] * 4).unfold(1, side, step).unfold(2, side, step)
        )
        rows, cols = (torch.randint(n, (PATCHES,), generator=self.draw) for n in output.shape[2:])
        self.patches.append(
            windows[:, rows, cols].transpose(0, 1).reshape(PATCHES, layer.groups, -1)
        )

    def ranges(self) -> tuple[Range, Range]:
        ends = np.array(self.ends)
        low, high = ends.min(0, initial=0), ends.max(0, initial=1e-6)
        return (float(low[0]), float(high[1])), (float(low[2]), float(high[3]))


class _Shift(nn.Module):
    def __init__(self, bias: Tensor) -> None:
        super().__init__()
        self.bias = nn.Buffer(bias.detach().view(1, -1, 1, 1))

    def forward(self, x: Tensor) -> Tensor:
        return x + self.bias


def _chosen(module: nn.Module) -> list[nn.Conv2d]:
    own = next((part for part in module.modules() if is_a(part, Own)), None)
    if own is None:
        branches = (part for part in module.modules() if is_a(part, Branch))
        return [layer for branch in branches for layer in branch if isinstance(layer, nn.Conv2d)]
    # A user's network marks no branches, so its plain convolutions between features are taken.
    return [
        layer
        for layer in own.modules()
        if type(layer) is nn.Conv2d
        and min(layer.in_channels, layer.out_channels) >= MIN_CHANNELS
        and layer.padding == (layer.kernel_size[0] // 2,) * 2
        and (layer.dilation, layer.padding_mode) == ((1, 1), "zeros")
        and layer.kernel_size[0] == layer.kernel_size[1]
        and layer.bias is not None
    ]


def with_plain_convs(module: nn.Module) -> nn.Module:
    swaps = {id(part): part.as_conv() for part in module.modules() if is_a(part, Fixed)}
    return copy.deepcopy(module, swaps)


@torch.no_grad()
def plan(
    module: nn.Module, calibration: Iterable[Inputs], levels: int, is_whole: bool = False
) -> Plan:
    """`levels` is the largest integer weight. With `is_whole`, no convolution stays float."""
    module = with_plain_convs(module) if is_whole else copy.deepcopy(module)
    draw = torch.Generator().manual_seed(0)
    every = [layer for layer in module.modules() if isinstance(layer, nn.Conv2d)]
    chosen = every if is_whole else _chosen(module)
    seen: dict[nn.Module, _Observer] = {layer: _Observer(draw) for layer in chosen}
    hooks = [layer.register_forward_hook(record) for layer, record in seen.items()]
    for inputs in calibration:
        module(*map(torch.from_numpy, inputs))
    for hook in hooks:
        hook.remove()

    seen = {layer: record for layer, record in seen.items() if record.ends}
    if not is_whole:
        _drop_idle_blocks(module, seen)
    layers = {}
    for layer in filter(seen.__contains__, module.modules()):
        assert isinstance(layer, nn.Conv2d)
        weights, scales = _round(layer, torch.cat(seen[layer].patches).transpose(0, 1), levels)
        layers[layer.weight.numpy().tobytes()] = Rounded(weights, scales, *seen[layer].ranges())
    if not layers:
        raise ExportError(
            "this network has no residual branch or inner convolution to put in int8; use fp32 or fp16"
        )
    return Plan(module, layers)


def _drop_idle_blocks(module: nn.Module, seen: dict[nn.Module, _Observer]) -> None:
    """What never moves the main path by half an 8-bit step has rounded away."""
    finest = np.inf
    for parent in list(module.modules()):
        for name, block in parent.named_children():
            if is_a(block, Skip):
                half_step = np.ptp(seen[block[0]].ranges()[0]) / 255 / 2
                finest = min(finest, half_step)
                if seen[block[-1]].amplitude < half_step:
                    setattr(parent, name, _Shift(block[-1].get_parameter("bias")))
    for guide in (part for part in module.modules() if is_a(part, SideBranch)):
        # Each of its blocks feeds the next, so they can only go from the end.
        for index in range(len(guide.blocks) - 1, 0, -1):
            *_, last = guide.blocks[index].children()
            if abs(guide.beta[index]) * np.abs(seen[last].ranges()[1]).max() >= finest:
                break
            del guide.blocks[index]


def _round(layer: nn.Conv2d, patches: Tensor, levels: int) -> tuple[np.ndarray, np.ndarray]:
    """Round a layer in place by GPTQ (Frantar et al. 2022), given `groups×samples×taps` of its input.

    Taps are rounded one by one. Neighbouring pixels and channels move together, so the taps still to
    come can cancel most of each error, and the bias cancels its mean.
    """
    mean = patches.mean(1, keepdim=True)
    covariance = ((patches - mean).mT @ (patches - mean)).double()
    variances = covariance.diagonal(dim1=1, dim2=2)
    order = variances.sum(0).argsort(descending=True, stable=True)  # the last errors remain
    variances += DAMPING * variances.mean(1, keepdim=True) + 1e-12
    inverse = torch.cholesky_inverse(torch.linalg.cholesky(covariance[:, order][:, :, order]))
    factor = torch.linalg.cholesky(inverse)
    shares = (factor / factor.diagonal(dim1=1, dim2=2)[:, None]).float().contiguous()

    original = layer.weight.reshape(layer.groups, -1, patches.shape[2])
    scales = original.abs().amax(2, keepdim=True).clamp(min=1e-9) / levels
    wanted = (original / scales).mT[:, order].contiguous()
    whole, errors = torch.zeros_like(wanted), torch.zeros_like(wanted)
    for tap in range(len(order)):
        target = wanted[:, tap] - (shares[:, tap, None, :tap] @ errors[:, :tap])[:, 0]
        whole[:, tap] = target.round().clamp(-levels, levels)
        errors[:, tap] = target - whole[:, tap]

    whole = whole[:, order.argsort()].mT
    layer.get_parameter("bias").add_(((original - whole * scales) @ mean.mT).flatten())
    layer.weight.copy_((whole * scales).reshape_as(layer.weight))
    return whole.reshape_as(layer.weight).to(torch.int8).numpy(), scales.flatten().numpy()
