"""The published quality table: measuring it, and reading it back."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..files import project_file, write_bytes
from ..registry import ARCHITECTURES, TAGS, all_tasks, find_task

QUALITY_FILE = "eval/quality.json"


def published_scores() -> dict[str, dict[str, dict[str, float]]]:
    """Model → column → metric → mean. A model at reduced precision is `name.tag runtime precision`."""
    return json.loads(project_file(QUALITY_FILE).read_bytes())["scores"]


def measure(data: Path, models: list[str]) -> Iterator[str]:
    """Score `models`, or all that are missing, into the table. Yields each as it finishes."""
    from .folder import score_folder
    from .subjects import open_subject

    baselines = {name: task for task in all_tasks().values() for name in task.scoring.baselines}
    for label in models or [name for name in (*baselines, *TAGS) if name not in published_scores()]:
        model, *settings = label.split()
        base = model.partition(".")[0]
        task = baselines.get(model) or find_task(ARCHITECTURES[base].task)
        keywords: dict[str, Any] = dict(zip(("runtime", "precision"), settings, strict=False))
        subject, row = open_subject(model, task.name, data, **keywords), {}
        for name, column in task.scoring.columns(base, is_reduced=bool(settings)).items():
            mean = score_folder(subject, data / column.folder, column.conditions)["mean"]
            row[name] = {metric: round(value, 4) for metric, value in mean.items()}
        record = {"format": 1, "scores": published_scores() | {label: row}}
        write_bytes(
            project_file(QUALITY_FILE), json.dumps(record, indent=1, ensure_ascii=False).encode()
        )
        yield label
