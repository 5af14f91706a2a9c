"""A stream between two pipes, FIFOs or YUV4MPEG2 files."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from ..errors import OutputError
from ..files import atomic
from ..media.y4m import Header
from .stream import Stream

STANDARD = Path("-")
PIPE_BYTES = 2**20  # the most that Linux gives anyone


def is_live(path: Path) -> bool:
    return path == STANDARD or (os.path.exists(path) and (path.is_fifo() or path.is_char_device()))


def is_y4m(path: Path) -> bool:
    return is_live(path) or (path.suffix.lower() == ".y4m" and not os.path.isdir(path))


@contextmanager
def _output(path: Path) -> Iterator[BinaryIO]:
    with ExitStack() as stack:
        if path == STANDARD:
            yield sys.stdout.buffer
        else:
            place = path if is_live(path) else stack.enter_context(atomic(path))
            yield stack.enter_context(place.open("wb"))


def _widen(*pipes: BinaryIO) -> None:
    """A frame then takes a few turns with the other process, not dozens."""
    if sys.platform == "linux":
        import fcntl

        for pipe in pipes:
            with suppress(OSError):
                fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, PIPE_BYTES)


def run_pipe(source: Path, target: Path, stream: Stream, overwrite: bool) -> None:
    """Each frame is written before the next is read."""
    if not is_live(target) and target.exists():
        if not is_live(source) and target.samefile(source):
            raise OutputError(
                f"{target} is an input, which is never overwritten; choose another -o"
            )
        if not overwrite:
            raise OutputError(f"{target} exists; choose another name or give --overwrite")
    with ExitStack() as stack:
        reader = sys.stdin.buffer if source == STANDARD else stack.enter_context(source.open("rb"))
        header, writer = Header.read(reader), stack.enter_context(_output(target))
        _widen(reader, writer)
        writer.write(header.line)
        writer.flush()
        for line, pixels, planes in header.frames(reader):
            stream.restore(planes, planes, header.coding)
            writer.write(line)
            writer.write(pixels.data)
            writer.flush()
