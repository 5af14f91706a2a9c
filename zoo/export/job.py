"""What every converter is given."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor, nn

from ..runtimes import GraphInfo
from .int8 import Plan
from .samples import graph_inputs

# Unlike each other and every channel count, so that no size is mistaken for a constant.
TRACE_SIZE = (75, 110)
OPSET = 18
# Who reads an 8-bit ONNX file. Only a CPU needs 7-bit weights, and Rockchip misreads those.
Reader = Literal["cpu", "npu", "tensorrt"]


@dataclass(frozen=True)
class Job:
    module: nn.Module  # lowered, with the graph's own inputs and outputs
    info: GraphInfo
    plan: Plan | None = None  # for int8
    opset: int = OPSET
    reader: Reader = "cpu"

    def example(self, batch: int = 1, size: tuple[int, int] = TRACE_SIZE) -> tuple[Tensor, ...]:
        """Inputs to trace with."""
        shape = (*(self.info.size or size), self.info.identity.task.channels)
        pictures = [np.full(shape, 0.25, np.float32)] * (1 if self.info.size else batch)
        return tuple(map(torch.from_numpy, graph_inputs(pictures, self.info)))

    def dynamic_shapes(self, batch: Any, height: Any, width: Any) -> Any:
        if self.info.size:
            return None
        rows = 1 if self.info.io in ("uint8", "core") else 2
        return [{0: batch, rows: height, rows + 1: width}, None][: len(self.info.input_names)]
