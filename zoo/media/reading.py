"""One wording for files that can't be read."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import InputError, ZooError, first_line


@contextmanager
def decoding(path: Path, kind: str) -> Iterator[None]:
    """Turn whatever a decoder raises inside the block into an `InputError`."""
    if not path.is_file():
        raise InputError(f"{path} does not exist; check the name")
    if not path.stat().st_size:
        raise InputError(f"{path} is empty; copy it again")
    try:
        yield
    except (ZooError, MemoryError):
        raise
    except PermissionError as error:
        raise InputError(f"{path} can't be opened; check its permissions") from error
    except Exception as error:  # decoders raise anything from SyntaxError to struct.error
        raise InputError(
            f"{path} is cut short, damaged or not {kind} ({first_line(error)}); copy or export it again"
        ) from error
