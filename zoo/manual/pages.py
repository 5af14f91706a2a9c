"""Rewrites each part between `<!-- name -->` and `<!-- end -->`, from the code and the measurements."""

import re
from collections import defaultdict
from pathlib import Path

from ..evaluate.quality import published_scores
from ..files import project_file
from ..hub.card import contract
from ..registry import ARCHITECTURES, TAGS, all_tasks, resolve
from ..runtimes import FORMATS
from ..tables import table
from . import figures, reference


def _models() -> str:
    rows = [[f"`{e.name}`", e.summary, e.use, f"{e.parameters:,}"] for e in ARCHITECTURES.values()]
    return table(["Name", "Network", "For", "Parameters"], rows)


def _cards() -> str:
    """Tags with the same licence and data share a card, which states each limit once."""
    groups, cards = defaultdict(list), []
    for tag in TAGS.values():
        groups[tag.licence, tag.data].append(tag)
    for (licence, data), tags in groups.items():
        limits = defaultdict(list)
        for tag in tags:
            for sentence in re.split(r"(?<=\.) (?=[A-Z])", tag.limits):
                limits[sentence].append(tag.name)
        by_names = defaultdict(list)
        for sentence, names in limits.items():
            by_names["" if len(names) == len(tags) else f" of {_listed(names)}"].append(sentence)
        lines = [f"### {_listed([tag.name for tag in tags])}", ""]
        lines += [f"- **Licence:** {licence}.", f"- **Data:** {data}."]
        lines += [f"- **Limits{names}:** {' '.join(texts)}" for names, texts in by_names.items()]
        if trained := [[f"`{tag.name}`", tag.training] for tag in tags if tag.training]:
            lines += ["", table(["Tag", "Training"], trained)]
        cards.append("\n".join(lines))
    return "\n\n".join(cards)


def _listed(names: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _formats() -> str:
    rows = [
        [
            f"`{e.name}`",
            f"`{e.suffix}`",
            ", ".join([*e.precisions, *(f"{each} for cores" for each in e.core_precisions)]),
            "any" if e.any_size else "fixed",
            "yes" if e.bytes_io else "no",
        ]
        for e in FORMATS.values()
    ]
    return table(["`--format`", "File", "Precisions", "Size", "`--io uint8`"], rows)


def pages() -> dict[Path, str]:
    """Each page as it should be."""
    parts = {"models": _models(), "cards": _cards(), "formats": _formats()}
    parts |= {"commands": reference.commands(), "library": reference.library()}
    parts |= {"timings": figures.timings(), "speed": figures.speed(), "targets": figures.targets()}
    for task in all_tasks().values():
        parts |= task.scoring.manual(published_scores())
        if task.default_model:
            parts[f"{task.name} core"] = contract(
                resolve(task.default_model).identity.strategy.contract
            )
    return {
        page: re.sub(
            r"(<!-- ([\w ]+) -->\n).*?(<!-- end -->)",
            lambda part: f"{part[1]}{parts[part[2]]}\n{part[3]}",
            page.read_text(encoding="utf-8"),
            flags=re.DOTALL,
        )
        for page in (project_file("README.md"), *project_file("docs").glob("*.md"))
    }
