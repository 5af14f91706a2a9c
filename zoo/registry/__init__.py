"""Names, tags, checksums and provenance. Nothing here imports torch."""

from .architectures import ARCHITECTURES, Architecture
from .identity import Identity
from .late import all_tasks, find_task
from .source import Source, resolve
from .tags import TAGS, Tag

__all__ = [
    "ARCHITECTURES", "TAGS", "Architecture", "Identity", "Source", "Tag",
    "all_tasks", "find_task", "resolve",
]  # fmt: skip
