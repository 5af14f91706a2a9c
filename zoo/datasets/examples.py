"""A task's examples: how they lie on disk, and how they are read, made, compared and shown."""

import os
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor

from ..errors import InputError
from ..media.photos import PHOTO_SUFFIXES, read_rgb
from ..media.pixels import convert, resized, shrunk, to_unit
from ..metrics import psnr
from ..nets.base import to_batch, to_picture
from . import scenes
from .pairs import Pair, flat_pairs

if TYPE_CHECKING:
    from ..tasks import Task


@dataclass(frozen=True)
class Example:
    """`H×W×C` float32 in 0–1, and the values of the network's other inputs."""

    input: np.ndarray
    truth: np.ndarray
    others: tuple[float, ...] = ()


def seed_of(path: Path) -> int:
    return zlib.crc32(os.fsencode(path.name))


def check_sizes(path: Path, picture: np.ndarray, truth_path: Path, truth: np.ndarray) -> None:
    if picture.shape[:2] != truth.shape[:2]:
        sizes = [f"{x.shape[1]}×{x.shape[0]}" for x in (picture, truth)]
        raise InputError(f"{path} is {sizes[0]}, but its truth {truth_path.name} is {sizes[1]}")


class Examples:
    """For a task on RGB photos. Others override what differs."""

    input_folders: tuple[str, ...] = ("input",)
    layout = "input/ and truth/"
    input_kind, suffixes = "photos", PHOTO_SUFFIXES

    def __init__(self, task: "Task") -> None:
        self.task = task

    def loose_pairs(self, folder: Path, files: list[Path]) -> list[Pair]:
        """The examples among files that lie in one folder."""
        return flat_pairs(folder, files, self.input_folders)

    def read_truth(self, path: Path) -> np.ndarray:
        """A truth or a result, as stored."""
        return to_unit(read_rgb(path))

    def read_alone(self, path: Path) -> np.ndarray:
        """A truth whose input is to be made."""
        return self.read_truth(path)

    def read_pair(self, pair: Pair) -> Example:
        picture, truth = to_unit(read_rgb(pair.path)), self.read_truth(pair.truth)
        check_sizes(pair.path, picture, pair.truth, truth)
        if np.array_equal(picture, truth):
            raise InputError(f"the truth of {pair.input} is a copy of it")
        return Example(picture, truth)

    def read_input(self, path: Path, size: tuple[int, int]) -> tuple[np.ndarray, tuple[float, ...]]:
        """A user's input brought to `size`, and the other inputs' values."""
        return to_unit(resized(read_rgb(path), size)), ()

    def read(self, pair: Pair, *others: float) -> Example:
        """A missing input is made, the same way every time."""
        if pair.input is not None:
            return self.read_pair(pair)
        truth, others = self.read_alone(pair.truth).clip(0, 1), others or self.task.defaults
        return Example(self.degrade(truth, seed_of(pair.truth), *others), truth, others)

    def degrade(self, truth: np.ndarray, seed: int, *others: Any) -> np.ndarray:
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            return to_picture(self.task.degrade(to_batch(truth).clone(), *others)).clip(0, 1)

    def scene(self, index: int, size: tuple[int, int] | None = None) -> np.ndarray:
        """A sample truth."""
        return scenes.photo(index, size)

    def sample(self, seed: int, size: tuple[int, int]) -> tuple[np.ndarray, tuple[float, ...]]:
        """A sample input, and the other inputs' values."""
        try:
            return self.degrade(self.scene(seed, size), seed), ()
        except InputError:  # the task has pairs only, and any photo serves to check a graph
            return self.scene(seed, size), ()

    def as_input(self, picture: np.ndarray) -> np.ndarray:
        """A test pattern, as the network would be given it."""
        return picture

    def decibels(self, result: Tensor, truth: Tensor) -> float:
        return psnr(result, truth)

    def reduced(self, picture: np.ndarray, side: int) -> np.ndarray:
        """No larger than `side`. A photo is scaled, so that it stays a whole scene."""
        return shrunk(picture, side)

    def side_by_side(self, before: np.ndarray, *after: np.ndarray) -> np.ndarray:
        """One row in 8-bit RGB."""
        return convert(np.hstack([before, *after]), np.uint8)

    def demo(self) -> tuple[Example, np.ndarray, str]:
        """A sample, what it gives without a network, and a caption with room for that's score."""
        raise NotImplementedError
