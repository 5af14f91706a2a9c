"""Training on simulated and recorded dual-exposure frames."""

from typing import Annotated, Any, ClassVar

import numpy as np
import torch
from pydantic import Field, field_validator
from torch import Tensor
from torch.nn import functional as F

from ...datasets.examples import Example, seed_of
from ...datasets.pairs import Pair
from ...nets import Network
from ...train.pool import Pool, crop
from ...train.settings import Data, Recipe, Share
from ...train.training import Batch, Training
from . import DEFAULT_RATIO, SENSOR_KINDS, capture, flaws
from .examples import HdrExamples
from .start import from_first_revision


class HdrData(Data):
    ratio: Annotated[float, Field(gt=1)] = DEFAULT_RATIO
    flaws: Share = 0.0

    @field_validator("cover")
    @classmethod
    def _has_no_cover(cls, value: float | None) -> None:
        if value is not None:
            raise ValueError("it does not apply to hdr models")


class HdrRecipe(Recipe):
    data: HdrData = HdrData()


class HdrTraining(Training):
    examples: HdrExamples
    recipe = HdrRecipe
    defaults: ClassVar[dict[str, Any]] = Training.defaults | {
        "data": {"batch": 16, "patch": [64, 64], "zoom": [0.7, 1.6], "turn": 1, "vary": 0.5},
        "loss": {"l1": 1, "pu21": True},
    }

    def pooled(self, pair: Pair) -> tuple[np.ndarray, float]:
        """`recorded` is the ratio."""
        if pair.input is None:
            truth = self.examples.read_alone(pair.truth)
            mosaic, ratio = truth[..., :1], 0.0
        else:
            example = self.examples.read_pair(pair)
            truth, mosaic, (ratio,) = example.truth, example.input, example.others
        # The cap keeps a sun finite in half precision, and from spreading when it is resampled.
        return np.dstack([truth.clip(0, 8), mosaic]).astype(np.float16), ratio

    def batch(self, pool: Pool, data: HdrData) -> Batch:
        crops, recorded = crop(pool, data, keep_phase=True)
        scene, frame = crops.split([3, 1], dim=1)
        real = recorded > 0
        if data.vary:
            scene = torch.where(real, scene, capture.vary_scene(scene, data.vary))
        truth = scene.clamp(0, 1)
        if data.flaws:
            simulated, ratios = flaws.flawed_capture(truth, data.ratio, data.vary, data.flaws)
        else:
            simulated, ratios = capture.varied_capture(truth, data.ratio, data.vary)
        return (torch.where(real, frame, simulated), torch.where(real, recorded, ratios)), truth

    def head_start(self, net: Network) -> None:
        from_first_revision(net)

    def adapted(self, name: str, value: Tensor, target: Tensor) -> Tensor:
        """From `rb`, every SVC and EGB variant starts with the same output."""
        if name == "first.weight" and target.shape[-1] > value.shape[-1]:
            value = F.pad(value, [(target.shape[-1] - value.shape[-1]) // 2] * 4)
        if name.startswith("first.") and value.ndim < target.ndim:
            value = value.expand(len(target), *value.shape)  # every phase gets the shared kernel
        return value

    def held_out(self, pair: Pair, data: HdrData) -> Example:
        return self.examples.read(pair, data.ratio)

    def checks(self, pair: Pair, example: Example, data: HdrData) -> dict[str, Example]:
        kinds = SENSOR_KINDS if data.flaws else ()
        return {
            kind: self.examples.captured(example.truth, seed_of(pair.truth), kind, data.ratio)
            for kind in kinds
        }
