"""torch.hub entry points: one for each model in the registry."""

import hashlib as _hashlib
import importlib.util as _importlib
import sys as _sys
from pathlib import Path as _Path

dependencies = ["torch", "numpy", "safetensors"]


def _import_zoo():
    # Under a private name, since the caller may have a `zoo` of its own, or two versions of ours.
    init = _Path(__file__).resolve().parent / "zoo" / "__init__.py"
    name = "_clearshot_zoo_" + _hashlib.sha256(bytes(init)).hexdigest()[:12]
    if name not in _sys.modules:
        spec = _importlib.spec_from_file_location(name, init)
        _sys.modules[name] = _importlib.module_from_spec(spec)
        spec.loader.exec_module(_sys.modules[name])
    return _sys.modules[name]


def _entry_point(zoo, name):
    def load(pretrained=True, **keywords):
        return zoo.create(name, pretrained, **keywords)

    entry = zoo.ARCHITECTURES[name]
    tags = [tag.tag for tag in zoo.TAGS.values() if tag.architecture == name]
    load.__name__ = load.__qualname__ = name
    load.__doc__ = (
        f"{name}: {entry.summary} ({entry.task}, {entry.parameters:,} parameters).\n\n"
        f"pretrained: False gives fresh weights.\ntag: one of {', '.join(tags)}.\n"
        "weights: a safetensors file, a training run or the authors' checkpoint folder."
    )
    return load


_zoo = _import_zoo()
globals().update({name: _entry_point(_zoo, name) for name in _zoo.list_models()})
