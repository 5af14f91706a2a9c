"""Matching inputs with their truths, in the layouts that public data sets use."""

import filecmp
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import InputError
from ..files import is_litter
from ..media.photos import PHOTO_SUFFIXES
from ..media.radiance import RADIANCE_SUFFIXES

if TYPE_CHECKING:
    from .examples import Examples

_SUFFIXES = PHOTO_SUFFIXES | RADIANCE_SUFFIXES | {".pgm", ".npy", ".dng"}
_TRUTH_NAMES = ("clear", "gt", "truth", "target")
MAX_NAMED = 8


@dataclass(frozen=True)
class Pair:
    input: Path | None  # None: it is made from the truth
    truth: Path
    estimated: bool = False  # both are the input, and the truth is worked out from it

    @property
    def path(self) -> Path:
        return self.input or self.truth


def visible(folder: Path) -> list[Path]:
    """A folder's entries, less what file managers and archivers leave behind."""
    return sorted(path for path in folder.iterdir() if not is_litter(path.name))


def subfolder(folder: Path, names: tuple[str, ...]) -> Path | None:
    found = [path for path in visible(folder) if path.name.lower() in names and path.is_dir()]
    if len(found) > 1:
        raise InputError(f"{folder} has both {found[0].name}/ and {found[1].name}/; keep one")
    return found[0] if found else None


def report(folder: Path, problems: list[str]) -> None:
    if problems:
        more = f"; and {len(problems) - MAX_NAMED} more" if len(problems) > MAX_NAMED else ""
        raise InputError(f"{folder}: {'; '.join(problems[:MAX_NAMED])}{more}")


def find_pairs(folder: Path, examples: "Examples") -> list[Pair]:
    """The examples in one folder; none if it is not laid out as a data set."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    roles = examples.input_folders
    inputs, truths = subfolder(folder, roles), subfolder(folder, _TRUTH_NAMES)
    if inputs:
        return _match(folder, pictures(inputs), pictures(truths) if truths else [], roles)
    if truths:
        return [Pair(None, path) for path in pictures(truths)]
    return examples.loose_pairs(folder, pictures(folder))


def flat_pairs(folder: Path, files: list[Path], roles: tuple[str, ...]) -> list[Pair]:
    """01_input.png + 01_GT.png, or RESIDE's 0001_0.8_0.2.jpg + 0001.png."""
    stems = {path.stem for path in files}
    if any(scene_name(path, roles) != path.stem.lower() for path in files):
        truths = {path for path in files if path.stem.lower().endswith(_TRUTH_NAMES)}
    elif any("_" in stem and stem.partition("_")[0] in stems for stem in stems):
        truths = {path for path in files if "_" not in path.stem}
    else:
        return []
    return _match(folder, [path for path in files if path not in truths], sorted(truths), roles)


def find_inputs(folder: Path, examples: "Examples") -> list[Path]:
    """The pictures of a folder without truths. They may be in the inputs' subfolder."""
    return pictures(subfolder(folder, examples.input_folders) or folder)


def has_truths(folder: Path, examples: "Examples") -> bool:
    if subfolder(folder, examples.input_folders):
        # Any other folder is likely to be the truths under a name that we don't know.
        return sum(path.is_dir() for path in visible(folder)) > 1
    return bool(find_pairs(folder, examples))


def pictures(folder: Path) -> list[Path]:
    return [path for path in visible(folder) if path.suffix.lower() in _SUFFIXES]


def scene_name(path: Path, roles: tuple[str, ...]) -> str:
    """The stem, less an ending that says which side of the pair it is."""
    # Lone photos are often called `x_input`, and that must not make their folder look like pairs.
    endings = "|".join(map(re.escape, {*roles, "gt", "clear"} - {"input"}))
    return re.sub(rf"[_-]({endings})$", "", path.stem.lower())


def _match(
    folder: Path, inputs: list[Path], truths: list[Path], roles: tuple[str, ...]
) -> list[Pair]:
    by_scene = defaultdict(list)
    for truth in truths:
        by_scene[scene_name(truth, roles)].append(truth)
    pairs, problems = [], []
    for path in inputs:
        scene = scene_name(path, roles)
        found = by_scene.get(scene) or by_scene.get(scene.partition("_")[0], [])
        if len(found) != 1:
            names = " and ".join(truth.name for truth in found)
            problems.append(f"{path.name} matches {names or 'no truth'}")
        elif filecmp.cmp(path, found[0], shallow=False):
            problems.append(f"the truth of {path.name} is a copy of it")
        pairs += [Pair(path, truth) for truth in found]
    used = {pair.truth for pair in pairs}
    report(
        folder, problems + [f"{truth.name} has no input" for truth in truths if truth not in used]
    )
    return pairs
