"""Decoding, restoring and encoding a video at the same time."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

import av

from ...errors import InputError, OutputError, first_line
from ...files import atomic
from ...overlap import prefetched
from ..colour import Cicp
from ..reading import decoding, unsupported
from .encoders import Encoding
from .frames import Process, Track
from .probe import describe, losses, open_video
from .reader import is_cut, read
from .writer import writing_video


def transform_video(
    source: Path,
    target: Path,
    make_process: Callable[[Cicp], Process],
    tick: Callable[[int], None],
    encoding: Encoding,
) -> list[str]:
    """Run each video track's frames through a process of its own.

    `tick` is called after each frame, with their expected number. Returns what could not be kept.
    """
    with decoding(source, "a video"):
        with open_video(source) as reader:
            if is_cut(reader, source):
                raise ValueError("it is shorter than its header says")
            if not reader.streams.video:
                raise InputError(f"{source} has no video track")
            if not any(stream.codec_context for stream in reader.streams.video):
                raise unsupported(source, "is in a video codec that FFmpeg can't decode")
        before = describe(source)
        if not before.frames:
            raise ValueError("no frame decodes")
    notes: set[str] = set()
    tracks = {
        index: Track(first, make_process(Cicp(first.color_primaries, first.color_trc)), notes)
        for index, first in before.frames.items()
    }

    def converted(pair: tuple[int, Any]) -> tuple[int, Any]:
        index, item = pair
        if index not in tracks:
            return pair
        try:
            return index, tracks[index].prepared(item)
        except av.FFmpegError as error:
            raise unsupported(source, "has a colour encoding that FFmpeg can't convert") from error

    def restored(pair: tuple[int, Any]) -> tuple[int, Any]:
        index, item = pair
        return (index, tracks[index].restore(item)) if index in tracks else pair

    with open_video(source) as reader, atomic(target) as partial:
        expected = sum(reader.streams[index].frames for index in tracks)
        try:
            with (
                writing_video(partial, reader, before.frames, encoding) as writer,
                closing(prefetched(map(converted, read(reader, source, tracks, notes)))) as decoded,
                closing(prefetched(map(restored, decoded))) as items,
            ):
                for index, item in items:
                    writer.write(index, item)
                    if index in tracks:
                        tick(expected)
            after = describe(partial)
        except av.FFmpegError as error:
            if isinstance(error, OSError):  # a full disk, which `atomic` reports
                raise
            reason = error.strerror or first_line(error)
            raise OutputError(f"can't encode {target} ({reason}); try .mkv") from error
    return [*notes, *losses(before, after)]
