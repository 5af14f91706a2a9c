"""A run's folder: its settings, its checkpoint and its best weights."""

import hashlib
import io
import json
from collections.abc import Mapping
from contextlib import suppress
from itertools import product
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import torch

from ..datasets.splits import DataSet
from ..errors import TrainingError
from ..files import write_bytes
from ..registry.identity import RUN_WEIGHTS, Identity
from .recipe import load_recipe, recipe_files
from .settings import Recipe

FORMAT_VERSION = 1
# These may change between the stages of a run.
_ADJUSTABLE = {"steps", "minutes", "compile", "checkpoint_seconds"}


def _differences(recipe: Recipe, before: Recipe, network: Identity) -> list[str]:
    # Naming an option that the run has anyway changes nothing.
    had = network.options.as_dict()
    implied = {key: value for key, value in recipe.options.items() if had.get(key) == value}
    before = before.model_copy(update={"options": implied | before.options})
    return [
        key
        for key in type(recipe).model_fields
        if key not in _ADJUSTABLE and getattr(recipe, key) != getattr(before, key)
    ]


def recipe_for_run(
    name: str, folder: Path, changes: Mapping[str, Any] = {}, **flags: Any
) -> Recipe:
    """A run goes on with the recipe and the rate that its command meant when it began."""
    recipe, summary = load_recipe(name, changes, **flags), folder / "run.json"
    if not summary.is_file():
        return recipe
    earlier = (
        []
        if Path(name).is_file()
        else [key for key in recipe_files() if key.startswith(f"{name}.")]
    )
    with suppress(ValueError, KeyError, TypeError, AttributeError):
        stored = recipe.stored(json.loads(summary.read_bytes())["recipe"])
        for each, gentle in product([name, *earlier], (True, False)):
            candidate = load_recipe(each, changes, gentle=gentle, **flags)
            if all(
                getattr(candidate, key) == getattr(stored, key)
                for key in ("data", "loss", "optimiser")
            ):
                return (
                    candidate
                    if each == name
                    else candidate.model_copy(update={"options": stored.options})
                )
    return recipe


class RunFolder:
    def __init__(self, path: Path, recipe: Recipe, sets: list[DataSet]) -> None:
        self.path, self.recipe = path, recipe
        self.weights, self.checkpoint = path / RUN_WEIGHTS, path / "checkpoint.pt"
        self.summary = path / "run.json"
        # Names, not paths: the data may move to another disk or machine between stages.
        names = [[pair.path.name for pair in each.train + each.val] for each in sets]
        self.data_digest = hashlib.sha256(json.dumps(names).encode()).hexdigest()

    def load(self) -> dict[str, Any] | None:
        """The state to resume from, or None for a new run."""
        if not self.checkpoint.exists():
            if self.weights.exists():
                raise TrainingError(
                    f"{self.path} has weights but no checkpoint; choose another --out"
                )
            if self.summary.exists():
                raise TrainingError(f"{self.summary} is not this run's; choose another --out")
            return None
        try:
            saved = torch.load(self.checkpoint, map_location="cpu", weights_only=True)
        except (RuntimeError, UnpicklingError, EOFError, OSError) as error:
            raise TrainingError(f"{self.checkpoint} is damaged; choose another --out") from error
        if not isinstance(saved, dict) or not {"format", "recipe"} <= saved.keys():
            raise TrainingError(f"{self.checkpoint} is not the zoo's; choose another --out")
        if saved["format"] != FORMAT_VERSION:
            raise TrainingError(f"{self.checkpoint} needs a newer clearshot-zoo")
        before = self.recipe.stored(saved["recipe"])
        changed = _differences(self.recipe, before, Identity.from_dict(saved["identity"]))
        if saved["data"] != self.data_digest:
            changed.append("data files")
        if changed:
            raise TrainingError(
                f"{self.path} holds a run with other settings ({', '.join(changed)}); choose another --out"
            )
        return saved

    def save(self, state: dict[str, Any]) -> None:
        header = {
            "format": FORMAT_VERSION,
            "recipe": self.recipe.model_dump(),
            "data": self.data_digest,
        }
        buffer = io.BytesIO()  # torch hides a full disk behind an error of its own
        torch.save(header | state, buffer)
        write_bytes(self.checkpoint, buffer.getbuffer())
        write_bytes(self.summary, json.dumps(header | state["status"], indent=2).encode())
