"""Deciding where each input of a batch goes, so that nothing is overwritten or collides."""

import glob
import os
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from ..errors import InputError, OutputError
from ..files import is_litter


@dataclass(frozen=True)
class Item:
    source: Path
    target: Path


def names_one_file(inputs: list[str], out: Path, writable: Collection[str]) -> bool:
    if out.is_dir() or not out.suffix:
        return False
    single = len(inputs) == 1 and Path(inputs[0]).is_file()
    if single and out.suffix.lower() not in writable:
        raise InputError(
            f"can't write {out.suffix} files; use {', '.join(sorted(writable))}, or a folder"
        )
    return out.suffix.lower() in writable


def plan(
    inputs: list[str],
    out: Path,
    readable: Collection[str],
    writable: Collection[str],
    suffix_for: Callable[[Path], str],
    companion: Callable[[Path], Path] | None = None,
) -> list[Item]:
    """Files, folders and globs → items. Outputs mirror the inputs' folders below their common one.

    `companion` names a further file that is written beside each output.
    """
    sources, roots = _expand(inputs, out, readable)
    if not sources:
        raise InputError(
            f"found nothing to restore in {', '.join(inputs)}; it takes {', '.join(sorted(readable))}"
        )
    if names_one_file(inputs, out, writable):
        if len(sources) > 1:
            raise InputError(f"{len(sources)} inputs can't all go to {out}; give a folder")
        items = [Item(sources[0], out)]
    else:
        base = Path(os.path.commonpath(roots))
        places = {
            source: out / Path(os.path.abspath(source)).relative_to(base) for source in sources
        }
        items = _distinct({source: (place, suffix_for(source)) for source, place in places.items()})

    # By identity on disk, which also catches links and file systems that ignore case.
    originals = {_identity(source) for source in sources if source.exists()}
    targets = [item.target for item in items]
    for target in [*targets, *map(companion, targets)] if companion else targets:
        if target.exists() and _identity(target) in originals:
            raise OutputError(
                f"{target} is an input, which is never overwritten; choose another -o"
            )
    return items


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


def _expand(
    inputs: list[str], out: Path, readable: Collection[str]
) -> tuple[list[Path], list[str]]:
    sources: dict[str, Path] = {}
    roots, results = [], out.resolve()

    def wanted(path: Path, root: Path) -> bool:
        hidden = any(map(is_litter, path.relative_to(root).parts))
        # An output folder inside an input folder holds earlier results.
        earlier = root.resolve() in results.parents and path.resolve().is_relative_to(results)
        return path.suffix.lower() in readable and not hidden and not earlier and not path.is_dir()

    for text in inputs:
        matches = [] if Path(text).exists() else sorted(map(Path, glob.glob(text, recursive=True)))
        if matches:
            root = Path(*takewhile(lambda part: not glob.has_magic(part), Path(text).parts))
        else:
            matches, root = [Path(text)], Path(text) if Path(text).is_dir() else Path(text).parent
        for match in matches:
            found = sorted(match.rglob("*")) if match.is_dir() else [match]
            # A file that is named outright is tried whatever it is called, and fails by name.
            sources |= {
                os.path.abspath(path): path
                for path in found
                if path == Path(text) or wanted(path, root)
            }
        roots.append(os.path.abspath(root))
    return list(sources.values()), roots


def _distinct(places: dict[Path, tuple[Path, str]]) -> list[Item]:
    """Give each place its new suffix. Where two would meet, they keep the old one too: a.png.exr."""
    targets = {source: place.with_suffix(suffix) for source, (place, suffix) in places.items()}
    counts = Counter(str(target).casefold() for target in targets.values())
    taken, items = set(), []
    for source, (place, suffix) in places.items():
        target = targets[source]
        if counts[str(target).casefold()] > 1 and target != place:
            target = place.with_name(place.name + suffix)
        while str(target).casefold() in taken:
            target = target.with_name(target.name + suffix)
        taken.add(str(target).casefold())
        items.append(Item(source, target))
    return items
