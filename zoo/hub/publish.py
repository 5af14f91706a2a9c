"""Building a model's repository, and uploading it in one tagged commit."""

import json
import re
import tempfile
from contextlib import suppress
from pathlib import Path

from huggingface_hub import CommitOperationAdd, HfApi
from huggingface_hub.errors import RevisionNotFoundError
from huggingface_hub.utils import HFValidationError, validate_repo_id

from ..errors import InputError, OutputError, ZooError
from ..export import export
from ..files import sha256, write_bytes
from ..nets import from_source, save
from ..registry import TAGS, Source, Tag, resolve
from ..registry.hub import (
    HUB_CONFIG,
    HUB_CORE,
    HUB_GRAPH,
    HUB_INTEGER_CORE,
    HUB_MAPS,
    HUB_WEIGHTS,
    PREFIX,
    explain,
)
from .card import UNSTATED, Provenance, card
from .licences import check_licence


def publish(
    model: str,
    repo_id: str,
    *,
    tag: str | None = None,
    public: bool = False,
    dry_run: Path | None = None,
    provenance: Provenance = UNSTATED,
) -> str:
    """Upload `model`, or write the same files to `dry_run`. Returns what `zoo.load` takes."""
    source = resolve(model)
    if source.identity.architecture.is_own:
        raise InputError(
            f"{model} is a network of your own, and a repository can't name code; share its export"
        )
    ours = _registry_tag(source)
    tag = tag or (ours.tag if ours else "v1")
    _check_names(repo_id, tag)
    check_licence(provenance.licence)
    address = f"{PREFIX}{repo_id}@{tag}"
    if dry_run:
        if dry_run.exists() and (not dry_run.is_dir() or any(dry_run.iterdir())):
            raise OutputError(f"{dry_run} is not empty; choose a new folder")
        _build(source, ours, address, provenance, dry_run)
        return address

    api = HfApi()
    try:
        api.create_repo(repo_id, private=not public, exist_ok=True)
        _check_destination(api, repo_id, tag, public)
        with tempfile.TemporaryDirectory() as folder:
            files = _build(source, ours, address, provenance, Path(folder))
            additions = [CommitOperationAdd(file.name, file) for file in files]
            commit = api.create_commit(
                repo_id,
                additions,
                commit_message=f"Publish {source.identity.architecture.name} {tag}",
            )
        api.create_tag(repo_id, tag=tag, revision=commit.oid)
    except ZooError:
        raise
    except Exception as error:  # the client also passes on its HTTP library's own errors
        raise OutputError(explain(error, repo_id)) from error
    return address


def _registry_tag(source: Source) -> Tag | None:
    """By content: a file may call itself anything, and must not borrow our scores."""
    tag = TAGS.get(source.identity.name)
    return tag if tag and source.digest in (resolve(tag.name).digest, *tag.files.values()) else None


def _check_names(repo_id: str, tag: str) -> None:
    try:
        validate_repo_id(repo_id)
    except HFValidationError as error:
        raise InputError(f"{repo_id!r} is not a repository id like owner/name") from error
    if "/" not in repo_id:
        raise InputError(f"{repo_id!r} needs its owner, as in owner/{repo_id}")
    if not re.fullmatch(r"\w[\w.-]*", tag, re.ASCII):
        raise InputError(f"a tag has letters, digits, dots and dashes, unlike {tag!r}")


def _check_destination(api: HfApi, repo_id: str, tag: str, public: bool) -> None:
    """`create_repo` leaves an existing repository's visibility as it is, and says nothing."""
    private = api.repo_info(repo_id).private
    if not private and not public:
        raise OutputError(
            f"{repo_id} is public, so anyone could read these weights; give --public, or another name"
        )
    if private and public:
        raise OutputError(
            f"{repo_id} is private; leave --public out, or make it public on the Hub first"
        )
    with suppress(RevisionNotFoundError):
        api.repo_info(repo_id, revision=tag)
        raise OutputError(
            f"{repo_id} already has {tag}, and a published tag never changes; give a new --tag"
        )


def _build(
    source: Source, ours: Tag | None, address: str, provenance: Provenance, folder: Path
) -> list[Path]:
    net, originals = from_source(source), source.files()
    files = [folder / HUB_WEIGHTS, *export(net, folder / HUB_GRAPH).files]
    if net.identity.options.has_edge_core:
        for precision, name in (("fp32", HUB_CORE), ("int8", HUB_INTEGER_CORE)):
            if bundled := source.graphs.get(precision):
                write_bytes(folder / name, bundled.read_bytes())
            else:
                export(net, folder / name, precision=precision, core=True)
            files.append(folder / name)
    elif net.identity.strategy.core():
        files += export(net, folder / HUB_MAPS, core=True).files
    if source.checkpoint == "safetensors":
        write_bytes(files[0], originals[0].read_bytes())
    else:
        save(net, files[0], tag=net.identity.tag)
    config = net.identity.as_dict() | {"files": {file.name: sha256(file) for file in files}}
    write_bytes(folder / HUB_CONFIG, json.dumps(config, indent=2).encode())
    write_bytes(folder / "README.md", card(net.identity, ours, address, provenance).encode())
    return [*files, folder / HUB_CONFIG, folder / "README.md"]
