"""Dividing a data folder into named sets for training and validation. Test folders are never read."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError
from .examples import Examples
from .pairs import Pair, find_inputs, find_pairs, has_truths, subfolder, visible

HELD_OUT = 1 / 12
_TRAIN, _VAL, _TEST = ("train",), ("val", "valid", "validation"), ("test",)


@dataclass(frozen=True)
class DataSet:
    name: str
    train: list[Pair]
    val: list[Pair]


def find_sets(
    root: Path,
    examples: Examples,
    exclude: Sequence[str],
    unpaired: Sequence[str] = (),
    named: Collection[str] = (),
) -> list[DataSet]:
    """`root` is one set, or a folder of sets. Those in `named` may lie one folder deeper.

    `exclude` has glob patterns of files to leave out, and `unpaired` names the sets that have no truths.
    """
    if not root.is_dir():
        raise InputError(f"{root} is not a folder")
    if root.resolve().name.lower() in _TEST:
        raise InputError(f"{root} is a test folder; train on the folder that holds train/")

    def search(folder: Path, depth: int) -> list[DataSet]:
        name = folder.name if depth else folder.resolve().name
        if depth == 2 and name not in named:
            return []
        if found := _read_set(folder, examples, exclude, name in unpaired):
            return [found]
        inner = [p for p in visible(folder) if p.is_dir() and p.name.lower() not in _TEST]
        return [each for path in inner if depth < 2 for each in search(path, depth + 1)]

    sets = search(root, 0)
    if not sets:
        raise InputError(
            f"{root} has no {examples.task.name} training data; it needs {examples.layout}"
        )
    return sets


def _read_set(
    folder: Path, examples: Examples, exclude: Sequence[str], is_unpaired: bool
) -> DataSet | None:
    def kept(source: Path) -> list[Pair]:
        if is_unpaired and not has_truths(source, examples):
            pairs = [Pair(path, path, estimated=True) for path in find_inputs(source, examples)]
        else:
            pairs = find_pairs(source, examples)
        return [pair for pair in pairs if not any(map(pair.path.absolute().match, exclude))]

    train = kept(subfolder(folder, _TRAIN) or folder)
    if not train:
        return None
    name = folder.resolve().name
    if val := subfolder(folder, _VAL):
        return DataSet(name, train, kept(val))
    # By truth, so that one scene with several inputs stays on one side.
    scenes = sorted(
        {pair.truth for pair in train}, key=lambda p: hashlib.sha256(bytes(Path(p.name))).digest()
    )
    held = set(scenes[: min(max(1, round(len(scenes) * HELD_OUT)), len(scenes) - 1)])
    return DataSet(
        name,
        [pair for pair in train if pair.truth not in held],
        [pair for pair in train if pair.truth in held],
    )
