"""The measured tables."""

import json
from typing import Any

from ..bench.display import cells, figure
from ..files import project_file
from ..tables import table


def measured(name: str) -> dict[str, Any]:
    return json.loads(project_file(name).read_bytes())


def _machine(record: dict[str, Any]) -> str:
    machine = record["hardware"]
    versions = ", ".join(f"{name} {version}" for name, version in machine["versions"].items())
    return f"{machine['cores']} cores of an {machine['cpu']} with {machine['instructions']}; {versions}."


def timings() -> str:
    """A line for each model and runtime, with the ratios at the smallest size."""
    record, lines = measured("export/latency.json"), {}  # type: ignore[var-annotated]
    sizes = sorted({tuple(row["size"]) for row in record["results"]})
    for row in record["results"]:
        lines.setdefault((row["model"], row["runtime"], row["precision"]), {})[
            tuple(row["size"])
        ] = row
    rows = [
        [
            f"`{model}`",
            f"{runtime}, {precision}",
            *(figure(by_size.get(size, {}).get("median_ms")) for size in sizes),
            *cells(by_size[sizes[0]])[-2:],
        ]
        for (model, runtime, precision), by_size in lines.items()
    ]
    headings = [
        "Model",
        "Runs in",
        *("{}×{}, ms".format(*size) for size in sizes),
        "× eager",
        "× plain",
    ]
    return f"{_machine(record)}\n\n{table(headings, rows)}"


def speed() -> str:
    record = measured("export/speed.json")
    rows = [
        [row["what"], row["against"], *(f"{figure(a)} ms, {b / a:.2f}×" for a, b in row["ms"])]
        for row in record["rows"]
    ]
    return f"{_machine(record)}\n\n{table(['', 'Against', *record['sizes']], rows)}"


def targets() -> str:
    rows = [
        [
            f"`{row['model']}`",
            f"`{row['target']}`",
            row["precision"],
            "{}×{}".format(*row["size"]) if row["size"] else "any",
            f"all {row['operators']}",
            f"{row['distance']:.1f}" + ("" if row["emulated"] else " †"),
            figure(row["bytes"], 1e6),
        ]
        for row in measured("export/targets.json")["rows"]
    ]
    headings = ["Model", "Target", "Precision", "H×W", "Operators placed", "dB from PyTorch", "MB"]
    return table(headings, rows)
