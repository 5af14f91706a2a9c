"""The command of a task on photos and videos."""

import sys
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from ..errors import InputError
from ..registry import ARCHITECTURES
from . import options as shared
from .batches import beside, open_restorer, parse_suffix, plan_batch, run
from .output import closed_pipe_is_the_end

if TYPE_CHECKING:
    from ..restore.batch import Stages
    from ..restore.photos import PhotoRestorer
    from ..tasks import Task

Codec = StrEnum("Codec", "h264 hevc vp9 prores ffv1")


def _pipe_ends(inputs: list[str], out: Path | None, for_files: object) -> tuple[Path, Path]:
    from ..restore.pipe import STANDARD, is_y4m

    source, target = Path(inputs[0]), out or STANDARD
    if len(inputs) > 1 or not (is_y4m(source) and is_y4m(target)) or for_files:
        raise InputError(
            "pipes and .y4m files go one to one, and take no options for other formats; leave those to ffmpeg: "
            "ffmpeg -i IN -f yuv4mpegpipe - | zoo … - -o - | ffmpeg -i - OUT"
        )
    if (source == STANDARD and sys.stdin.isatty()) or (target == STANDARD and sys.stdout.isatty()):
        raise InputError("`-` is for video frames, not for a terminal; connect it to a pipe")
    return source, target


def photo_command(task: "Task") -> Callable[..., None]:
    default = task.default_model or next(
        (e.name for e in ARCHITECTURES.values() if e.task == task.name), ""
    )

    def command(
        inputs: shared.Inputs,
        out: shared.OutOrBeside = None,
        model: str = default,
        strength: Annotated[
            float,
            Option(
                min=0, max=2, help="0 gives the input, 1 the model's result, 2 twice its change."
            ),
        ] = 1.0,
        compare: Annotated[
            bool, Option("--compare", help="Also write a before/after picture or video.")
        ] = False,
        format: Annotated[
            str | None,
            Option(
                help="The photos' new suffix, such as png. By default their own, or jpg for raws."
            ),
        ] = None,
        codec: Annotated[
            Codec | None,
            Option(
                case_sensitive=False,
                help="For video: h264, hevc, vp9, prores or ffv1. By default its own.",
            ),
        ] = None,
        quality: Annotated[
            int | None,
            Option(min=1, max=100, help="For lossy formats. By default 95, and 90 for video."),
        ] = None,
        overwrite: shared.Overwrite = False,
        weights: shared.Weights = None,
        said: shared.SameTask = None,
        runtime: shared.Runtime = "auto",
        precision: shared.Precision = "fp32",
        device: shared.Device = "cpu",
    ) -> None:
        from ..media.photos import PHOTO_SUFFIXES, RAW_SUFFIXES
        from ..restore.photo_stages import VIDEO_SUFFIXES, PhotoStages, comparison_path, is_video
        from ..restore.pipe import is_y4m, run_pipe

        kinds, suffix = (
            PHOTO_SUFFIXES | VIDEO_SUFFIXES,
            format and parse_suffix(format, PHOTO_SUFFIXES),
        )

        def restorer() -> "PhotoRestorer":
            return open_restorer(model, runtime, precision, device, weights, task.name, said)

        if any(is_y4m(Path(name)) for name in (*inputs, out or "")):
            source, target = _pipe_ends(inputs, out, compare or codec or quality or format)
            with closed_pipe_is_the_end():
                return run_pipe(source, target, restorer().stream(strength=strength), overwrite)

        def suffix_for(path: Path) -> str:
            own = ".jpg" if path.suffix.lower() in RAW_SUFFIXES else path.suffix
            return own if is_video(path) else suffix or own

        out = out or beside(inputs, task.output, suffix_for)
        batch = plan_batch(
            inputs,
            out,
            kinds | RAW_SUFFIXES,
            kinds,
            suffix_for,
            comparison_path if compare else None,
        )

        def stages(tick: Callable[[int], None]) -> "Stages":
            return PhotoStages(
                restorer(), strength, compare, tick, overwrite, codec and codec.value, quality
            )

        run(*batch, out, overwrite, stages)

    command.__annotations__["model"] = shared.model_option(task.name)
    command.__doc__ = task.summary
    return command
