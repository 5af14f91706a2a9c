"""Rewrites the manual's generated parts, between `<!-- name -->` and `<!-- end -->`, from the measurements."""

import json
import re
from pathlib import Path
from typing import Any

from .bench import display
from .evaluate.quality import published_scores
from .files import project_file
from .hub.card import facts
from .registry import ARCHITECTURES, TAGS, all_tasks
from .runtimes import FORMATS
from .tables import table

LATENCY_FILE = "export/latency.json"


def _latency() -> dict[str, Any]:
    return json.loads(project_file(LATENCY_FILE).read_bytes())


def _models() -> str:
    rows = [[f"`{e.name}`", e.task, e.summary, f"{e.parameters:,}"] for e in ARCHITECTURES.values()]
    return table(["Name", "Task", "Network", "Parameters"], rows)


def _cards() -> str:
    return "\n\n".join(f"### `{name}`\n\n{facts(tag)}" for name, tag in TAGS.items())


def _formats() -> str:
    rows = [
        [
            f"`{e.name}`",
            f"`{e.suffix}`",
            ", ".join(e.precisions),
            "any" if e.any_size else "fixed",
            "yes" if e.bytes_io else "no",
        ]
        for e in FORMATS.values()
    ]
    return table(["`--format`", "File", "Precisions", "Size", "`--io uint8`"], rows)


def _timings() -> str:
    record = _latency()
    machine = record["hardware"]
    versions = ", ".join(f"{name} {version}" for name, version in machine["versions"].items())
    rows = table(display.HEADINGS, map(display.cells, record["results"]))
    return f"{machine['cores']} cores of an {machine['cpu']} with {machine['instructions']}; {versions}.\n\n{rows}"


def pages() -> dict[Path, str]:
    """Each page as it should be."""
    parts = {"models": _models(), "cards": _cards(), "formats": _formats(), "timings": _timings()}
    for task in all_tasks().values():
        parts |= task.scoring.manual(published_scores())
    return {
        page: re.sub(
            r"(<!-- ([\w ]+) -->\n).*?(<!-- end -->)",
            lambda part: f"{part[1]}{parts[part[2]]}\n{part[3]}",
            page.read_text(encoding="utf-8"),
            flags=re.DOTALL,
        )
        for page in (project_file("README.md"), *project_file("docs").glob("*.md"))
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
    display.plot(_latency()["results"], project_file("docs/images/tradeoff.png"))
