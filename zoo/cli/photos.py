"""The command of a task on photos and videos."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from ..registry import ARCHITECTURES
from . import options as shared
from .batches import open_restorer, parse_suffix, plan_batch, run

if TYPE_CHECKING:
    from ..restore.batch import Stages
    from ..tasks import Task


def photo_command(task: "Task") -> Callable[..., None]:
    default = task.default_model or next(
        (e.name for e in ARCHITECTURES.values() if e.task == task.name), ""
    )

    def command(
        inputs: shared.Inputs,
        out: shared.Out,
        model: shared.ModelOption = default,
        strength: Annotated[
            float, Option(min=0, max=1, help="0 gives the input, 1 the full result.")
        ] = 1.0,
        compare: Annotated[
            bool, Option("--compare", help="Also write a before/after picture of each photo.")
        ] = False,
        format: Annotated[
            str | None,
            Option(
                help="The photos' new suffix, such as png. By default their own, or jpg for raws."
            ),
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

        kinds, suffix = (
            PHOTO_SUFFIXES | VIDEO_SUFFIXES,
            format and parse_suffix(format, PHOTO_SUFFIXES),
        )

        def suffix_for(path: Path) -> str:
            own = ".jpg" if path.suffix.lower() in RAW_SUFFIXES else path.suffix
            return own if is_video(path) else suffix or own

        batch = plan_batch(
            inputs,
            out,
            kinds | RAW_SUFFIXES,
            kinds,
            suffix_for,
            comparison_path if compare else None,
        )

        def stages(tick: Callable[[int], None]) -> "Stages":
            restorer = open_restorer(model, runtime, precision, device, weights, task.name, said)
            return PhotoStages(restorer, strength, compare, tick, overwrite)

        run(*batch, out, overwrite, stages)

    command.__doc__ = task.summary
    return command
