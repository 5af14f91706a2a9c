"""Turning what a user calls a model into an identity and its weights."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..errors import ModelError, WeightsError, suggest
from ..files import StrPath, sha256
from .architectures import ARCHITECTURES, Architecture, architecture
from .fetch import fetch, find_in_folder
from .hub import HUB_WEIGHTS, HubRepo, is_hub
from .identity import RUN_WEIGHTS, UNTRAINED, Identity, is_plain, read_identity
from .late import late
from .own import from_code, is_code
from .tags import TAGS, Checkpoint, Tag

GRAPHS = Path(__file__).parents[1] / "graphs"
_FILE_SUFFIXES = (
    ".safetensors", ".onnx", ".xml", ".param", ".tflite", ".mlpackage", ".pt2", ".pt", ".pth", ".py",
)  # fmt: skip


@dataclass(frozen=True)
class Source:
    identity: Identity
    digest: str  # changes whenever the weights do
    files: Callable[[], list[Path]]  # a call, since a cached export needs no download
    checkpoint: Checkpoint = "safetensors"
    graphs: Mapping[str, Path] = field(default_factory=dict)  # bundled ONNX cores, by precision


def is_name(model: StrPath) -> bool:
    """Whether `model` means a registry name. A name wins over a folder that is called the same."""
    if not isinstance(model, str) or is_hub(model) or is_code(model):
        return False
    path = Path(model)
    looks_like_file = path.exists() or path.name != model or path.suffix in _FILE_SUFFIXES
    return model in ARCHITECTURES or model in TAGS or not looks_like_file


def find_tag(name: str) -> Tag:
    base, dot, tag = name.partition(".")
    entry = architecture(base)
    full = f"{base}.{tag if dot else entry.default_tag}"
    if full not in TAGS:
        known = [key for key in TAGS if key.startswith(f"{base}.")] or [base]
        raise ModelError(f"there are no weights called {full}; {suggest(full, known)}")
    return TAGS[full]


def named_architecture(model: StrPath, task: str | None = None) -> Architecture | None:
    """What a name or typed code stands for; None for a place."""
    if is_code(model):
        return from_code(str(model), task)
    return architecture(str(model).partition(".")[0]) if is_name(model) else None


def resolve(
    model: StrPath,
    weights: StrPath | None = None,
    task: str | None = None,
    options: Mapping[str, Any] = {},
) -> Source:
    """Find the weights of a name, `name.tag`, typed code, run folder, weights file or Hub repository.

    `options` serve weights that state none.
    """
    if is_code(model) and weights is not None and not is_plain(Path(weights)):
        task = task or _from_place(weights).identity.architecture.task
    entry = named_architecture(model, task)
    if entry is None:
        if weights is not None:
            raise ModelError(f"weights= goes with a model name, which {model} is not")
        return _from_place(model)
    tag = find_tag(str(model)) if is_name(model) and "." in str(model) else None
    if weights is not None:
        return with_weights(entry, tag, weights, options)
    if entry.is_own:
        is_made = hasattr(entry.network, "state_dict") and not isinstance(entry.network, type)
        identity = Identity(
            entry, entry.options.updated(options), "custom" if is_made else UNTRAINED
        )
        return Source(identity, "", list)
    default = tag or find_tag(entry.name)
    return _from_tag(default, lambda: fetch(default))


def fresh_identity(model: StrPath, task: str | None = None) -> Identity:
    """The identity of an untrained network shaped like `model`."""
    entry = named_architecture(model, task)
    if entry and (entry.is_own or "." not in str(model)):
        return Identity(entry, entry.options, UNTRAINED)
    return replace(resolve(model).identity, tag=UNTRAINED)


def with_weights(
    entry: Architecture, tag: Tag | None, weights: StrPath, options: Mapping[str, Any]
) -> Source:
    path = Path(weights)
    tags = [each for each in TAGS.values() if each.architecture == entry.name]
    if is_plain(path):
        choices = [tag.options] if tag else [*(each.options for each in tags), entry.options]
        identities = [Identity(entry, each.updated(options), "custom") for each in choices]
        identity = late("nets:fitting_identity")(identities, path)
        return Source(identity, sha256(path), lambda: [path], "state_dict")

    parts = next((each for each in tags if each.checkpoint == "parts"), None)
    if parts and not entry.is_own and path.is_dir() and not (path / RUN_WEIGHTS).exists():
        source = _from_tag(parts, lambda: find_in_folder(parts, path))
    else:
        source = _from_place(weights)
    found = source.identity
    if entry.is_own and found.architecture.is_own and found.architecture.task == entry.task:
        # A user's class can go by several names, so its tensors decide.
        return replace(source, identity=replace(found, architecture=entry))
    if found.architecture != entry:
        raise WeightsError(
            f"{path} holds {found.architecture.name} weights for the task {found.architecture.task}, "
            f"not {entry.name}"
        )
    if tag and found.options != tag.options:
        raise WeightsError(f"{path} has {found.options}, unlike {tag.name}; leave the tag out")
    return source


def _from_tag(tag: Tag, files: Callable[[], list[Path]]) -> Source:
    digest = hashlib.sha256("".join(tag.files.values()).encode()).hexdigest()
    identity = Identity(ARCHITECTURES[tag.architecture], tag.options, tag.tag)
    graphs = {each: GRAPHS / f"{tag.name}.{each}.onnx" for each in tag.graphs}
    return Source(identity, digest, files, tag.checkpoint, graphs)


def _from_place(place: StrPath) -> Source:
    if is_hub(place):
        repo = HubRepo.open(str(place))
        return Source(repo.identity, repo.files[HUB_WEIGHTS], lambda: [repo.fetch(HUB_WEIGHTS)])
    path = Path(place)
    file = path / RUN_WEIGHTS if path.is_dir() else path
    if file.suffix == ".py":
        raise ModelError(f"{file} needs the name of its class, as in {file}:MyNet")
    if not file.is_file():
        raise WeightsError(f"{file} does not exist; give a model name, a run or a safetensors file")
    return Source(read_identity(file), sha256(file), lambda: [file])
