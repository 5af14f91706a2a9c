"""`zoo train`."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..errors import require
from . import options as shared
from .output import print_table, printable, progress, tell


def train(
    recipe: Annotated[
        str,
        Argument(help="A TOML file, the name of a bundled recipe, or nets.py:MyNet with --task."),
    ],
    data: Annotated[Path, Option(help="One data set, or a folder of them.")],
    out: Annotated[
        Path, Option("--out", "-o", help="The run's folder. A run that is there resumes.")
    ],
    steps: Annotated[
        int | None, Option(help="Train this many steps instead of the recipe's budget.")
    ] = None,
    minutes: Annotated[
        float | None, Option(help="Train this long instead of the recipe's budget.")
    ] = None,
    start: Annotated[
        str | None,
        Option("--start", "--weights", help="Start from this model or plain state dict."),
    ] = None,
    changes: Annotated[
        list[str] | None,
        Option("--set", help="Change a recipe's key, as in data.batch=4. Repeat for several."),
    ] = None,
    task: shared.Task = None,
) -> None:
    """Train or fine-tune a model."""
    for package in ("pydantic", "accelerate", "tensorboard"):
        require(package, "train")
    from ..train.loop import Status, listed
    from ..train.loop import train as run
    from ..train.recipe import parse_changes
    from ..train.run_folder import recipe_for_run

    settings = recipe_for_run(
        recipe,
        out,
        parse_changes(changes or []),
        steps=steps,
        minutes=minutes,
        start=start,
        task=task,
    )
    bar = progress()
    bar.disable = os.environ.get("RANK", "0") != "0"
    line = bar.add_task("Starting", total=1)
    told: list[dict[str, float]] = [{}]

    def show(status: Status) -> None:
        loss = "" if status.loss is None else f", loss {status.loss:.4f}"
        bar.start()
        bar.update(line, completed=status.progress, description=f"Step {status.step}{loss}")
        if status.scores not in told:
            told.append(status.scores)
            tell(f"Step {status.step}: {listed(status.scores)}")

    try:
        status = run(settings, data, out, show, tell)
    finally:
        if bar.live.is_started:
            bar.stop()
    if status:
        print(
            printable(f"{out}: {status.step} steps; its weights are from step {status.best_step}")
        )
        columns = (status.first_scores, status.best_scores, status.scores)
        print_table(
            ["Set, in dB", "Before", "Kept", "Last"],
            [
                [name, *(f"{x[name]:.2f}" if name in x else "-" for x in columns)]
                for name in status.scores
            ],
        )
