"""What all the networks share."""

import copy
from contextlib import AbstractContextManager, nullcontext
from typing import Literal, TypeGuard, TypeVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..registry import Identity

Kind = TypeVar("Kind")
Module = TypeVar("Module", bound=nn.Module)


class Network(nn.Module):
    """A zoo network. `identity` says which, and goes into the files made from it."""

    identity: Identity

    @property
    def bare(self) -> nn.Module:
        """The module that users see, and whose tensors' names the files have."""
        return self

    def stored(self) -> dict[str, Tensor]:
        """What a weights file holds."""
        return dict(self.named_parameters())

    def core(self) -> nn.Module:
        """The part between the strategy's host ends."""
        return self

    def on_levels(self, photo: Tensor) -> Tensor:
        """A photo in 0–255 → its result plus a half, in 0–255.5, so that cutting the fraction off rounds it."""
        return self(photo * (1 / 255)) * 255 + 0.5

    def integer_core(self) -> nn.Module:
        """An edge core, arranged to lose the least in 8 bits."""
        return self.core()


class Branch(nn.Sequential):
    """Layers whose result is only added to the main path, and so can bear 8 bits."""


class SideBranch(nn.Module):
    """Blocks that each feed the next, and whose results are added to the main path times `beta`."""

    blocks: nn.ModuleList
    beta: Tensor


class Lowerable(nn.Module):
    """A layer that has a plainer form for inference."""

    def lowered(self) -> nn.Module:
        raise NotImplementedError


def is_a(module: nn.Module, kind: type[Kind]) -> TypeGuard[Kind]:
    """`isinstance`, also for the copies of our classes that torch.hub loads under another package name."""
    place = kind.__module__.partition(".")[2]
    return any(
        cls.__name__ == kind.__name__ and cls.__module__.partition(".")[2] == place
        for cls in type(module).__mro__
    )


def lower(module: Module) -> Module:
    """A copy of any module in which every SVC exports as a standard Conv and DepthToSpace."""
    # Seeding deepcopy's memo swaps each layer wherever it is referenced, the root included.
    swaps = {id(part): part.lowered() for part in module.modules() if is_a(part, Lowerable)}
    return copy.deepcopy(module, swaps)


class Skip(Branch):
    def forward(self, x: Tensor) -> Tensor:
        return x + super().forward(x)


class Residual(Skip):
    """`x + conv(relu(conv(x)))`, the block of both papers."""

    def __init__(self, channels: int) -> None:
        last = conv(channels, channels)
        # Each block starts close to the identity, so deep stacks train without normalisation.
        last.weight.data.mul_(0.1)
        nn.init.zeros_(last.get_parameter("bias"))
        super().__init__(conv(channels, channels), nn.ReLU(inplace=True), last)


def to_batch(picture: np.ndarray) -> Tensor:
    """`H×W×C` → `1×C×H×W`."""
    return torch.from_numpy(np.ascontiguousarray(picture)).permute(2, 0, 1)[None]


def to_picture(batch: Tensor) -> np.ndarray:
    """The first of `N×C×H×W` → `H×W×C`."""
    return batch[0].permute(1, 2, 0).float().cpu().numpy()


def conv(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2)


class Fixed(nn.Module):
    """A convolution that is in no weights file, and keeps float32 where others take 16 bits."""

    def __init__(self, weight: Tensor, bias: Tensor, padding: int = 0, stride: int = 1) -> None:
        super().__init__()
        self.weight = nn.Buffer(weight.contiguous(), persistent=False)
        self.bias = nn.Buffer(bias, persistent=False)
        self.padding, self.stride = padding, stride

    def forward(self, x: Tensor) -> Tensor:
        with without_autocast(x):
            return F.conv2d(x, self.weight, self.bias, self.stride, self.padding)

    def as_conv(self) -> nn.Conv2d:
        outputs, inputs, side, _ = self.weight.shape
        layer = nn.Conv2d(inputs, outputs, side, self.stride, self.padding, device="meta")
        layer.weight, layer.bias = (
            nn.Parameter(x.clone(), False) for x in (self.weight, self.bias)
        )
        return layer


def relu6(x: Tensor) -> Tensor:
    return F.hardtanh(x, 0.0, 6.0)  # torch 2.11 exports `F.relu6` as two operators


def within(x: Tensor, low: float, high: float) -> Tensor:
    """`x` itself. An 8-bit graph gives it this range, and clips what lies outside."""
    return x


def zeroed(layer: nn.Conv2d) -> nn.Conv2d:
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer


def without_autocast(x: Tensor) -> AbstractContextManager[object]:
    # Entered only where it matters, since exporters would record the block as a subgraph.
    active = torch.is_autocast_enabled("cpu") or torch.is_autocast_enabled("cuda")
    return torch.autocast(x.device.type, enabled=False) if active else nullcontext()


def round_up(size: int, multiple: int) -> int:
    return (size + multiple - 1) // multiple * multiple


class PadTo(nn.Module):
    """Pads the bottom and right of `N×C×H×W` until both sides divide by `multiple`."""

    def __init__(self, multiple: int, mode: Literal["constant", "replicate"]) -> None:
        super().__init__()
        self.multiple, self.mode = multiple, mode

    def forward(self, x: Tensor) -> Tensor:
        rows, cols = (round_up(side, self.multiple) - side for side in x.shape[-2:])
        return F.pad(x, (0, cols, 0, rows), mode=self.mode)


def cycle(period: int, length: int, axis: int, like: Tensor) -> Tensor:
    """0, 1, … `period` − 1 again and again, along `axis` of a `1×1×1×1` tensor."""
    shape = [-1 if each == axis else 1 for each in range(4)]
    return (torch.arange(length, device=like.device) % period).to(like.dtype).view(shape)


class Phase(nn.Module):
    """`N×C×H×W` → each row's (`axis` 2) or each column's (3) place in a cycle."""

    def __init__(self, period: int, axis: int) -> None:
        super().__init__()
        self.period, self.axis = period, axis

    def forward(self, x: Tensor) -> Tensor:
        return cycle(self.period, x.shape[self.axis], self.axis, x)


def crop(x: Tensor, height: int, width: int) -> Tensor:
    if torch.compiler.is_exporting():  # torch 2.11 can't work out that the slices fit
        torch._check(height <= x.shape[-2])
        torch._check(width <= x.shape[-1])
    return x[..., :height, :width]


def crop_like(x: Tensor, original: Tensor) -> Tensor:
    return crop(x, original.shape[-2], original.shape[-1])


def resize(x: Tensor, height: int, width: int) -> Tensor:
    return F.interpolate(x, (height, width), mode="bilinear", align_corners=False)


def rescale(x: Tensor, factor: float) -> Tensor:
    return F.interpolate(x, scale_factor=factor, mode="bilinear", align_corners=False)
