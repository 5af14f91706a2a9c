"""What an exported graph says about itself, and the interface to run one."""

import json
from dataclasses import asdict, dataclass
from typing import Any, Self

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
class Grid:
    """An 8-bit tensor's meaning: `value = (integer − zero) · scale`."""

    type: str  # uint8 or int8
    scale: float
    zero: int

    @classmethod
    def spanning(cls, ends: tuple[float, float], type: str = "uint8") -> Self:
        scale = float(np.float32((ends[1] - ends[0]) / 255))
        return cls(type, scale, round(-ends[0] / scale) + int(np.iinfo(type).min))

    def encode(self, values: np.ndarray) -> np.ndarray:
        limits, steps = np.iinfo(self.type), np.rint(values * np.float32(1 / self.scale))
        return (steps + self.zero).clip(limits.min, limits.max).astype(self.type)

    def decode(self, integers: np.ndarray) -> np.ndarray:
        return np.subtract(integers, self.zero, dtype=np.float32) * np.float32(self.scale)


@dataclass(frozen=True)
class GraphInfo:
    identity: Identity
    precision: str = "fp32"
    size: tuple[int, int] | None = None  # None: any height and width
    # float: `N×C×H×W` in 0–1. uint8: `N×H×W×3` bytes. core: an edge core, as its strategy says.
    # maps: the core of a network that has no 8-bit form.
    io: str = "float"
    cost: Cost | None = None
    grids: tuple[Grid, Grid] | None = None  # of the input and the output, if they are integers

    @property
    def is_core(self) -> bool:
        return self.io not in ("float", "uint8")

    @property
    def input_names(self) -> list[str]:
        if self.io == "core":
            return [self.identity.strategy.contract.input.name]
        return list(self.identity.task.inputs)

    @property
    def output_name(self) -> str:
        if self.io == "core":
            return self.identity.strategy.contract.output.name
        return self.identity.task.output

    def encoded(self, values: np.ndarray) -> np.ndarray:
        return self.grids[0].encode(values) if self.grids else values

    def decoded(self, output: np.ndarray) -> np.ndarray:
        return self.grids[1].decode(output) if self.grids else output

    def to_json(self) -> str:
        own: dict[str, Any] = {
            "precision": self.precision,
            "size": self.size,
            "io": self.io,
            "cost": self.cost and asdict(self.cost),
        }
        if self.io == "core":
            own["contract"] = asdict(self.identity.strategy.contract)
            own["grids"] = self.grids and list(map(asdict, self.grids))
        return json.dumps(self.identity.as_dict() | own)

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        record = json.loads(text)
        size = tuple(record["size"]) if record["size"] else None
        cost = Cost(**record["cost"]) if record.get("cost") else None
        found = record.get("grids")
        grids = (Grid(**found[0]), Grid(**found[1])) if found else None
        return cls(Identity.from_dict(record), record["precision"], size, record["io"], cost, grids)


class Session:
    """A loaded graph. Each runtime's module has a subclass `Runner(path, device)`."""

    info: GraphInfo

    def __call__(self, *inputs: np.ndarray) -> np.ndarray:
        """Run on contiguous arrays, in the order of `info.input_names`. The caller owns the result.

        Several threads may call at once. A runtime that can't serve them together takes them in turn.
        """
        raise NotImplementedError
