"""What a task is. The defaults are for one that turns an RGB photo into a better one."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..conditions import Conditions, PhotoConditions
from ..errors import InputError

if TYPE_CHECKING:
    from torch import Tensor

    from ..datasets.examples import Examples
    from ..evaluate.scoring import Scoring
    from ..restore.photos import Restorer
    from ..runtimes import Session
    from ..train.training import Training


class Task:
    """A subclass needs only a `name`, and `degrade` if its inputs are to be made from truths.

    The parts that need torch or a runtime are imported when they are first used.
    """

    name: str
    summary = "Restore photos and videos."  # its command's help
    # A network's inputs, `N×channels×H×W` in 0–1 and perhaps one number, and its `N×3×H×W` output.
    inputs: tuple[str, ...] = ("photo",)
    output = "clear"
    channels = 3
    defaults: tuple[float, ...] = ()  # of the inputs after the first
    highest: float = 1.0  # results are clipped to this
    period = 1  # an input is lengthened by repeating this many rows or columns
    interface = "`photo`, `N×3×H×W` RGB in 0–1, gives `clear`, the same"
    call = "restore(photo)  # H×W×3 RGB"
    metric, metric_label = "psnr", "PSNR"
    conditions: type[Conditions] = PhotoConditions  # what `zoo eval` can vary
    default_model: str | None = None
    paper: str | None = None
    page: Path | None = None  # the folder of its web page

    @property
    def takes_photos(self) -> bool:
        return self.channels == 3 and len(self.inputs) == 1

    def degrade(self, truth: "Tensor", *others: Any) -> "Tensor":
        """`N×3×H×W` truths → the network's inputs, using torch's random numbers."""
        raise InputError(f"the task {self.name} can't make inputs; give it pairs, or a `degrade`")

    def restorer(self, session: "Session") -> "Restorer":
        from ..restore.photos import PhotoRestorer

        return PhotoRestorer(session)

    def commands(self) -> dict[str, Callable[..., None]]:
        from ..cli.photos import photo_command

        return {self.name: photo_command(self)}

    @cached_property
    def examples(self) -> "Examples":
        from ..datasets.examples import Examples

        return Examples(self)

    @cached_property
    def training(self) -> "Training":
        from ..train.training import Training

        return Training(self)

    @cached_property
    def scoring(self) -> "Scoring":
        from ..evaluate.scoring import Scoring

        return Scoring(self)
