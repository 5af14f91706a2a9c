"""Every network that the zoo can build. A new variant is one more entry here."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from ..errors import ModelError
from .options import DmshnOptions, HdrOptions, Options, SvcLiteOptions

Task = Literal["dehaze", "hdr"]


@dataclass(frozen=True)
class Architecture:
    name: str
    task: Task
    summary: str
    network: str  # class name in `zoo.nets`
    options: Options  # what fresh weights use
    parameters: int
    multiple: int  # the module pads each side to this by itself
    # How far an input pixel reaches into the output, so that tiles with this margin are exact.
    # None: the result depends on the whole picture.
    reach: int | None
    default_tag: str = "v1"


def _paper_hdr(name: str, summary: str, parameters: int, options: HdrOptions) -> Architecture:
    return Architecture(name, "hdr", summary, "HdrNet", options, parameters, 1, 40)


ARCHITECTURES = {
    entry.name: entry
    for entry in (
        Architecture(
            "dehaze_lite", "dehaze", "Edge dehazer that estimates the haze on a thumbnail",
            "DehazeLite", Options(), 0, 1, None,
        ),
        Architecture(
            "dmphn_1_2_4", "dehaze", "Deep multi-patch hierarchical network",
            "Dmphn", Options(), 5_424_393, 8, None,
        ),
        Architecture(
            "dmshn", "dehaze", "Deep multi-scale hierarchical network",
            "Dmshn", DmshnOptions(), 5_424_393, 16, None,
        ),
        Architecture(
            "svc_lite", "hdr", "Edge HDR network that blends SVC filters",
            "SvcLite", SvcLiteOptions(), 0, 4, 40,
        ),
        _paper_hdr("rb", "Reconstruction branch (RB)", 1_220_995, HdrOptions()),
        _paper_hdr("svc_d", "RB + SVC-D", 1_227_011, HdrOptions("svc_d")),
        _paper_hdr("svc3", "RB + SVC-3", 1_225_475, HdrOptions("svc3")),
        _paper_hdr("svc5", "RB + SVC-5", 1_233_667, HdrOptions("svc5")),
        _paper_hdr("svc7", "RB + SVC-7", 1_245_955, HdrOptions("svc7")),
        _paper_hdr("rb_egb", "RB + exposure-guidance branch", 1_849_939, HdrOptions("conv", "egb")),
        _paper_hdr("svc_egb", "RB + 2×SVC + EGB", 1_912_211, HdrOptions("svc5", "svc_egb")),
    )
}  # fmt: skip

DEFAULT_MODELS: dict[Task, str] = {"dehaze": "dehaze_lite", "hdr": "svc_lite"}


def suggest(name: str, known: Iterable[str]) -> str:
    """The remedy for a mistyped name."""
    known = list(known)
    nearest = difflib.get_close_matches(name.lower(), known, n=1, cutoff=0.5)
    return f"did you mean {nearest[0]}?" if nearest else f"choose from {', '.join(known)}"


def architecture(name: str) -> Architecture:
    if name not in ARCHITECTURES:
        raise ModelError(f"no model called {name!r}; {suggest(name, ARCHITECTURES)}")
    return ARCHITECTURES[name]
