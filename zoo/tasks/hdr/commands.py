"""`zoo hdr` and `zoo simulate`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from ...cli import options as shared
from ...cli.batches import open_restorer, parse_suffix, plan_batch, run
from ...cli.output import printable
from . import Hdr

if TYPE_CHECKING:
    from ...restore.batch import Stages

Ratio = Annotated[float | None, Option(help="Long exposure over short.")]
Bits = Annotated[int | None, Option(min=8, max=16, help="The simulated sensor's bit depth.")]
Response = Annotated[
    str | None, Option(help="For 8-bit input: linear, srgb, or a bracket's folder.")
]


def hdr(
    inputs: shared.Inputs,
    out: shared.Out,
    model: shared.ModelOption = Hdr.default_model,
    ratio: Annotated[
        float | None, Option(help="Long exposure over short. Measured if left out.")
    ] = None,
    phase: Annotated[
        int | None, Option(help="0-3: the first row's place in short, short, long, long.")
    ] = None,
    black: Annotated[float | None, Option(help="The value of no light.")] = None,
    white: Annotated[float | None, Option(help="The value at which the sensor clips.")] = None,
    cfa: Annotated[str | None, Option(help="The top-left 2×2, such as RGGB.")] = None,
    response: Response = None,
    format: Annotated[
        str, Option(help="When writing to a folder: exr, hdr, tif, png or jpg.")
    ] = "exr",
    overwrite: shared.Overwrite = False,
    weights: shared.Weights = None,
    said: shared.SameTask = None,
    runtime: shared.Runtime = "auto",
    precision: shared.Precision = "fp32",
    device: shared.Device = "cpu",
) -> None:
    """Turn dual-exposure raw frames into HDR pictures."""
    from ...media.radiance import OUTPUT_SUFFIXES
    from .frames import FRAME_SUFFIXES
    from .response import load_response
    from .sensor import check_stated
    from .stages import FrameStages

    given = {"ratio": ratio, "phase": phase, "black": black, "white": white, "cfa": cfa}
    flags: dict[str, Any] = {key: value for key, value in given.items() if value is not None}
    check_stated(flags)  # a bad flag is one error, not one for each file
    suffix = parse_suffix(format, OUTPUT_SUFFIXES)
    batch = plan_batch(inputs, out, FRAME_SUFFIXES, OUTPUT_SUFFIXES, lambda path: suffix)

    def stages(tick: Callable[[int], None]) -> "Stages":
        curve = load_response(response) if response else None
        return FrameStages(
            open_restorer(model, runtime, precision, device, weights, Hdr.name, said), flags, curve
        )

    run(*batch, out, overwrite, stages)


def simulate(
    scene: Annotated[
        list[Path],
        Argument(help="A radiance map, a bracket's folder, or a short and a long exposure."),
    ],
    out: Annotated[
        Path,
        Option(
            "--out", "-o", help="A .png for the frame alone, or a folder for capture/ and truth/."
        ),
    ],
    ratio: Ratio = None,
    bits: Bits = None,
    response: Response = None,
    seed: Annotated[int, Option(min=0, max=2**32, help="For the noise.")] = 0,
    overwrite: shared.Overwrite = False,
) -> None:
    """Make a dual-exposure frame."""
    from .simulate import simulate as make

    for file in make(
        scene, out, ratio=ratio, bits=bits, response=response, seed=seed, overwrite=overwrite
    ):
        print(printable(str(file)))
