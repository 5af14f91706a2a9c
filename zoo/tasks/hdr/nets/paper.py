"""The networks of Xu et al. 2021: reconstruction branch, SVC and exposure-guidance branch."""

import copy
from typing import Any, get_args

import torch
from torch import Tensor, nn

from ....errors import WeightsError
from ....nets.base import (
    Branch,
    Lowerable,
    Network,
    PadTo,
    Phase,
    Residual,
    SideBranch,
    conv,
    crop_like,
    lower,
)
from ....nets.svc import SVC
from ....registry.options import FirstLayer, HdrOptions, Mask
from .. import DEFAULT_RATIO
from . import exposure

WIDTH = 64


class Subpixel(nn.Sequential):
    """Table I's first layers: a convolution at a lower resolution, then a pixel shuffle."""

    def __init__(self, scale: int, *layers: nn.Module) -> None:
        super().__init__(*layers, nn.PixelShuffle(scale))
        self.pad = PadTo(scale, "constant")

    def forward(self, x: Tensor) -> Tensor:
        *layers, pad = self
        y = pad(x)
        for layer in layers:
            y = layer(y)
        return crop_like(y, x)


def first_layer(kind: FirstLayer, inputs: int) -> nn.Module:
    match kind:
        case "conv":
            return conv(inputs, WIDTH)
        case "svc_d":
            return SVC(inputs, WIDTH, 5, period=2)
        case "svc3" | "svc5" | "svc7":
            return SVC(inputs, WIDTH, int(kind[-1]))
        case "opt_rggb":
            return Subpixel(2, nn.PixelUnshuffle(2), conv(4 * inputs, 4 * WIDTH))
        case "opt_2_2" | "opt_4_2" | "opt_4_4":
            kernel, stride = int(kind[-3]), int(kind[-1])
            outputs = WIDTH * stride**2
            return Subpixel(
                stride, nn.Conv2d(inputs, outputs, kernel, stride, (kernel - stride) // 2)
            )


def _two_convs(inputs: int, middle: int, outputs: int) -> list[nn.Module]:
    return [conv(inputs, middle), nn.LeakyReLU(0.1, True), conv(middle, outputs)]


class GuidanceBranch(SideBranch, Lowerable):
    """The EGB's layers. `HdrNet` steps through them beside its own blocks."""

    def __init__(self, blocks: int, svc: bool) -> None:
        super().__init__()
        self.svc: nn.Module = SVC(1, WIDTH) if svc else nn.Identity()
        stem = _two_convs(WIDTH if svc else 1, WIDTH, WIDTH)
        self.stem = Branch(*stem) if svc else nn.Sequential(*stem)  # 8 bits are too few for pixels
        self.blocks = nn.ModuleList(
            Branch(*_two_convs(WIDTH, WIDTH // 2, WIDTH)) for _ in range(blocks)
        )
        self.beta = nn.Parameter(torch.zeros(blocks))
        self.frozen_beta: list[float] | None = None
        # The branch has no skips, so torch's default start would fade to nothing within a few blocks.
        for layer in self.blocks.modules():
            if isinstance(layer, nn.Conv2d):
                widens = layer.out_channels == WIDTH
                nn.init.orthogonal_(layer.weight, 1.9 if widens else 1.0)
                nn.init.zeros_(layer.get_parameter("bias"))

    def lowered(self) -> nn.Module:
        """With plain numbers as scales, which runtimes fold into the sum."""
        frozen = copy.deepcopy(self)
        frozen.svc, frozen.frozen_beta = lower(self.svc), self.beta.tolist()
        return frozen


class HdrNet(Network):
    """`N×1×H×W` RGGB at phase 0, in 0–1 → `N×3×H×W` radiance, 1.0 where the short rows clip."""

    def __init__(self, options: HdrOptions) -> None:
        super().__init__()
        self.options = options
        self.rows, self.columns = Phase(4, axis=2), Phase(2, axis=3)
        self.first = first_layer(options.first_layer, 2 if options.guidance == "concatenate" else 1)
        self.blocks = nn.ModuleList(Residual(WIDTH) for _ in range(options.blocks))
        self.last = nn.Sequential(*_two_convs(WIDTH, WIDTH, 3))
        # These change the result and no tensor's shape, so a state dict has to state them.
        masked = options.guidance != "none"
        self.encoding = nn.Buffer(torch.tensor([
            options.log, options.phase_marks, options.guidance == "multiply",
            get_args(Mask).index(options.mask) if masked else 0,
        ], dtype=torch.float32))  # fmt: skip
        self.guide = None
        if options.guidance in ("egb", "svc_egb"):
            self.guide = GuidanceBranch(options.blocks, svc=options.guidance == "svc_egb")

    def _load_from_state_dict(self, state: dict[str, Any], prefix: str, *rest: Any) -> None:
        # Weights files keep their options in their record, and have no such entry.
        stated = state.setdefault(prefix + "encoding", self.encoding)
        if (
            not stated.is_meta
            and not self.encoding.is_meta
            and stated.tolist() != self.encoding.tolist()
        ):
            log, marks, *_ = (bool(value) for value in stated.tolist())
            raise WeightsError(
                f"these weights were trained with other options (log={log}, phase_marks={marks}, or another "
                f"mask) than this network's {self.options}; give zoo.create the same, or a name with its tag"
            )
        super()._load_from_state_dict(state, prefix, *rest)

    def forward(self, mosaic: Tensor, ratio: Tensor | float = DEFAULT_RATIO) -> Tensor:
        options, phase = self.options, self.rows(mosaic)
        long = exposure.long_rows(phase)
        values = mosaic / exposure.row_exposure(long, ratio)
        if options.log:
            values = exposure.compress(values)
        mask = exposure.exposure_mask(mosaic, long, options.mask)

        x = values * mask if options.guidance == "multiply" else values
        if options.phase_marks:
            # A plain convolution can tell a pixel's colour only from noise and clipping, and so swaps
            # red and blue on clean frames. A fixed offset per row and column tells it outright.
            x = x + (phase * 0.25 - 0.875) + (self.columns(x) * 0.5 - 0.25)
        if options.guidance == "concatenate":
            x = torch.cat([x, mask], dim=1)

        x = self.first(x)
        if self.guide is None:
            for block in self.blocks:
                x = block(x)
        else:
            g = self.guide.stem(self.guide.svc(values * mask))
            scales = self.guide.frozen_beta or self.guide.beta.to(g.dtype).unbind()
            for block, guide, beta in zip(self.blocks, self.guide.blocks, scales, strict=False):
                g = guide(g)
                x = block(x) + beta * g
            for block in self.blocks[len(self.guide.blocks) :]:  # an 8-bit branch may end early
                x = block(x)
        x = self.last(x).to(mosaic.dtype)
        return exposure.expand(x, self.training) if options.log else x
