"""The export that `zoo.load` runs in another process."""

from pathlib import Path
from typing import Any

from ..nets import from_source
from ..registry import Identity, Source
from ..registry.tags import Checkpoint
from .pipeline import export


def build(
    record: dict[str, Any],
    files: list[Path],
    checkpoint: Checkpoint,
    path: Path,
    settings: dict[str, Any],
) -> None:
    export(
        from_source(Source(Identity.from_dict(record), "", lambda: files, checkpoint)),
        path,
        **settings,
    )
