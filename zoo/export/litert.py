"""LiteRT, through litert-torch."""

import zipfile
from pathlib import Path

from ..errors import require
from ..registry.identity import METADATA_KEY
from .job import Job


def convert(job: Job, path: Path) -> None:
    require("litert_torch", "litert").convert(job.module, job.example()).export(str(path))
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr(METADATA_KEY, job.info.to_json())
