"""A run's folder: its settings, its checkpoint and its best weights."""

import hashlib
import json
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import torch

from ..datasets.splits import DataSet
from ..errors import TrainingError
from ..files import atomic, write_bytes
from ..registry.identity import RUN_WEIGHTS
from .recipe import Recipe

FORMAT_VERSION = 1
# These may change between the stages of a run.
_ADJUSTABLE = {"steps", "minutes", "compile", "checkpoint_seconds"}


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
            return None
        try:
            saved = torch.load(self.checkpoint, map_location="cpu", weights_only=True)
        except (RuntimeError, UnpicklingError, EOFError, OSError) as error:
            raise TrainingError(f"{self.checkpoint} is damaged; choose another --out") from error
        if saved["format"] != FORMAT_VERSION:
            raise TrainingError(f"{self.checkpoint} needs a newer clearshot-zoo")
        before = Recipe.model_validate(saved["recipe"])
        changed = [
            key
            for key, value in self.recipe
            if key not in _ADJUSTABLE and value != getattr(before, key)
        ]
        changed += ["data files"] * (saved["data"] != self.data_digest)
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
        with atomic(self.checkpoint) as partial, partial.open("wb") as file:
            torch.save(header | state, file)
        write_bytes(self.summary, json.dumps(header | state["status"], indent=2).encode())

    def sweep(self) -> None:
        """Remove what a killed writer left."""
        for leftover in self.path.glob(".partial-*"):
            leftover.unlink()
