"""Architecture options. Some change the result without changing any tensor's shape."""

import dataclasses
import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self, get_args

from ..errors import ModelError

FirstLayer = Literal[
    "conv", "svc_d", "svc3", "svc5", "svc7", "opt_2_2", "opt_4_2", "opt_4_4", "opt_rggb"
]
Guidance = Literal["none", "egb", "svc_egb", "multiply", "concatenate"]
Mask = Literal["threshold", "debevec", "robertson"]
MAX_COUNT = 256


@dataclass(frozen=True)
class Options:
    """Base of all options; the networks that have none use it as it is."""

    # Options that files can be older than, with the value that such a file means.
    UNSTATED: ClassVar[dict[str, Any]] = {}

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if field.type is int:
                valid, wanted = type(value) is int and 1 <= value <= MAX_COUNT, f"1 to {MAX_COUNT}"
            elif field.type is bool:
                valid, wanted = type(value) is bool, "true or false"
            else:
                choices = get_args(field.type)
                valid = value in choices and type(value) is type(choices[0])
                wanted = " or ".join(map(str, choices))
            if not valid:
                raise ModelError(f"option {field.name} must be {wanted}, not {value!r}")

    @property
    def reach(self) -> int:
        """How many pixels away an input can change the output, where tiling is exact."""
        raise NotImplementedError

    @property
    def guide_side(self) -> int:
        """The side of the square that the network sees, where it gives maps."""
        raise NotImplementedError

    @property
    def has_edge_core(self) -> bool:
        """Whether the network has a core that can run wholly in 8 bits."""
        return False

    def as_dict(self) -> dict[str, Any]:
        return dataclasses.asdict(self)

    def updated(self, changes: Mapping[str, Any]) -> Self:
        known = self.as_dict()
        if unknown := sorted(changes.keys() - known.keys()):
            raise ModelError(
                f"unknown option {unknown[0]!r}; this network has: {', '.join(known) or 'none'}"
            )
        return dataclasses.replace(self, **changes)


@dataclass(frozen=True)
class Keywords(Options):
    """What a user's own class is made with."""

    given: dict[str, Any] = dataclasses.field(default_factory=dict)

    def __post_init__(self) -> None:
        try:
            json.dumps(self.given)
        except (TypeError, ValueError) as error:
            raise ModelError(
                f"options are stored, so they must be plain values: {error}"
            ) from error

    def __str__(self) -> str:
        return f"the options {self.given}"

    def as_dict(self) -> dict[str, Any]:
        return dict(self.given)

    def updated(self, changes: Mapping[str, Any]) -> Self:
        return type(self)(self.given | dict(changes))


@dataclass(frozen=True)
class HdrOptions(Options):
    """The HDR paper's variants and ablations, and two parameter-free input encodings."""

    first_layer: FirstLayer = "conv"
    guidance: Guidance = "none"
    mask: Mask = "threshold"
    blocks: int = 16
    log: bool = False
    phase_marks: bool = False

    @property
    def reach(self) -> int:
        return 2 * self.blocks + 8


@dataclass(frozen=True)
class SvcLiteOptions(Options):
    UNSTATED: ClassVar[dict[str, Any]] = {"revision": 1, "filters": 2}

    width: int = 64
    blocks: int = 5
    filters: int = 3
    revision: Literal[1, 2] = 2

    @property
    def reach(self) -> int:
        return 8 * self.blocks + 8

    @property
    def has_edge_core(self) -> bool:
        return self.revision > 1


@dataclass(frozen=True)
class DehazeLiteOptions(Options):
    UNSTATED: ClassVar[dict[str, Any]] = {"revision": 1}

    revision: Literal[1, 2] = 2

    @property
    def guide_side(self) -> int:
        return 384 if self.revision == 1 else 192

    @property
    def has_edge_core(self) -> bool:
        return self.revision > 1


@dataclass(frozen=True)
class DmshnOptions(Options):
    wiring: Literal["paper", "authors"] = "paper"
