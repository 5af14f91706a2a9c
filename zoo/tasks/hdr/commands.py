"""`zoo hdr` and `zoo simulate`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ...cli import options as shared
from ...cli.batches import beside, find_batch, open_restorer, parse_suffix, plan_batch, run
from ...cli.output import counting, printable, tell
from ...errors import OutputError
from . import Hdr

Ratio = Annotated[float | None, Option(help="Long exposure over short.")]
Bits = Annotated[int | None, Option(min=8, max=16, help="The simulated sensor's bit depth.")]
Response = Annotated[
    str | None, Option(help="For input that is not linear: srgb, a gamma, or a bracket's folder.")
]


def hdr(
    inputs: shared.Inputs,
    out: shared.OutOrBeside = None,
    model: str = Hdr.default_model,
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
    exposure: Annotated[
        float, Option(min=-10, max=10, help="Stops brighter, or darker below 0.")
    ] = 0.0,
    white_balance: Annotated[
        str | None, Option(help="camera, auto, daylight, none, or gains such as 2,1,1.5.")
    ] = None,
    compare: Annotated[
        bool, Option("--compare", help="Also show the long exposure alone beside the result.")
    ] = False,
    fps: Annotated[str, Option(help="The frame rate, for -o clip.mp4 or clip.mov.")] = "24",
    format: Annotated[
        str, Option(help="Unless -o names a file: exr, dng, hdr, tif, png or jpg.")
    ] = "exr",
    overwrite: shared.Overwrite = False,
    weights: shared.Weights = None,
    said: shared.SameTask = None,
    runtime: shared.Runtime = "auto",
    precision: shared.Precision = "fp32",
    device: shared.Device = "cpu",
) -> None:
    """Turn dual-exposure raw frames into HDR pictures, or into a video."""
    from ...restore.photo_stages import comparison_path
    from .frames import FRAME_SUFFIXES
    from .look import parse_balance
    from .response import load_response
    from .sensor import check_stated
    from .stages import OUTPUT_SUFFIXES, FrameStages, Wishes

    given = {"ratio": ratio, "phase": phase, "black": black, "white": white, "cfa": cfa}
    flags: dict[str, Any] = {key: value for key, value in given.items() if value is not None}
    check_stated(flags)  # a bad flag is one error, not one for each file
    balance = parse_balance(white_balance) if white_balance else None
    suffix = parse_suffix(format, OUTPUT_SUFFIXES)

    def stages(tick: Callable[[int], None] | None = None) -> FrameStages:
        curve = load_response(response) if response else None
        restorer = open_restorer(model, runtime, precision, device, weights, Hdr.name, said)
        return FrameStages(restorer, Wishes(flags, curve, balance, exposure, compare, overwrite))

    out = out or beside(inputs, Hdr.name, lambda path: suffix)
    if out.suffix.lower() in (".mp4", ".mov") and not out.is_dir():
        from .clip import parse_rate, write_clip

        rate, sources = (
            parse_rate(fps),
            list(find_batch(inputs, out, FRAME_SUFFIXES).sources.values()),
        )
        if out.exists() and not overwrite:
            raise OutputError(f"{out} exists; choose another name or give --overwrite")
        with counting("Restoring", len(sources)) as update:
            notes = write_clip(sources, out, stages(), rate, lambda: update(advance=1))
        for note in (*notes, f"Wrote {len(sources)} frames to {out}"):
            tell(note)
        return
    companion = comparison_path if compare else None
    batch = plan_batch(inputs, out, FRAME_SUFFIXES, OUTPUT_SUFFIXES, lambda path: suffix, companion)
    run(*batch, out, overwrite, stages)


hdr.__annotations__["model"] = shared.model_option(Hdr.name)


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
