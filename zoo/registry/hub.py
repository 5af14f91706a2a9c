"""Reading a model from the Hugging Face Hub. Its config is data: it picks among our own networks."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from ..errors import ModelError, WeightsError, first_line, require
from ..files import StrPath, sha256
from .identity import Identity

PREFIX = "hf-hub:"
HUB_CONFIG, HUB_WEIGHTS = "config.json", "model.safetensors"
HUB_GRAPH, HUB_MAPS = "model.onnx", "maps.onnx"
HUB_CORE, HUB_INTEGER_CORE = "core.onnx", "core.int8.onnx"


def is_hub(model: StrPath) -> bool:
    return isinstance(model, str) and model.startswith(PREFIX)


@dataclass(frozen=True)
class HubRepo:
    repo_id: str
    commit: str  # every file comes from the commit that the config came from
    identity: Identity
    files: dict[str, str]  # name → SHA-256

    @classmethod
    def open(cls, model: str) -> Self:
        repo_id, _, revision = model.removeprefix(PREFIX).partition("@")
        path = _download(repo_id, HUB_CONFIG, revision or None)
        try:
            config = json.loads(path.read_bytes())
            files = {name: str(digest) for name, digest in config["files"].items()}
            if HUB_WEIGHTS not in files:
                raise KeyError(HUB_WEIGHTS)
            return cls(repo_id, path.parent.name, Identity.from_dict(config), files)
        except ModelError as error:
            raise WeightsError(f"{model}: {error}") from error
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            _evict(path)
            raise WeightsError(
                f"{model} has no valid zoo config; was it made by zoo publish?"
            ) from error

    def fetch(self, name: str) -> Path:
        path = _download(self.repo_id, name, self.commit)
        if sha256(path) != self.files[name]:
            _evict(path)
            raise WeightsError(
                f"{name} from {self.repo_id} has the wrong SHA-256 checksum; try again"
            )
        return path


def _evict(path: Path) -> None:
    path.resolve().unlink(missing_ok=True)  # the cache's blob, and then the link to it
    path.unlink(missing_ok=True)


def explain(error: Exception, repo_id: str) -> str:
    """One line for an error of the Hub's client."""
    status = getattr(getattr(error, "response", None), "status_code", None)
    kind = type(error).__name__
    if kind == "RevisionNotFoundError":
        return f"{repo_id} has no such revision; check the part after @"
    if kind == "RepositoryNotFoundError":
        return f"the repository {repo_id} does not exist, or is private and needs `hf auth login`"
    if status in (401, 403):
        return (
            f"the Hub refused the token for {repo_id}; run `hf auth login` with one that has access"
        )
    return f"the Hub request for {repo_id} failed: {first_line(error)}"


def _download(repo_id: str, name: str, revision: str | None) -> Path:
    hub = require("huggingface_hub")
    try:
        return Path(hub.hf_hub_download(repo_id, name, revision=revision))
    except Exception as error:  # the client also passes on its HTTP library's own errors
        raise WeightsError(explain(error, repo_id)) from error
