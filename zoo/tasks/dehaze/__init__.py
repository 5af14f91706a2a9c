"""Dehazing: a hazy RGB photo or video in, the clear one out."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...conditions import PhotoConditions, option
from ..base import Task

if TYPE_CHECKING:
    from torch import Tensor

    from ...runtimes import Session
    from .examples import HazeExamples
    from .restorer import Dehazer
    from .scoring import HazeScoring
    from .training import HazeTraining


@dataclass(frozen=True)
class HazeConditions(PhotoConditions):
    clear: bool = option(False, "Feed in the clear photos, which should come back alone.")
    nuisances: bool = option(False, "Add the dB lost to bars and to poor light.")


class Dehaze(Task):
    name = "dehaze"
    summary = "Remove haze from photos and videos."
    conditions = HazeConditions
    default_model = "dehaze_lite"
    paper = "Das and Dutta, *Fast Deep Multi-patch Hierarchical Network for Nonhomogeneous Image Dehazing*, CVPRW 2020"
    page = Path(__file__).parent / "page"

    def degrade(self, truth: "Tensor", *others: Any) -> "Tensor":
        from . import haze

        return haze.apply(truth, haze.even_haze(truth))

    def restorer(self, session: "Session") -> "Dehazer":
        from .restorer import Dehazer

        return Dehazer(session)

    @cached_property
    def examples(self) -> "HazeExamples":
        from .examples import HazeExamples

        return HazeExamples(self)

    @cached_property
    def training(self) -> "HazeTraining":
        from .training import HazeTraining

        return HazeTraining(self)

    @cached_property
    def scoring(self) -> "HazeScoring":
        from .scoring import HazeScoring

        return HazeScoring(self)
