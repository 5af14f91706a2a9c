"""Inputs for checking and calibrating a graph."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..media.pixels import resized
from ..runtimes import GraphInfo
from ..strategies import Inputs

CALIBRATION_SIZE = (96, 128)
MAX_CALIBRATION_FILES = 16


def graph_inputs(
    pictures: list[np.ndarray], info: GraphInfo, others: tuple[float, ...] | None = None
) -> Inputs:
    """`H×W×C` floats in 0–1 → what the graph takes."""
    batch = np.stack(pictures).astype(np.float32).transpose(0, 3, 1, 2).copy()
    return info.identity.strategy.graph_inputs(batch, others or info.identity.task.defaults, info)


def natural(info: GraphInfo, size: tuple[int, int], seeds: range) -> Inputs:
    """A batch of the task's inputs, made from sample photos."""
    made = [info.identity.task.examples.sample(seed, size) for seed in seeds]
    return graph_inputs([picture for picture, _ in made], info, made[0][1])


def barred(info: GraphInfo, size: tuple[int, int]) -> Inputs:
    """A dim sample under a black bar."""
    picture, others = info.identity.task.examples.sample(0, size)
    dim = picture * np.float32(0.4)
    dim[: len(dim) // 5] = 0
    return graph_inputs([dim], info, others)


def extremes(info: GraphInfo, size: tuple[int, int]) -> list[Inputs]:
    """What breaks reduced precision: ramps, all white, and black with one hot pixel."""
    ramps = np.broadcast_to(
        np.linspace(0, 1, size[1], dtype=np.float32)[:, None], (*size, 3)
    ).copy()
    ramps[size[0] // 2 :] *= 0.05
    hot = np.zeros_like(ramps)
    hot[size[0] // 2, size[1] // 2] = 1
    examples = info.identity.task.examples
    return [graph_inputs([examples.as_input(x)], info) for x in (ramps, np.ones_like(ramps), hot)]


def _varied(info: GraphInfo, size: tuple[int, int], seed: int) -> Inputs:
    """Part of a sample, made brighter or darker, and harder or softer."""
    examples, draw = info.identity.task.examples, np.random.default_rng(seed)
    scene, zoom = examples.scene(seed), draw.uniform(0.3, 1, 2)
    top, left = (draw.random(2) * (1 - zoom) * scene.shape[:2]).astype(int)
    height, width = (zoom * scene.shape[:2]).astype(int)
    part = resized(scene[top : top + height, left : left + width], size)
    part = np.roll(part, seed % 3, axis=2) ** draw.uniform(0.5, 1.3) * draw.uniform(0.8, 1.6)
    return graph_inputs([examples.degrade(part.clip(0, 1).astype(np.float32), seed)], info)


def calibration_inputs(info: GraphInfo, folder: Path | None) -> Iterator[Inputs]:
    """The user's own pictures, and always generated ones, so that a few files can't narrow a range."""
    size = (
        info.identity.strategy.core(CALIBRATION_SIZE)["size"] if info.is_core else CALIBRATION_SIZE
    )
    examples = info.identity.task.examples
    if folder is not None:
        files = sorted(p for p in folder.rglob("[!.]*") if p.suffix.lower() in examples.suffixes)
        if not files:
            raise InputError(f"{folder} has no {examples.input_kind} to calibrate on")
        for path in files[:: math.ceil(len(files) / MAX_CALIBRATION_FILES)]:
            picture, others = examples.read_input(path, size)
            yield graph_inputs([picture], info, others)
    yield from extremes(info, size)
    # Other seeds than the check's, which would otherwise flatter the result.
    for seed in range(100, 108):
        yield natural(info, size, range(seed, seed + 1))
    if info.io == "core":  # every tensor gets a range, which takes more kinds of scene
        yield from (_varied(info, size, seed) for seed in range(108, 132))
    if info.identity.task.takes_photos:  # users also pass photos that need nothing done
        yield from (graph_inputs([examples.scene(seed, size)], info) for seed in range(4))


def probes(info: GraphInfo) -> list[np.ndarray]:
    """Inputs on which no two of a core's tensors are alike by chance."""
    size = info.size or CALIBRATION_SIZE
    return [natural(info, size, range(1))[0], barred(info, size)[0]]
