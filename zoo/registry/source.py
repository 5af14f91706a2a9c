"""Turning what a user calls a model into an identity and its weights."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from ..errors import ModelError, WeightsError
from ..files import StrPath, sha256
from .architectures import ARCHITECTURES, architecture, suggest
from .fetch import fetch, find_in_folder
from .hub import HUB_WEIGHTS, HubRepo, is_hub
from .identity import RUN_WEIGHTS, Identity, read_identity
from .tags import AUTHORS_TAG, TAGS, Tag

_FILE_SUFFIXES = (".safetensors", ".onnx", ".xml", ".param", ".tflite", ".mlpackage", ".pt2")


@dataclass(frozen=True)
class Source:
    identity: Identity
    digest: str  # changes whenever the weights do
    files: Callable[[], list[Path]]  # a call, since a cached export needs no download


def is_name(model: StrPath) -> bool:
    """Whether `model` means a registry name. A name wins over a folder that is called the same."""
    if not isinstance(model, str) or is_hub(model):
        return False
    path = Path(model)
    looks_like_file = path.exists() or path.name != model or path.suffix in _FILE_SUFFIXES
    return model in ARCHITECTURES or model in TAGS or not looks_like_file


def find_tag(name: str) -> Tag:
    base, dot, tag = name.partition(".")
    entry = architecture(base)
    full = f"{base}.{tag if dot else entry.default_tag}"
    if full not in TAGS:
        known = [key for key in TAGS if key.startswith(f"{base}.")]
        raise ModelError(f"there are no weights called {full}; {suggest(full, known)}")
    return TAGS[full]


def resolve(model: StrPath, weights: StrPath | None = None) -> Source:
    """Find the weights of a name, `name.tag`, run folder, safetensors file or Hub repository."""
    if not is_name(model):
        if weights is not None:
            raise ModelError(f"weights= goes with a model name, which {model} is not")
        return _from_place(model)
    name = str(model)
    if weights is None:
        tag = find_tag(name)
        return _from_tag(tag, lambda: fetch(tag))

    entry = architecture(name.partition(".")[0])
    path = Path(weights)
    authors = TAGS.get(f"{entry.name}.{AUTHORS_TAG}")
    if authors and path.is_dir() and not (path / RUN_WEIGHTS).exists():
        source = _from_tag(authors, lambda: find_in_folder(authors, path))
    else:
        source = _from_place(weights)
    found = source.identity
    if found.architecture != entry:
        raise WeightsError(f"{path} holds {found.architecture.name} weights, not {entry.name}")
    if "." in name and found.options != find_tag(name).options:
        raise WeightsError(f"{path} has {found.options}, unlike {name}; leave the tag out")
    return source


def fresh_identity(model: StrPath) -> Identity:
    """The identity of an untrained network shaped like `model`."""
    if is_name(model) and "." not in str(model):
        entry = architecture(str(model))
        return Identity(entry, entry.options, "untrained")
    return replace(resolve(model).identity, tag="untrained")


def _from_tag(tag: Tag, files: Callable[[], list[Path]]) -> Source:
    digest = hashlib.sha256("".join(tag.files.values()).encode()).hexdigest()
    return Source(Identity(ARCHITECTURES[tag.architecture], tag.options, tag.tag), digest, files)


def _from_place(place: StrPath) -> Source:
    if is_hub(place):
        repo = HubRepo.open(str(place))
        return Source(repo.identity, repo.files[HUB_WEIGHTS], lambda: [repo.fetch(HUB_WEIGHTS)])
    path = Path(place)
    file = path / RUN_WEIGHTS if path.is_dir() else path
    if not file.is_file():
        raise WeightsError(f"{file} does not exist; give a model name, a run or a safetensors file")
    return Source(read_identity(file), sha256(file), lambda: [file])
