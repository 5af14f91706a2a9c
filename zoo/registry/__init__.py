"""Names, tags, checksums and provenance. Nothing here imports torch."""

from .architectures import ARCHITECTURES, DEFAULT_MODELS, Architecture, Task
from .identity import Identity
from .source import Source, resolve
from .tags import TAGS, Tag

__all__ = [
    "ARCHITECTURES", "DEFAULT_MODELS", "TAGS",
    "Architecture", "Identity", "Source", "Tag", "Task", "resolve",
]  # fmt: skip
