"""What every strategy answers. The defaults are for a core that is the whole network."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from ..registry import Identity

if TYPE_CHECKING:
    from ..runtimes import GraphInfo, Session

SAMPLED_SIDE = 768  # a photo is sampled to this, and then averaged down to a guide
GAIN_SCALE = 16  # lets a guide's gain share an 8-bit range with its change
Inputs = tuple[np.ndarray, ...]


class Levels(Protocol):
    """What a picture's numbers mean."""

    @property
    def others(self) -> tuple[float, ...]:
        """The values of the graph's inputs after the picture."""

    def planes(self, tile: np.ndarray) -> np.ndarray:
        """Part of the picture → `C×H×W` float32 in 0–1."""


@dataclass(frozen=True)
class Port:
    name: str
    shape: str
    channels: str
    range: tuple[float, float]  # what its 8-bit form spans


@dataclass(frozen=True)
class Contract:
    """All that a program needs to use an edge core. It goes into the file and the manual."""

    input: Port
    output: Port
    before: tuple[str, ...]  # the host's steps
    after: tuple[str, ...]


class Strategy:
    contract: Contract  # if it has an edge core
    is_tiled = True  # False: the work does not grow with the picture

    def __init__(self, identity: Identity) -> None:
        self.identity = identity

    def core(self, size: tuple[int, int] | None = None) -> dict[str, Any]:
        """The `export` keywords of the core, for pictures of `size` or of any."""
        return {"size": size} if size else {}

    def only_size(self, info: "GraphInfo") -> tuple[int, int] | None:
        """The one size of picture that the graph can restore, if there is one."""
        return None

    def graph_inputs(
        self, batch: np.ndarray, others: tuple[float, ...], info: "GraphInfo"
    ) -> Inputs:
        """`N×C×H×W` float32 in 0–1 → what the graph takes."""
        if info.io == "uint8":
            return (np.rint(batch.clip(0, 1) * 255).astype(np.uint8).transpose(0, 2, 3, 1).copy(),)
        return (batch, *(np.array([value], np.float32) for value in others))

    def pictures(self, inputs: Inputs, output: np.ndarray, info: "GraphInfo") -> np.ndarray:
        """What the graph gave → `N×3×H×W` floats, on which exports are compared."""
        if info.io == "uint8":
            return output.transpose(0, 3, 1, 2) / np.float32(255)
        return output

    def restore(
        self,
        session: "Session",
        picture: np.ndarray,
        levels: Levels,
        out: np.ndarray,
        limits: tuple[int, int],
    ) -> None:
        """Fill `out`, `H×W×3`. If it is smaller than `picture`, it is the bottom right part."""
        raise NotImplementedError
