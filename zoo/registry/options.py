"""Architecture options. Some change the result without changing any tensor's shape."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self, get_args

from ..errors import ModelError

FirstLayer = Literal[
    "conv", "svc_d", "svc3", "svc5", "svc7", "opt_2_2", "opt_4_2", "opt_4_4", "opt_rggb"
]
Mask = Literal["threshold", "debevec", "robertson"]
MAX_COUNT = 256


@dataclass(frozen=True)
class Options:
    """Base of all options; the networks that have none use it as it is."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if field.type is int:
                valid, wanted = type(value) is int and 1 <= value <= MAX_COUNT, f"1 to {MAX_COUNT}"
            elif field.type is bool:
                valid, wanted = type(value) is bool, "true or false"
            else:
                valid, wanted = value in get_args(field.type), " or ".join(get_args(field.type))
            if not valid:
                raise ModelError(f"option {field.name} must be {wanted}, not {value!r}")

    def as_dict(self) -> dict[str, Any]:
        return dataclasses.asdict(self)

    def updated(self, changes: Mapping[str, Any]) -> Self:
        known = self.as_dict()
        for name in changes.keys() - known.keys():
            raise ModelError(f"unknown option {name!r}; this network has: {', '.join(known) or 'none'}")
        return dataclasses.replace(self, **changes)


@dataclass(frozen=True)
class HdrOptions(Options):
    """The HDR paper's variants and ablations, and two parameter-free input encodings."""

    first_layer: FirstLayer = "conv"
    guidance: Literal["none", "egb", "svc_egb", "multiply", "concatenate"] = "none"
    mask: Mask = "threshold"
    blocks: int = 16
    log: bool = False
    phase_marks: bool = False


@dataclass(frozen=True)
class SvcLiteOptions(Options):
    width: int = 64
    blocks: int = 3
    candidates: int = 3
    inner: int = 1
    half: int = 1


@dataclass(frozen=True)
class DmshnOptions(Options):
    wiring: Literal["paper", "authors"] = "paper"
