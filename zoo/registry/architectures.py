"""Every network that the zoo can build. A new variant is one more row here."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..errors import ModelError, suggest
from .options import DehazeLiteOptions, DmshnOptions, HdrOptions, Keywords, Options, SvcLiteOptions

UNTILED = (sys.maxsize, sys.maxsize)
BLENDED, EXACT, GUIDED = (
    f"strategies.{name.lower()}:{name}" for name in ("Blended", "Exact", "Guided")
)
TABLED = "tasks.hdr.tabled:Tabled"


@dataclass(frozen=True, kw_only=True)
class Architecture:
    name: str
    task: str
    summary: str
    use: str = ""  # what to pick it for
    # Where our class is; a user's own class; or None for a user's network that is only a record.
    network: str | Callable[..., Any] | None
    strategy: str = BLENDED
    options: Options = Options()  # noqa: RUF009  (what fresh weights use)
    parameters: int = 0
    multiple: int = 1  # any size works: the module pads each side to this, and crops the result
    # To bound memory: the most pixels that run whole, and the pixels of a larger picture's tiles.
    pixel_limits: tuple[int, int] = UNTILED
    default_tag: str = "v1"
    stands_in_for: str | None = None  # what its speed is measured against, if not itself

    @property
    def is_own(self) -> bool:
        """Whether it is a user's network."""
        return not isinstance(self.network, str)


def own_architecture(name: str, task: str, network: Callable[..., Any] | None) -> Architecture:
    return Architecture(
        name=name,
        task=task,
        summary="A network of your own",
        network=network,
        options=Keywords(),
    )


def _hierarchy(name: str, **fields: Any) -> Architecture:
    return Architecture(
        name=name, task="dehaze", parameters=5_424_393, pixel_limits=(1_920_000, 300_000), **fields
    )


def _paper_hdr(
    name: str, use: str = "Comparing with the HDR paper's ablation", **fields: Any
) -> Architecture:
    return Architecture(
        name=name,
        task="hdr",
        use=use,
        network="tasks.hdr.nets.paper:HdrNet",
        strategy=EXACT,
        pixel_limits=(310_000, 160_000),
        **fields,
    )


_ROWS = (
    Architecture(
        name="dehaze_lite",
        task="dehaze",
        summary="Edge dehazer that reads the haze off a thumbnail",
        use="Any hazy photo, video or camera, on any device",
        network="tasks.dehaze.nets:dehaze_lite",
        strategy=GUIDED,
        options=DehazeLiteOptions(),
        parameters=1_594_241,
        default_tag="v2",
        stands_in_for="dmphn_1_2_4",
    ),
    _hierarchy(
        "dmphn_1_2_4",
        summary="Deep multi-patch hierarchical network",
        use="Comparing with the dehazing paper; thick, patchy smoke",
        network="tasks.dehaze.nets.hierarchical:Dmphn",
        multiple=8,
    ),
    _hierarchy(
        "dmshn",
        summary="Deep multi-scale hierarchical network",
        use="Comparing with the dehazing paper's second network",
        network="tasks.dehaze.nets.hierarchical:Dmshn",
        options=DmshnOptions(),
        multiple=16,
    ),
    Architecture(
        name="svc_lite",
        task="hdr",
        summary="Edge HDR network that blends SVC filters",
        use="Dual-exposure raws from real sensors, with movement and noise",
        network="tasks.hdr.nets:svc_lite",
        strategy=TABLED,
        options=SvcLiteOptions(),
        parameters=396_512,
        default_tag="v2",
        multiple=4,
        pixel_limits=(2_100_000, 1_600_000),
        stands_in_for="svc_egb",
    ),
    Architecture(
        name="svc_nano",
        task="hdr",
        summary="Real-time HDR network, a small svc_lite",
        use="Dual-exposure video in real time, and small NPUs",
        network="tasks.hdr.nets:svc_lite",
        strategy=TABLED,
        options=SvcLiteOptions(width=32, blocks=2),
        parameters=51_904,
        multiple=4,
        pixel_limits=(2_100_000, 1_600_000),
        stands_in_for="svc_egb",
    ),
    _paper_hdr(
        "rb", summary="Reconstruction branch (RB)", parameters=1_220_995, options=HdrOptions()
    ),
    _paper_hdr("svc_d", summary="RB + SVC-D", parameters=1_227_011, options=HdrOptions("svc_d")),
    _paper_hdr("svc3", summary="RB + SVC-3", parameters=1_225_475, options=HdrOptions("svc3")),
    _paper_hdr("svc5", summary="RB + SVC-5", parameters=1_233_667, options=HdrOptions("svc5")),
    _paper_hdr("svc7", summary="RB + SVC-7", parameters=1_245_955, options=HdrOptions("svc7")),
    _paper_hdr(
        "rb_egb",
        summary="RB + exposure-guidance branch",
        parameters=1_849_939,
        options=HdrOptions(guidance="egb"),
    ),
    _paper_hdr(
        "svc_egb",
        summary="RB + 2×SVC + EGB",
        use="The HDR paper's full network: the best on still scenes, and slow",
        parameters=1_912_211,
        options=HdrOptions("svc5", guidance="svc_egb"),
    ),
)
ARCHITECTURES = {row.name: row for row in _ROWS}  # `zoo.register` adds to it


def architecture(name: str) -> Architecture:
    if name not in ARCHITECTURES:
        raise ModelError(f"no model called {name!r}; {suggest(name, ARCHITECTURES)}")
    return ARCHITECTURES[name]
