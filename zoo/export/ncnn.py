"""ncnn, through pnnx: a .param file, a .bin file and our metadata."""

import copy
import subprocess
import tempfile
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..errors import ExportError, UnavailableError, require
from ..media.pixels import MAX_SIDE
from ..nets.base import PadTo, Phase, cycle, is_a, round_up
from ..runtimes.ncnn import metadata_path, weights_path
from . import ncnn_int8
from .job import Job

LEVELS = ncnn_int8.LEVELS
INTEGERS = None  # its layers round their own inputs, and pass floats on


class _PadAndCut(PadTo):
    """ncnn has no pad whose amount depends on the size."""

    def forward(self, x: Tensor) -> Tensor:
        rows, cols = (round_up(side, self.multiple) for side in x.shape[-2:])
        most = self.multiple - 1
        return F.pad(x, (0, most, 0, most), mode=self.mode)[..., :rows, :cols]


class _StoredPhase(Phase):
    """ncnn can't count, so the cycle is cut from a constant."""

    def forward(self, x: Tensor) -> Tensor:
        stored = cycle(self.period, MAX_SIDE, self.axis, x)
        return stored[:, :, : x.shape[2]] if self.axis == 2 else stored[..., : x.shape[3]]


def _as_subpixel(layer: nn.ConvTranspose2d) -> nn.Module:
    """A 4×4 transposed convolution of stride 2, as a 3×3 convolution and a pixel shuffle.

    That is more multiplications on paper, but ncnn has Winograd's method for 3×3 only.
    """
    conv = nn.Conv2d(layer.in_channels, 4 * layer.out_channels, 3, padding=1).requires_grad_(False)
    taps = F.pad(layer.weight.transpose(0, 1).flip(2, 3), (1, 1, 1, 1))
    phases = [taps[..., 1 - row :: 2, 1 - col :: 2] for row in (0, 1) for col in (0, 1)]
    conv.weight.copy_(torch.stack(phases, dim=1).flatten(0, 1))
    conv.get_parameter("bias").copy_(layer.get_parameter("bias").repeat_interleave(4))
    return nn.Sequential(conv, nn.PixelShuffle(2))


def _for_pnnx(module: nn.Module) -> nn.Module:
    swaps: dict[int, nn.Module] = {}
    for layer in module.modules():
        if is_a(layer, PadTo):
            swaps[id(layer)] = _PadAndCut(layer.multiple, layer.mode)
        elif is_a(layer, Phase):
            swaps[id(layer)] = _StoredPhase(layer.period, layer.axis)
        elif type(layer) is nn.ConvTranspose2d and layer.bias is not None:
            form = (
                *layer.kernel_size,
                *layer.stride,
                *layer.padding,
                *layer.output_padding,
                *layer.dilation,
                layer.groups,
            )
            if form == (4, 4, 2, 2, 1, 1, 0, 0, 1, 1, 1):
                swaps[id(layer)] = _as_subpixel(layer)
    return copy.deepcopy(module, swaps)


def convert(job: Job, path: Path) -> None:
    pnnx = require("pnnx", "ncnn")
    if not hasattr(torch.jit, "trace"):
        raise UnavailableError(
            f"pnnx reads TorchScript, which torch {torch.__version__} lacks; "
            "in the zoo's folder, run: pip install '.[ncnn]'"
        )
    # pnnx keeps a size open if it differs between two examples.
    examples = [job.example()] if job.info.size else [job.example(), job.example(size=(121, 87))]
    shapes = [
        ",".join(str(list(x.shape)).replace(" ", "") for x in example) for example in examples
    ]
    arguments = [
        f"{key}={value}" for key, value in zip(("inputshape", "inputshape2"), shapes, strict=False)
    ]
    module = _for_pnnx(job.module)
    with tempfile.TemporaryDirectory() as folder:
        torch.jit.trace(module, examples[0], check_trace=False).save(f"{folder}/net.pt")
        # Its Python wrapper ignores failures and leaves files in the working folder.
        command = [
            pnnx.EXEC_PATH,
            "net.pt",
            *arguments,
            f"fp16={int(job.info.precision == 'fp16')}",
        ]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        if done.returncode:
            raise ExportError(f"pnnx failed: {' '.join(done.stderr.splitlines()[-2:])}")
        param = Path(folder, "net.ncnn.param").read_text()
        weights = Path(folder, "net.ncnn.bin").read_bytes()
    if job.plan:
        param, weights = ncnn_int8.to_int8(param, weights, job.plan)
    path.write_text(param)
    weights_path(path).write_bytes(weights)
    metadata_path(path).write_text(job.info.to_json())
