"""Tables as Markdown and CSV, in which a user's words stay text."""

import csv
import html
import io
import re
from collections.abc import Iterable, Mapping, Sequence


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (headings, ["---"] * len(headings), *rows))


def plain(text: str) -> str:
    """A user's words as Markdown that shows just those words."""
    escaped = re.sub(
        r"([\\`*\[\]()#|~!$:@]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", " ".join(text.split())
    )
    return html.escape(escaped, quote=False)


def as_csv(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def inert(cell: object) -> object:
        """A spreadsheet would run text that starts like a formula."""
        is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
        return f"'{cell}" if is_formula else cell

    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(inert, row) for row in (headings, *rows))
    return text.getvalue()


def score_cell(scores: Mapping[str, float], metrics: Sequence[str]) -> str:
    """`metrics` names the decibels and the similarity."""
    return f"{scores[metrics[0]]:.2f} / {scores[metrics[1]]:.3f}"
