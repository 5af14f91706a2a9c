"""Anyone's ONNX file, made to look like one of ours: any size, `N×C×H×W` floats, results in range."""

import math
from pathlib import Path

import numpy as np

from ..errors import ModelError, first_line, require
from ..registry import Identity, find_task
from ..registry.architectures import own_architecture
from ..strategies import tiles
from .graph import GraphInfo, Session
from .onnx import start

_TYPES = {"float": np.float32, "float16": np.float16, "double": np.float64, "uint8": np.uint8}


class Foreign(Session):
    def __init__(self, path: Path, device: str, task: str) -> None:
        self.task, self.session = find_task(task), start(path, device)
        self.inputs, channels = self.session.get_inputs(), self.task.channels
        self.types = [_TYPES.get(each.type[7:-1]) for each in self.inputs]  # tensor(float)
        shape = self.inputs[0].shape if self.inputs else []
        fits = len(shape) == 4 and len(self.inputs) <= len(self.task.inputs) and all(self.types)
        self.channels_last = fits and shape[1] != channels and shape[3] == channels
        if not fits or (
            not self.channels_last and isinstance(shape[1], int) and shape[1] != channels
        ):
            found = ", ".join(f"{each.name} {each.type} {each.shape}" for each in self.inputs)
            raise ModelError(f"{path} takes {found}; for {task} it needs {self.task.interface}")

        sides = shape[1:3] if self.channels_last else shape[2:]
        size = tuple(sides) if all(isinstance(side, int) for side in sides) else None
        entry = own_architecture(path.stem, task, None)
        self.info = GraphInfo(Identity(entry, entry.options, "custom"), size=size)
        self.path, self.multiple = path, 1
        if size is None:
            self.multiple = tiles.find_multiple(self._probe, str(path))
        elif (found_shape := self._probe(*size)) != (1, 3, *size):
            raise ModelError(
                f"{path} gives the shape {found_shape}; it needs {self.task.interface}"
            )

    def _probe(self, height: int, width: int) -> tuple[int, ...]:
        picture = np.full((1, self.task.channels, height, width), 0.5, np.float32)
        return self._run(picture, *map(np.array, self.task.defaults)).shape

    def _run(self, picture: np.ndarray, *others: np.ndarray) -> np.ndarray:
        if self.channels_last:
            picture = picture.transpose(0, 2, 3, 1)
        if self.types[0] == np.uint8:
            picture = np.rint(picture * 255)
        feed = {
            each.name: np.array(
                x if x is picture else x.reshape([1] * len(each.shape)), kind, order="C"
            )
            for each, kind, x in zip(self.inputs, self.types, (picture, *others), strict=False)
        }
        quiet = require("onnxruntime").RunOptions()
        quiet.log_severity_level = 4  # a failure is raised too
        try:
            result = self.session.run(None, feed, quiet)[0]
        except Exception as error:  # it has exception types of its own
            raise ModelError(
                f"{self.path} fails on {picture.shape}: {first_line(error)}"
            ) from error
        if (
            result.ndim == 4
            and result.shape[3] == 3
            and (self.channels_last or result.shape[1] != 3)
        ):
            result = result.transpose(0, 3, 1, 2)
        return result / np.float32(255) if result.dtype == np.uint8 else result.astype(np.float32)

    def _padded(self, side: int) -> int:
        return math.ceil(side / self.multiple) * self.multiple

    def input_shape(self, height: int, width: int) -> list[int]:
        sides, channels = map(self._padded, (height, width)), self.task.channels
        return [1, *sides, channels] if self.channels_last else [1, channels, *sides]

    def __call__(self, *inputs: np.ndarray) -> np.ndarray:
        picture, *others = inputs
        height, width = picture.shape[2:]
        for axis in (2, 3):
            picture = tiles.filled(
                picture, axis, self._padded(picture.shape[axis]), self.task.period
            )
        return self._run(picture, *others)[..., :height, :width].clip(0, self.task.highest)
