"""The keys of a recipe that every task has."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PrivateAttr, model_validator

from ..registry import Architecture, find_task

if TYPE_CHECKING:
    from ..tasks import Task

Positive = Annotated[float, Field(gt=0)]
Weight = Annotated[float, Field(ge=0)]
Share = Annotated[float, Field(ge=0, le=1)]
Fraction = Annotated[float, Field(ge=0, lt=1)]
Count = Annotated[int, Field(ge=1)]
Side = Annotated[int, Field(ge=8, le=4096)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, allow_inf_nan=False)


class Data(Section):
    batch: Annotated[int, Field(ge=1, le=4096)] = 8  # per process
    patch: Annotated[list[Side], Field(min_length=2, max_length=2)] = [128, 128]
    zoom: Annotated[list[Positive], Field(min_length=2, max_length=2)] = [1.0, 1.0]
    cover: Annotated[float, Field(gt=0, le=1)] | None = None
    mirror: Share = 0.5
    turn: Share = 0.0
    vary: Share = 0.0
    weights: dict[str, Weight] = {}
    favour: dict[Annotated[str, Field(min_length=1)], Positive] = {}
    exclude: list[Annotated[str, Field(min_length=1)]] = []
    memory_mb: Count = 512
    refresh_steps: Count = 500

    @property
    def unpaired(self) -> list[str]:
        """The names of the sets whose inputs have no truths."""
        return []


class Loss(Section):
    l1: Weight = 0.0
    mse: Weight = 0.0
    rmse: Weight = 0.0
    cosine: Weight = 0.0
    ssim: Weight = 0.0
    perceptual: Weight = 0.0
    tv: Weight = 0.0
    pu21: bool = False
    clipped: bool = False
    teacher: str | None = None
    teacher_share: Share = 0.5

    def terms(self) -> dict[str, float]:
        names = ("l1", "mse", "rmse", "cosine", "ssim", "perceptual", "tv")
        return {name: getattr(self, name) for name in names if getattr(self, name)}

    @model_validator(mode="after")
    def _has_a_term(self) -> Self:
        if not self.terms():
            raise ValueError("give at least one term a weight, such as l1 = 1")
        return self


class Optimiser(Section):
    kind: Literal["adam", "muon"] = "adam"
    rate: Positive = 2e-4
    final_rate: Weight = 0.0
    schedule: Literal["cosine", "linear"] = "cosine"
    warmup: Fraction = 0.0
    betas: Annotated[list[Fraction], Field(min_length=2, max_length=2)] = [0.9, 0.99]
    decay: Weight = 0.0
    clip: Positive | None = None
    rate_factors: dict[str, Weight] = {}
    ema: Fraction = 0.999


class Validation(Section):
    times: Count = 10
    images: Count = 8
    side: Side = 512


class Recipe(Section):
    """Each key is described in `docs/training.md`."""

    format: Literal[1] = 1
    model: str
    task: str | None = None
    options: dict[str, Any] = {}
    start: str | None = None
    head_start: bool = False
    steps: Count | None = None
    minutes: Positive | None = None
    seed: Annotated[int, Field(ge=0)] = 0
    precision: Literal["auto", "fp32", "bf16", "fp16"] = "auto"
    compile: bool = False
    checkpoint_seconds: Weight = 60.0
    data: Data = Data()
    loss: Loss
    optimiser: Optimiser = Optimiser()
    validation: Validation = Validation()
    # Set by `load_recipe`, and never from a stored copy, since `model` can name code.
    _architecture: Architecture = PrivateAttr()
    _named_sets: set[str] = PrivateAttr(default_factory=set)  # by the user, in `data.weights`
    _notes: list[str] = PrivateAttr(default_factory=list)

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.steps is None and self.minutes is None:
            raise ValueError("set steps or minutes")
        return self

    @property
    def architecture(self) -> Architecture:
        return self._architecture

    @property
    def its_task(self) -> "Task":
        return find_task(self._architecture.task)

    def notes(self, found: Collection[str]) -> list[str]:
        """What the user should hear before a run on the sets that were `found`."""
        absent = sorted(self._named_sets - set(found))
        missed = [f"In data.weights, but not trained on: {', '.join(absent)}"] if absent else []
        return self._notes + missed

    def stored(self, record: dict[str, Any]) -> Self:
        """A run's copy of its recipe. The first runs hold every task's keys."""
        record = dict(record)
        for name in ("data", "loss"):
            known = type(getattr(self, name)).model_fields
            record[name] = {key: value for key, value in record[name].items() if key in known}
        return self.model_validate(record)
