"""Training dehazers: their recipe keys, their own terms of the loss, and their starts."""

from collections.abc import Callable
from typing import Any, ClassVar, Self

from pydantic import Field, model_validator
from torch import Tensor
from torch.nn import functional as F

from ...datasets.examples import Example
from ...datasets.pairs import Pair
from ...nets import Network, create
from ...train.pool import Pool
from ...train.settings import Data, Loss, Recipe, Share, Weight
from ...train.start import grow
from ...train.training import Batch, Training
from .batches import haze_batch
from .nets import DehazeLite, GuidedNet
from .nets.hierarchical import Hierarchy
from .start import start_as_identity, start_from_imagenet


class HazeData(Data):
    clear: Share = 0.0
    even: Share = 0.0
    patchy: Share = 0.0
    moved: Share = 0.0
    fog: list[str] = Field(default_factory=list)
    spared: Share = 0.0
    distant: Share = 0.0
    blank: Share = 0.0
    bars: Share = 0.0
    overlays: Share = 0.0
    dim: Share = 0.0
    tint: Share = 0.0
    grey: Share = 0.0

    @model_validator(mode="after")
    def _shares_fit(self) -> Self:
        if self.clear + self.even + self.patchy + self.moved > 1 + 1e-9:
            raise ValueError("clear, even, patchy and moved add up to more than 1")
        return self

    @property
    def unpaired(self) -> list[str]:
        return self.fog


class HazeLoss(Loss):
    judge: Weight = 0.0
    darkening: Weight = 0.0


class HazeRecipe(Recipe):
    data: HazeData = HazeData()
    loss: HazeLoss


def misjudgement(odds: Tensor, photo: Tensor, truth: Tensor) -> Tensor:
    """Cross-entropy of the log odds that a photo is hazy, which it is if its truth differs."""
    difference = F.avg_pool2d(photo - truth, 8).abs().mean((1, 2, 3))
    hazy = difference > 0.01 * photo.mean((1, 2, 3))
    return F.binary_cross_entropy_with_logits(odds.flatten(), hazy * 0.99 + 0.005)


def darkening(result: Tensor, photo: Tensor, truth: Tensor) -> Tensor:
    """How much darker the result is where the truth leaves the photo alone, as it does a foggy sky."""
    result, photo, truth = (F.avg_pool2d(x, 8).mean(1) for x in (result, photo, truth))
    return ((truth - result - 0.01).relu() * ((photo - truth).abs() < 0.06 * photo)).mean()


class HazeTraining(Training):
    recipe = HazeRecipe
    defaults: ClassVar[dict[str, Any]] = Training.defaults | {
        "data": {"batch": 8, "patch": [128, 128], "zoom": [0.4, 1.0], "vary": 0.5}
    }

    def batch(self, pool: Pool, data: HazeData) -> Batch:
        return haze_batch(pool, data)

    def forward(
        self, model: Callable[..., Any], net: Network, batch: Batch, loss: HazeLoss
    ) -> tuple[Tensor, Tensor | float]:
        (photo,), truth = batch
        own: Tensor | float = 0.0
        if loss.judge and isinstance(net, DehazeLite):
            result, odds = model(photo, judged=True)
            own = loss.judge * misjudgement(odds, photo, truth)
        else:
            result = model(photo)
        if loss.darkening:
            own = own + loss.darkening * darkening(result, photo, truth)
        return result, own

    def head_start(self, net: Network) -> None:
        if isinstance(net, Hierarchy):
            start_as_identity(net)
        elif isinstance(net, DehazeLite):
            grow(net, create("dehaze_lite.v1"))
        elif isinstance(net, GuidedNet):
            start_from_imagenet(net)

    def checks(self, pair: Pair, example: Example, data: HazeData) -> dict[str, Example]:
        if (data.clear or data.spared) and not pair.estimated:
            return {"clear photos": Example(example.truth, example.truth)}
        return {}
