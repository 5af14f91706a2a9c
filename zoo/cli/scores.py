"""`zoo eval` and `zoo compare`."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from .. import tables
from ..errors import InputError
from ..files import guard
from ..registry import find_task
from . import options as shared
from .output import print_json, print_table, printable, progress, tell


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"


def evaluate(
    model: Annotated[
        str, Argument(help="A model, one of the task's baselines, or a folder of results.")
    ],
    data: Annotated[Path, Argument(help="One folder of pairs, or of photos without truths.")],
    given: dict[str, Any],
    pictures: Annotated[
        Path | None, Option(help="Write input, result and truth side by side to this folder.")
    ] = None,
    overwrite: shared.Overwrite = False,
    weights: shared.Weights = None,
    task: shared.Task = None,
    runtime: shared.Runtime = "auto",
    precision: shared.Precision = "fp32",
    device: shared.Device = "cpu",
    as_json: shared.Json = False,
) -> None:
    """Score a model or a baseline, per image and on average."""
    from ..evaluate.folder import evaluate as run

    bar = progress()

    def track(pairs: list[Any]) -> Iterable[Any]:
        bar.start()
        return bar.track(pairs, description="Scoring")

    try:
        record = run(
            model, data, given, task=task, pictures=pictures, overwrite=overwrite, track=track,
            weights=weights, runtime=runtime, precision=precision, device=device,
        )  # fmt: skip
    finally:
        if bar.live.is_started:
            bar.stop()
    if record["untrained"]:
        tell(
            f"{model} has untrained weights, or those that its class makes; --weights gives others"
        )
    if record["resized_to"] and "size" not in given:
        size = "{}x{}".format(*record["resized_to"])
        tell(f"The pairs were resized for this graph. To compare, give other models --size {size}.")
    if as_json:
        print_json(record)
        return
    metrics, rows = list(record["mean"]), [*record["images"], {"name": "mean", **record["mean"]}]
    print_table(
        ["image", *metrics], [[row["name"], *(_number(row[m]) for m in metrics)] for row in rows]
    )
    for note in find_task(record["task"]).scoring.notes(record):
        tell(note)


def compare(
    models: Annotated[
        list[str],
        Argument(help="Models, baselines, ONNX files or folders of results.", show_default=False),
    ],
    on: Annotated[
        list[str], Option(help="A folder to score on. Repeat for several.", show_default=False)
    ],
    given: dict[str, Any],
    at: Annotated[
        str, Option(help="The HxW that multiply-accumulates are counted for.")
    ] = "1080x1920",
    sheet: Annotated[
        Path | None, Option(help="Also draw some results side by side, as .jpg or .png.")
    ] = None,
    as_json: shared.Json = False,
    as_csv: Annotated[bool, Option("--csv", help="Print CSV.")] = False,
    as_markdown: Annotated[bool, Option("--markdown", help="Print a Markdown table.")] = False,
    overwrite: shared.Overwrite = False,
    weights: shared.EachWeights = None,
    task: shared.Task = None,
    runtime: shared.Runtime = "auto",
    precision: shared.Precision = "fp32",
    device: shared.Device = "cpu",
) -> None:
    """Score several models on several sets, beside their parameters and multiply-accumulates."""
    if [as_json, as_csv, as_markdown].count(True) > 1:
        raise InputError("give one of --json, --csv and --markdown")
    if sheet and sheet.suffix.lower() not in (".jpg", ".jpeg", ".png"):
        raise InputError(f"the sheet is a .jpg or .png file, not {sheet}")
    guard([sheet] if sheet else [], overwrite)
    from ..bench.compare import compare as run
    from ..bench.display import figure
    from ..bench.sheet import Sheet
    from ..media.pixels import parse_size

    drawing = Sheet() if sheet else None
    record = run(
        models, on, size=parse_size(at), task=task, weights=shared.weights_by_model(models, weights or []), given=given, sheet=drawing,
        announce=tell, runtime=runtime, precision=precision, device=device,
    )  # fmt: skip
    rows, labels, counts = record["rows"], ("model", "data"), ("parameters", "macs", "images")
    metrics = list({key: None for row in rows for key in row if key not in (*labels, *counts)})
    if as_json:
        print_json(record)
    elif as_csv:
        columns = [*labels, *metrics, *counts]
        cells = (
            [printable(row[key]) if key in labels else row.get(key) for key in columns]
            for row in rows
        )
        print(tables.as_csv(columns, cells), end="")
    else:
        text = (lambda words: tables.plain(printable(words))) if as_markdown else str
        headings = [
            "Model",
            "Data",
            *metrics,
            "Parameters",
            "GMAC at {}×{}".format(*record["macs_at"]),
        ]
        lines = [
            [
                *(text(row[key]) for key in labels), *(_number(row.get(key)) for key in metrics),
                "-" if row["parameters"] is None else f"{row['parameters']:,}", figure(row["macs"], 1e9),
            ]
            for row in rows
        ]  # fmt: skip
        if as_markdown:
            print(tables.table(headings, lines))
        else:
            print_table(headings, lines)
    for note in record["notes"]:
        tell(note)
    if drawing and sheet:
        drawing.write(sheet, overwrite)
