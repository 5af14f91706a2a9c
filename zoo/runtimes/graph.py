"""What an exported graph says about itself, and the interface to run one."""

import json
from dataclasses import asdict, dataclass
from typing import Self

import numpy as np

from ..registry import Identity

PRECISIONS = ("fp32", "fp16", "bf16", "int8")


@dataclass(frozen=True)
class Cost:
    """A graph's parameters, and its multiply-accumulates for each pixel and for any picture."""

    parameters: int
    per_pixel: float
    fixed: int


@dataclass(frozen=True)
class GraphInfo:
    identity: Identity
    precision: str = "fp32"
    size: tuple[int, int] | None = None  # None: any height and width
    # float: `N×C×H×W` in 0–1. uint8: `N×H×W×3` bytes. Any other is a strategy's core.
    io: str = "float"
    cost: Cost | None = None

    @property
    def is_core(self) -> bool:
        return self.io not in ("float", "uint8")

    @property
    def input_names(self) -> list[str]:
        return list(self.identity.task.inputs)

    @property
    def output_name(self) -> str:
        return self.identity.task.output

    def to_json(self) -> str:
        own = {
            "precision": self.precision,
            "size": self.size,
            "io": self.io,
            "cost": self.cost and asdict(self.cost),
        }
        return json.dumps(self.identity.as_dict() | own)

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        record = json.loads(text)
        size = tuple(record["size"]) if record["size"] else None
        cost = Cost(**record["cost"]) if record.get("cost") else None
        return cls(Identity.from_dict(record), record["precision"], size, record["io"], cost)


class Session:
    """A loaded graph. Each runtime's module has a subclass `Runner(path, device)`."""

    info: GraphInfo

    def __call__(self, *inputs: np.ndarray) -> np.ndarray:
        """Run on contiguous arrays, in the order of `info.input_names`. The caller owns the result.

        Several threads may call at once. A runtime that can't serve them together takes them in turn.
        """
        raise NotImplementedError
