"""A benchmark's results as table cells and as a plot."""

from itertools import cycle
from pathlib import Path
from typing import Any

from ..errors import InputError, require
from ..evaluate.quality import published_scores
from ..files import MARK, atomic
from ..registry import find_task

HEADINGS = (
    "Model", "Runtime", "Precision", "H×W", "Parameters", "GMAC", "File MB",
    "Median ms", "Spread ms", "Peak MB", "× eager", "× plain",
)  # fmt: skip
COUNTS = slice(6)  # the columns that need no timing


def figure(value: float | None, unit: float = 1) -> str:
    if value is None:
        return "–"
    value /= unit
    return f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f}"


def cells(row: dict[str, Any]) -> list[str]:
    """One value for each of `HEADINGS`. `~` marks a ratio to a baseline that was scaled by pixels."""
    ratios = [
        ("~" if row.get(f"{name}_scaled") else "") + figure(row.get(f"vs_{name}"))
        for name in ("eager", "plain")
    ]
    return [
        row["model"], row["runtime"], row["precision"], "{}×{}".format(*row["size"]), f"{row['parameters']:,}",
        figure(row["macs"], 1e9), figure(row.get("file_bytes"), 1e6), figure(row.get("median_ms")),
        figure(row.get("spread_ms")), figure(row.get("peak_bytes"), 1e6), *ratios,
    ]  # fmt: skip


def plot(rows: list[dict[str, Any]], path: Path) -> None:
    """Published quality against measured latency, at the largest size that all of a task's rows share."""
    scores = published_scores()

    def label(row: dict[str, Any]) -> str:
        return f"{row['model']} {row['runtime']} {row['precision']}"

    def quality(row: dict[str, Any]) -> dict[str, Any] | None:
        return scores.get(row["model"] if row["precision"] == "fp32" else label(row))

    rows = [row for row in rows if quality(row)]
    tasks = sorted({row["task"] for row in rows})
    if not tasks:
        raise InputError("none of these models has published scores to plot")
    canvas = require("matplotlib.figure", "eval").Figure(
        figsize=(6 * len(tasks), 5.5), layout="constrained"
    )
    for axes, task in zip(canvas.subplots(1, len(tasks), squeeze=False)[0], tasks, strict=True):
        own = [row for row in rows if row["task"] == task]
        sizes = [row["size"] for row in own]
        size = max(sizes, key=lambda size: (sizes.count(size), size[0] * size[1]))
        column, metric = next(iter(find_task(task).scoring.main)), find_task(task).metric
        for row, marker in zip(
            (row for row in own if row["size"] == size), cycle("os^DvPX"), strict=False
        ):
            axes.scatter(
                row["median_ms"],
                (quality(row) or {})[column][metric],
                label=label(row),
                marker=marker,
            )
        axes.set(
            xscale="log",
            xlabel="ms at {}×{}".format(*size),
            ylabel=f"{metric} (dB), {column}",
            title=task,
        )
        axes.grid(alpha=0.3)
        axes.legend(fontsize=7, ncols=2, loc="upper center", bbox_to_anchor=(0.5, -0.15))
    with atomic(path) as partial:
        kind = path.suffix.lower()
        mark: dict[str, Any]
        if kind in (".png", ".svg", ".pdf", ".eps", ".ps"):
            mark = {"metadata": {"Creator": MARK}}
        else:
            mark = {"pil_kwargs": {"comment": MARK, "description": MARK, "xmp": MARK.encode()}}
        canvas.savefig(partial, dpi=110, **mark)
