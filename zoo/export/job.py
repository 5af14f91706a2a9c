"""What every converter is given."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ..runtimes import GraphInfo
from . import int8
from .samples import calibration_inputs, graph_inputs

# Unlike each other and every channel count, so that no size is mistaken for a constant.
TRACE_SIZE = (75, 110)


@dataclass(frozen=True)
class Job:
    module: nn.Module  # lowered, with the graph's own inputs and outputs
    info: GraphInfo
    calibration: Path | None = None

    def example(self, batch: int = 1, size: tuple[int, int] = TRACE_SIZE) -> tuple[Tensor, ...]:
        """Inputs to trace with."""
        channels = self.info.identity.architecture.input_channels
        picture = np.full((*(self.info.size or size), channels), 0.25, np.float32)
        arrays = graph_inputs([picture] * (1 if self.info.size else batch), self.info)
        return tuple(map(torch.from_numpy, arrays))

    def dynamic_shapes(
        self, batch: Any, height: Any, width: Any
    ) -> list[dict[int, Any] | None] | None:
        if self.info.size:
            return None
        rows = 1 if self.info.io == "uint8" else 2
        return [{0: batch, rows: height, rows + 1: width}, None][: len(self.info.input_names)]

    def int8_plan(self, levels: int) -> int8.Plan:
        return int8.plan(self.module, calibration_inputs(self.info, self.calibration), levels)
