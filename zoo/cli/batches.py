"""What the tasks' commands share: planning a batch of files, running it and reporting on it."""

import glob
import os
from collections.abc import Callable
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from typer import Exit

from ..errors import InputError, OutputError
from ..files import sweep
from .output import complain, counting, tell, warn_if_untrained

if TYPE_CHECKING:
    from ..restore.batch import Stages
    from ..restore.inputs import Found
    from ..restore.plan import Item


def open_restorer(
    model: str,
    runtime: str,
    precision: str,
    device: str,
    weights: str | None,
    task: str,
    said: str | None,
) -> Any:
    """`said` is the user's `--task`, which a task's own command does not need."""
    from ..restore import load

    if said not in (None, task):
        raise InputError(f"zoo {task} is for that task; for {said}, run zoo {said}")
    restorer = load(model, runtime, precision, device, weights=weights, task=task)
    warn_if_untrained(restorer.info.identity)
    return restorer


def parse_suffix(name: str, known: frozenset[str]) -> str:
    suffix = "." + name.lower().lstrip(".")
    if suffix not in known:
        raise InputError(
            f"--format is one of {', '.join(sorted(key[1:] for key in known))}, not {name}"
        )
    return suffix


def beside(inputs: list[str], word: str, suffix_for: Callable[[Path], str]) -> Path:
    """The default output: `a-WORD.jpg` for a file, `photos-WORD` for a folder, and else `WORD` among the inputs."""
    first = Path(inputs[0])
    if len(inputs) == 1 and os.path.isfile(first):
        return first.with_name(f"{first.stem}-{word}{suffix_for(first)}")
    if len(inputs) == 1 and os.path.isdir(first) and first.name not in ("", ".."):
        # A dot in the name must not make it look like a file.
        return first.with_name(f"{first.name.replace('.', '-')}-{word}")
    if len(inputs) == 1 and not os.path.exists(first) and not glob.has_magic(inputs[0]):
        raise InputError(f"{first} does not exist; check the name")
    folder = first if len(inputs) == 1 and os.path.isdir(first) else first.parent
    return Path(*takewhile(lambda part: not glob.has_magic(part), folder.parts), word)


def plan_batch(
    inputs: list[str],
    out: Path,
    readable: frozenset[str],
    writable: frozenset[str],
    suffix_for: Callable[[Path], str],
    companion: Callable[[Path], Path] | None = None,
) -> tuple[list["Item"], int]:
    """The batch, and how many folders could not be read."""
    from ..restore.plan import names_one_file, plan

    found, one_file = find_batch(inputs, out, readable), names_one_file(inputs, out, writable)
    return plan(found, out, one_file, suffix_for, companion), len(found.unreadable)


def find_batch(inputs: list[str], out: Path, readable: frozenset[str]) -> "Found":
    from ..restore.inputs import find_inputs

    found = find_inputs(inputs, out, readable)
    for note in found.notes():
        tell(note)
    for problem in found.unreadable:
        complain(problem)
    if not found.sources:
        raise InputError(
            f"found nothing to restore in {', '.join(inputs)}; it takes {', '.join(sorted(readable))}"
        )
    return found


def run(
    items: list["Item"],
    unreadable: int,
    out: Path,
    overwrite: bool,
    make_stages: Callable[[Callable[[int], None]], "Stages"],
) -> None:
    from ..restore.batch import run_batch

    for folder in {item.target.parent for item in items}:
        sweep(folder)
    todo = [item for item in items if overwrite or not os.path.exists(item.target)]
    if not todo and items[0].target == out:
        raise OutputError(f"{out} exists; choose another name or give --overwrite")
    failed = 0
    told: set[str] = set()
    if todo:
        stages = make_stages(lambda frames: update(advance=1 / frames if frames else 0))
        with counting("Restoring", len(todo)) as update:
            for done, outcome in enumerate(run_batch(todo, stages), 1):
                if outcome.error:
                    failed += 1
                    complain(outcome.error)
                for note in sorted(set(outcome.notes) - told):
                    told.add(note)
                    tell(f"{outcome.item.source.name}: {note}")
                update(completed=done)
    kept = len(items) - len(todo)
    if len(items) > 1 or not failed:
        parts = [f"Wrote {len(todo) - failed} to {out}"]
        if failed:
            parts.append(f"{failed} failed")
        if kept:
            parts.append(f"skipped {kept} already there (see --overwrite)")
        tell(", ".join(parts))
    if failed or unreadable:
        raise Exit(1)
