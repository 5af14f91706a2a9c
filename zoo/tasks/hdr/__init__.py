"""Single-shot HDR: a dual-exposure Bayer frame in, linear radiance out."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ...conditions import Conditions, option
from ...errors import InputError, suggest
from ..base import Task

if TYPE_CHECKING:
    from torch import Tensor

    from ...runtimes import Session
    from .examples import HdrExamples
    from .restorer import HdrRestorer
    from .scoring import HdrScoring
    from .training import HdrTraining

DEFAULT_RATIO = 16.0
SENSOR_KINDS = ("dual_gain", "noisy", "motion", "hot_pixels")


@dataclass(frozen=True)
class HdrConditions(Conditions):
    ratio: float | None = option(None, "Simulate new captures at this ratio.", min=1.01, max=1024)
    bits: int | None = option(None, "Simulate new captures at this bit depth.", min=8, max=16)
    raw_colours: bool = option(False, "Simulate captures before white balance.")
    sensor: str | None = option(None, f"Simulate a real sensor: {', '.join(SENSOR_KINDS)}.")
    cvvdp: bool = option(False, "Add ColorVideoVDP.")

    def __post_init__(self) -> None:
        if self.sensor is not None and self.sensor not in SENSOR_KINDS:
            raise InputError(
                f"no sensor called {self.sensor}; {suggest(self.sensor, SENSOR_KINDS)}"
            )


class Hdr(Task):
    name = "hdr"
    inputs, output = ("mosaic", "ratio"), "radiance"
    channels = 1
    defaults = (DEFAULT_RATIO,)
    highest = 65504.0  # what half precision holds
    period = 4
    interface = (
        "`mosaic`, `N×1×H×W` RGGB in 0–1 starting with two short rows, and `ratio`, of shape `[1]`, "
        "give `radiance`, `N×3×H×W`"
    )
    call = "restore(mosaic, ratio=16, white=4095)  # H×W"
    metric, metric_label = "pu_psnr", "PU-PSNR"
    conditions = HdrConditions
    default_model = "svc_lite"
    paper = (
        "Xu, Liu, Wu, Chen, Wen and Li, *Deep Joint Demosaicing and High Dynamic Range Imaging within a "
        "Single Shot*, IEEE TCSVT 2021"
    )

    def degrade(self, truth: "Tensor", *others: Any) -> "Tensor":
        from .capture import capture

        return capture(truth, *others)

    def restorer(self, session: "Session") -> "HdrRestorer":
        from .restorer import HdrRestorer

        return HdrRestorer(session)

    def commands(self) -> dict[str, Callable[..., None]]:
        from .commands import hdr, simulate

        return {"hdr": hdr, "simulate": simulate}

    @cached_property
    def examples(self) -> "HdrExamples":
        from .examples import HdrExamples

        return HdrExamples(self)

    @cached_property
    def training(self) -> "HdrTraining":
        from .training import HdrTraining

        return HdrTraining(self)

    @cached_property
    def scoring(self) -> "HdrScoring":
        from .scoring import HdrScoring

        return HdrScoring(self)
