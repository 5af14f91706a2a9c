"""Several models on several sets: their scores and their cost in one table, and a sheet of their results."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..errors import InputError, ZooError
from ..evaluate.folder import conditions_for, score_folder
from ..evaluate.subjects import Subject, open_subject
from ..registry import resolve
from ..registry.own import is_code
from ..runtimes import format_of
from .counts import counts
from .sheet import Sheet


def _shared_task(models: Sequence[str]) -> str | None:
    """What the zoo's own models among them are for, if they agree."""
    tasks = set()
    for model in models:
        with suppress(ZooError):
            if not (is_code(model) or format_of(model)):
                tasks.add(resolve(model).identity.architecture.task)
    return tasks.pop() if len(tasks) == 1 else None


def compare(
    models: Sequence[str],
    sets: Sequence[str],
    *,
    size: tuple[int, int],
    task: str | None = None,
    weights: Sequence[str | None] = (),
    given: Mapping[str, Any] = {},
    sheet: Sheet | None = None,
    announce: Callable[[str], None] = lambda text: None,
    **settings: Any,
) -> dict[str, Any]:
    """`{"rows": [{"model": …, "data": …, metric: value}]}`. The cost is at `size`. `settings` go to `zoo.load`."""
    for data in sets:
        if not Path(data).is_dir():
            raise InputError(f"{data} is not a folder")
    task = task or _shared_task(models)
    subjects = []
    for model, file in zip(models, weights or [None] * len(models), strict=True):
        # An exported file has a runtime and a precision of its own.
        own = {"device": settings.get("device", "cpu")} if format_of(model) else settings
        subjects.append(open_subject(model, task, Path(sets[0]), weights=file, **own))
        if models.count(model) > 1 and file:
            subjects[-1].name = f"{model} {file}"
    if len(tasks := {subject.task.name for subject in subjects}) > 1:
        raise InputError(f"these models are for {' and '.join(sorted(tasks))}; compare one task's")
    # All get the same pictures, so a graph that takes one size sets it.
    if len(only := {subject.only_size for subject in subjects if subject.only_size}) > 1:
        raise InputError(
            "these graphs each take only one size, and not the same; export them alike"
        )
    if only:
        given = {"size": "{}x{}".format(*min(only)), **given}
    conditions = conditions_for(subjects[0].task, given)
    for data in sets:  # before the long work
        if not subjects[0].task.scoring.cases(Path(data), conditions):
            raise InputError(f"{data} has no pairs; it needs {subjects[0].task.examples.layout}")

    rows, notes = [], []
    for subject, model in zip(subjects, models, strict=True):
        cost = _cost(subject, model, size)
        for data in sets:
            announce(f"Scoring {subject.name} on {data}")
            watch = sheet.watcher(subject, data, conditions) if sheet else None
            record = score_folder(subject, Path(data), given, watch=watch)
            notes += [f"{data}: {note}" for note in subject.task.scoring.notes(record)]
            if record["untrained"]:
                notes.append(
                    f"{subject.name} has untrained weights, or those that its class makes."
                )
            rows.append(
                {
                    "model": subject.name,
                    "data": data,
                    **record["mean"],
                    **cost,
                    "images": len(record["images"]),
                }
            )
    if only:
        notes.append(f"The pairs were resized to {given['size']}, which one of the graphs needs.")
    return {
        "format": 1,
        "task": subjects[0].task.name,
        "macs_at": size,
        "rows": rows,
        "notes": list(dict.fromkeys(notes)),
    }


def _cost(subject: Subject, model: str, size: tuple[int, int]) -> Mapping[str, int | None]:
    if subject.restorer is None:
        return {"parameters": None, "macs": None}
    info = subject.restorer.info
    found = counts(info, size, Path(model) if format_of(model) else None)
    if info.size and info.identity.strategy.is_tiled:  # so that all are for the same picture
        found["macs"] = found["macs"] * size[0] * size[1] // (info.size[0] * info.size[1])
    return found
