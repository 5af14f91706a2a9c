"""Finding a batch's inputs in the files, folders and globs that the user named."""

import glob
import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

from ..files import is_litter

MAX_NAMED = 5
_HOUSEKEEPING = ("sensor.toml", "thumbs.db", "desktop.ini")


@dataclass
class Found:
    sources: dict[str, Path] = field(default_factory=dict)  # by absolute path
    roots: list[str] = field(default_factory=list)
    left_out: dict[str, list[Path]] = field(default_factory=dict)  # by the reason
    unreadable: list[str] = field(default_factory=list)

    def notes(self) -> Iterator[str]:
        for reason, paths in self.left_out.items():
            more = f" and {len(paths) - MAX_NAMED} more" if len(paths) > MAX_NAMED else ""
            yield f"Left out {', '.join(map(str, paths[:MAX_NAMED]))}{more}: {reason}"


def find_inputs(inputs: list[str], out: Path, readable: Collection[str]) -> Found:
    found, results = Found(), Path(os.path.realpath(out))

    def visit(path: Path, root: Path, above: tuple[Path, ...]) -> None:
        # `os.path` answers where `Path` would raise: for link loops, and names that are too long.
        real = Path(os.path.realpath(path))
        # An output folder inside an input folder holds earlier results.
        if real.is_relative_to(results) and not root.is_relative_to(results):
            return
        if not os.path.isdir(path):
            suffix = path.suffix.lower()
            if suffix in readable:
                found.sources[os.path.abspath(path)] = path
            elif not os.path.exists(path):
                found.left_out.setdefault("a link that leads nowhere", []).append(path)
            elif path.name.lower() not in _HOUSEKEEPING:
                reason = f"this command takes no {suffix or 'suffixless'} files"
                found.left_out.setdefault(reason, []).append(path)
        elif _is_loop(path, above):
            found.left_out.setdefault("a link back to a folder above it", []).append(path)
        else:
            try:
                entries = sorted(path.iterdir())
            except OSError as error:
                found.unreadable.append(f"{path} can't be listed: {error.strerror}")
                return
            for entry in entries:
                if not is_litter(entry.name):
                    visit(entry, root, (*above, real))

    for text in inputs:
        root = Path(text)
        fixed = Path(*takewhile(lambda part: not glob.has_magic(part), root.parts))
        pattern = () if os.path.lexists(text) else root.parts[len(fixed.parts) :]
        if pattern and os.path.isdir(fixed) and (matches := sorted(_matches(fixed, pattern))):
            root = fixed
        elif os.path.isdir(text):
            matches = [root]
        else:  # a file that is named outright is tried whatever it is called, and fails by name
            found.sources[os.path.abspath(text)] = root
            root, matches = root.parent, []
        for match in matches:
            if not any(map(is_litter, match.relative_to(root).parts)):
                visit(match, Path(os.path.realpath(root)), ())
        found.roots.append(os.path.abspath(root))
    for reason, paths in found.left_out.items():
        found.left_out[reason] = list(dict.fromkeys(paths))
    return found


def _is_loop(folder: Path, above: tuple[Path, ...]) -> bool:
    return any(each.is_relative_to(os.path.realpath(folder)) for each in above)


def _matches(folder: Path, parts: tuple[str, ...], above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """A glob's matches, part by part, since `glob` follows link loops at `**` and `Path` skips links."""
    if parts in ((), ("**",)):
        yield folder
    elif parts[0] != "**":
        for name in glob.glob(parts[0], root_dir=folder):
            yield from _matches(folder / name, parts[1:])
    elif not _is_loop(folder, above):
        yield from _matches(folder, parts[1:])
        for name in glob.glob("*/", root_dir=folder):
            yield from _matches(folder / name, parts, (*above, Path(os.path.realpath(folder))))
