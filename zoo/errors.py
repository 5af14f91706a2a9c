"""The exceptions that the zoo raises. Each message is one line with the cause and the remedy."""

import difflib
import importlib
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from types import ModuleType


class ZooError(Exception):
    """Base of every error that the zoo raises on purpose."""


class ModelError(ZooError, ValueError):
    """No such model, tag or option, or a model of the wrong task."""


class WeightsError(ZooError):
    """Weights that can't be fetched, are damaged, or don't fit the network."""


class InputError(ZooError, ValueError):
    """An array, file, folder or setting that can't be used as given."""


class OutputError(ZooError):
    """A result that can't be written, or is not finite."""


class ExportError(ZooError):
    """A conversion that failed or disagrees with PyTorch."""


class TrainingError(ZooError):
    """A run that can't start or go on."""


class UnavailableError(ZooError):
    """A package, runtime or device that this machine lacks."""


class OutOfMemoryError(ZooError, MemoryError):
    """A GPU, or a runtime's own pool, has too little for the picture."""


@contextmanager
def naming_exhaustion() -> Iterator[None]:
    """Each library words it in its own way, and none raises `MemoryError`."""
    try:
        yield
    except Exception as error:
        if not re.search(
            "out of memory|failed to allocate|ALLOC_FAILED|can't allocate", str(error), re.I
        ):
            raise
        raise OutOfMemoryError(
            "the device is out of memory; close its other programs, or use fp16, a lite model or the CPU"
        ) from error


def first_line(error: BaseException) -> str:
    """The start of another library's message, to quote in one of ours."""
    return (str(error).strip() or type(error).__name__).splitlines()[0][:200]


def suggest(name: str, known: Iterable[str]) -> str:
    """The remedy for a mistyped name."""
    known = list(known)
    nearest = difflib.get_close_matches(name.lower(), known, n=1, cutoff=0.5)
    return f"did you mean {nearest[0]}?" if nearest else f"choose from {', '.join(known)}"


def missing(package: str, extra: str = "") -> UnavailableError:
    target = f"'.[{extra}]'" if extra else "."
    return UnavailableError(
        f"{package} is not installed; in the zoo's folder, run: pip install {target}"
    )


@contextmanager
def naming_missing_packages(extra: str = "") -> Iterator[None]:
    """Say which package the block lacks, and which extra installs it."""
    try:
        yield
    except ModuleNotFoundError as error:
        package = (error.name or "").partition(".")[0]
        if package in ("", __package__):
            raise
        # If only a part is missing, the package is there but too old.
        raise missing(
            f"a newer {package}" if sys.modules.get(package) else package, extra
        ) from error


def require(module: str, extra: str = "") -> ModuleType:
    with naming_missing_packages(extra):
        return importlib.import_module(module)
