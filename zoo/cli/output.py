"""Messages, tables and progress bars. Results go to standard output, and all else to standard error."""

import json
import logging
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

from ..registry.identity import UNTRAINED, Identity

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress


def printable(text: str) -> str:
    """File names can hold control characters, which a terminal would obey."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def tell(text: str) -> None:
    print(printable(text), file=sys.stderr)


class Teller(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell(record.getMessage())


def complain(text: str) -> None:
    tell(f"error: {text}")


def warn_if_untrained(identity: Identity) -> None:
    if identity.tag == UNTRAINED and identity.architecture.is_own:
        tell(
            f"{identity.architecture.name} has the weights that its class makes; --weights gives others"
        )


@contextmanager
def closed_pipe_is_the_end() -> Iterator[None]:
    """A player that is closed wants no more frames."""
    try:
        yield
    except BrokenPipeError:
        # Python would complain again as it flushes on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def print_json(record: Any) -> None:
    print(json.dumps(record, indent=2))


def _console(**settings: Any) -> "Console":
    from rich.console import Console

    return Console(markup=False, emoji=False, highlight=False, **settings)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    from rich.table import Table

    table = Table(*headings, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*map(printable, row))
    _console(width=1000).print(table)  # wide, since a cut figure is worse than a long line


def progress() -> "Progress":
    from rich import progress as bars

    return bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeRemainingColumn(elapsed_when_finished=True),
        console=_console(stderr=True, soft_wrap=True),
        redirect_stdout=False,
    )


@contextmanager
def counting(description: str, total: int) -> Iterator[Callable[..., None]]:
    """Yields a function that takes `completed=` or `advance=`. Logs get no bar, nor its import time."""
    if not sys.stderr.isatty():
        yield lambda **change: None
        return
    with progress() as bar:
        yield partial(bar.update, bar.add_task(description, total=total))
