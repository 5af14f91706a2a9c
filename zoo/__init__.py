"""Clearshot Zoo: single-shot HDR and dehazing, from the papers' networks to edge runtimes."""

import os
from typing import TYPE_CHECKING, Any

from .errors import ZooError
from .files import StrPath
from .registry import ARCHITECTURES, TAGS
from .registry.late import late
from .registry.own import register

# These libraries report usage unless told otherwise before they are imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("OPENVINO_TELEMETRY_OPTOUT", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

if TYPE_CHECKING:
    from torch import nn

    from .nets import SVC, lower, save
    from .restore import load
    from .tasks import Task
    from .tasks.hdr.measure import measure_exposure

__version__ = "0.2.0"
__all__ = [
    "SVC",
    "Task",
    "ZooError",
    "create",
    "list_models",
    "load",
    "lower",
    "measure_exposure",
    "register",
    "save",
]

# Imported on first use, so that `import zoo` costs neither torch nor a runtime.
_LAZY = {
    "SVC": "nets:SVC",
    "lower": "nets:lower",
    "save": "nets:save",
    "load": "restore:load",
    "Task": "tasks:Task",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return late(_LAZY.get(name) or late("tasks:PUBLIC")[name])


def list_models(task: str | None = None, *, tags: bool = False) -> list[str]:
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
    task: str | None = None,
    **options: Any,
) -> "nn.Module":
    """Build a network as a `torch.nn.Module` in eval mode.

    Args:
        model: a name, `name.tag`, a training run's folder, a safetensors file, or `nets.py:MyNet`.
        pretrained: False gives fresh weights.
        weights: with a name or code: a weights file, a plain state dict, a run or the authors' checkpoint folder.
        tag: with a bare name, the same as `name.tag`.
        task: with `nets.py:MyNet`, what it is for.
        options: architecture options for fresh weights, or the keywords of your own class.
    """
    from . import nets

    return nets.create(model, pretrained, weights=weights, tag=tag, task=task, **options).bare
