"""Clearshot Zoo: single-shot HDR and dehazing, from the papers' networks to edge runtimes."""

import importlib
import os
from typing import TYPE_CHECKING, Any

from .errors import ZooError
from .files import StrPath
from .registry import ARCHITECTURES, TAGS, Task

# These libraries report usage unless told otherwise before they are imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("OPENVINO_TELEMETRY_OPTOUT", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

if TYPE_CHECKING:
    from .media.measure import measure_exposure
    from .nets import SVC, Network, lower, save
    from .restore import load

__version__ = "0.1.0"
__all__ = ["SVC", "ZooError", "create", "list_models", "load", "lower", "measure_exposure", "save"]

# Imported on first use, so that `import zoo` costs neither torch nor a runtime.
_LAZY = {
    "SVC": ".nets",
    "lower": ".nets",
    "save": ".nets",
    "load": ".restore",
    "measure_exposure": ".media.measure",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_LAZY[name], __name__), name)


def list_models(task: Task | None = None, *, tags: bool = False) -> list[str]:
    """The models' names, or with `tags` every `name.tag` that has weights."""
    names = [name for name, entry in ARCHITECTURES.items() if task in (None, entry.task)]
    if tags:
        return [tag.name for name in names for tag in TAGS.values() if tag.architecture == name]
    return names


def create(
    model: StrPath,
    pretrained: bool = True,
    *,
    weights: StrPath | None = None,
    tag: str | None = None,
    **options: Any,
) -> "Network":
    """Build a network as a `torch.nn.Module` in eval mode.

    Args:
        model: a name, `name.tag`, a training run's folder or a safetensors file.
        pretrained: False gives fresh weights.
        weights: with a name, a safetensors file, a run or the authors' checkpoint folder.
        tag: with a bare name, the same as `name.tag`.
        options: architecture options for fresh weights, such as `first_layer="opt_2_2"`.
    """
    from . import nets

    return nets.create(model, pretrained, weights=weights, tag=tag, **options)
