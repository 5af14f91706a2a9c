"""Writing files so that a crash or a second process never leaves half of one."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import OutputError

StrPath = str | os.PathLike[str]


def cache_dir() -> Path:
    """Where downloads and exported graphs are kept."""
    base = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("ZOO_CACHE") or base / "clearshot-zoo")


def project_file(name: str) -> Path:
    """A file that a clone keeps beside the package, and a wheel inside it."""
    package = Path(__file__).parent
    return package / "data" / name if (package / "data").is_dir() else package.parent / name


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def is_litter(name: str) -> bool:
    """Whether a file or folder is one that file managers and archivers leave behind."""
    return name.startswith((".", "__MACOSX"))


def size_on_disk(path: Path) -> int:
    return sum(map(size_on_disk, path.iterdir())) if path.is_dir() else path.stat().st_size


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Make `path`'s folder, and turn the block's disk errors into ours."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise OutputError(
            f"can't write {path}: {error.strerror or error}; choose a writable place with free space"
        ) from error


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a hidden sibling to write to. It becomes `path` only if the block ends without error."""
    # The suffix stays, since libraries choose the format by it.
    partial = path.with_name(f".partial-{os.urandom(6).hex()}{path.suffix}")
    with writing(path):
        partial.touch()
        try:
            yield partial
            with partial.open("r+b") as file:
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def write_bytes(path: Path, data: bytes | memoryview) -> None:
    with atomic(path) as partial:
        partial.write_bytes(data)
