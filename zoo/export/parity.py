"""Comparing an exported graph, in its real runtime, with PyTorch in float32."""

import math
from collections.abc import Iterable
from pathlib import Path
from statistics import fmean

import numpy as np
import torch
from torch import nn

from ..errors import ExportError
from ..runtimes import GraphInfo, try_graph
from ..strategies import Inputs
from .samples import barred, extremes, natural

# The least PSNR (or its task's form of it) against float32, on average over the generated scenes.
BOUNDS = {"fp32": 70.0, "fp16": 45.0, "bf16": 38.0, "int8": 33.0}
SLACK = 10.0  # how far below the bound one scene or extreme input may fall
MAX_FP32_ERROR = 2e-3  # on any pixel, since a wrong border hardly moves a mean


def encoded(info: GraphInfo, inputs: Inputs) -> Inputs:
    return info.encoded(inputs[0]), *inputs[1:]


def cases(info: GraphInfo) -> tuple[list[Inputs], list[Inputs]]:
    if info.size:
        # Large fixed sizes are slow in PyTorch, and get the inputs that show the most.
        few = math.prod(info.size) > 400_000
        scenes = [
            natural(info, info.size, range(seed, seed + 1)) for seed in range(1 if few else 3)
        ]
        return scenes, [barred(info, info.size), *extremes(info, info.size)[: 1 if few else None]]
    scenes = [natural(info, (37, 53), range(2)), natural(info, (131, 94), range(2, 3))]
    scenes.append(natural(info, (48, 160), range(3, 4)))
    hard = [barred(info, (31, 66)), *extremes(info, (31, 66))]
    if not info.identity.architecture.is_own:  # a user's module need not take one pixel
        hard.append(natural(info, (1, 1), range(1)))
    return scenes, hard


def check(path: Path, info: GraphInfo, reference: nn.Module) -> float:
    """The graph's distance from `reference` in decibels. Raises if it is past the bound."""
    scenes, hard = cases(info)
    outputs = try_graph(path, [encoded(info, case) for case in scenes + hard])[1]
    return judge(info, reference, scenes, hard, map(info.decoded, outputs), BOUNDS[info.precision])


@torch.no_grad()
def judge(
    info: GraphInfo,
    reference: nn.Module,
    natural_inputs: list[Inputs],
    hard_inputs: list[Inputs],
    outputs: Iterable[np.ndarray],
    bound: float,
) -> float:
    pairs = zip(natural_inputs + hard_inputs, outputs, strict=True)
    distances = [_distance(info, reference, *pair) for pair in pairs]
    scenes = distances[: len(natural_inputs)]
    for found, least in ((fmean(scenes), bound), (min(distances), bound - SLACK)):
        if found < least:
            raise ExportError(
                f"the {info.precision} graph is {found:.1f} dB from PyTorch, and must reach {least:.0f}; "
                "use a higher precision or another format"
            )
    return fmean(scenes)


def _distance(info: GraphInfo, reference: nn.Module, inputs: Inputs, output: np.ndarray) -> float:
    expected, found = reference(*map(torch.from_numpy, inputs)).numpy(), output
    where = f"on an input of shape {inputs[0].shape}"
    if found.shape != expected.shape:
        raise ExportError(f"the graph gives shape {tuple(found.shape)} {where}, unlike PyTorch")
    if not np.isfinite(found).all():
        raise ExportError(f"the graph's output is not finite {where}; use a higher precision")
    wanted, made = (
        torch.from_numpy(np.ascontiguousarray(info.identity.strategy.pictures(inputs, x, info)))
        for x in (expected, found)
    )
    error = (made - wanted).abs().max().item()
    # A value on the edge between two byte levels may round either way.
    allowed = MAX_FP32_ERROR + (1 / 255 if info.io == "uint8" else 0)
    if info.precision == "fp32" and error > allowed:
        raise ExportError(f"the graph differs from PyTorch by {error:.2g} {where}")
    return info.identity.task.examples.decibels(made, wanted)
