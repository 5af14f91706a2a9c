"""Finding a tag's files on disk or online, and checking them."""

import os
import shutil
from pathlib import Path

from ..errors import WeightsError
from ..files import atomic, cache_dir, sha256
from .tags import BUNDLED, Tag

FOLDER = Path(__file__).parent.parent / "weights"
TIMEOUT_SECONDS = 30


def checked(path: Path, digest: str) -> Path:
    if not path.is_file():
        raise WeightsError(f"{path} is missing")
    if sha256(path) != digest:
        raise WeightsError(f"{path} has the wrong SHA-256 checksum; get a fresh copy")
    return path


def fetch(tag: Tag) -> list[Path]:
    """The tag's files, each with its checksum verified."""
    if tag.home == BUNDLED:
        return [checked(FOLDER / name, digest) for name, digest in tag.files.items()]
    return [_remote_file(tag.home, name, digest) for name, digest in tag.files.items()]


def find_in_folder(tag: Tag, folder: Path) -> list[Path]:
    """The tag's files, from their own folder or from the root of the repository they came in."""
    return [
        checked(folder / name if (folder / name).exists() else folder / Path(name).name, digest)
        for name, digest in tag.files.items()
    ]


def _remote_file(origin: str, name: str, digest: str) -> Path:
    cached = cache_dir() / "weights" / digest / Path(name).name
    if cached.is_file():
        if sha256(cached) == digest:
            return cached
        cached.unlink(missing_ok=True)
    failures = []
    for base in filter(None, (os.environ.get("ZOO_MIRROR"), origin)):
        try:
            if "://" not in base:
                return checked(Path(base).expanduser() / name, digest)
            _download(f"{base.rstrip('/')}/{name}", cached, digest)
            return cached
        except WeightsError as error:
            failures.append(str(error))
    raise WeightsError(f"{'; '.join(failures)}; set ZOO_MIRROR to a folder or URL that has {name}")


def _download(url: str, target: Path, digest: str) -> None:
    # Imported here: they add 20 ms to every start, and most starts download nothing.
    from http.client import HTTPException
    from urllib.request import urlopen

    # Racing processes each write their own partial file, and then rename equal bytes into place.
    with atomic(target) as partial:
        try:
            with urlopen(url, timeout=TIMEOUT_SECONDS) as response, partial.open("wb") as file:
                shutil.copyfileobj(response, file)
        except (OSError, HTTPException, ValueError) as error:
            raise WeightsError(f"can't download {url}: {error}") from error
        if sha256(partial) != digest:
            raise WeightsError(f"{url} arrived with the wrong SHA-256 checksum")
