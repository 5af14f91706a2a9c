"""What a photo task's command does to each photo or video."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from ..errors import InputError, OutputError
from ..files import guard
from ..media.colour import Cicp
from ..media.photos import Photo, check_fits, read_photo, write_photo, write_picture
from ..media.pixels import shrunk
from .as_seen import restore_as_seen
from .photos import PhotoRestorer
from .plan import Item

PREVIEW_SIDE = 2000
VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".ts", ".mts", ".m2ts", ".mpg", ".mpeg"}
)


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES


def comparison_path(target: Path) -> Path:
    return target.with_name(f"{target.name}.compare.{'mp4' if is_video(target) else 'jpg'}")


@dataclass(frozen=True)
class Restored:
    """A photo that waits to be written, or the notes on a video that already is."""

    photo: Photo | None = None
    original: Photo | None = None  # for the comparison
    notes: Sequence[str] = ()


@dataclass
class PhotoStages:
    restorer: PhotoRestorer
    strength: float
    compare: bool
    tick: Callable[[int], None]
    overwrite: bool
    codec: str | None = None
    quality: int | None = None

    def read(self, item: Item) -> Photo | None:
        if is_video(item.source) != is_video(item.target):
            raise InputError(
                f"a video stays a video and a photo a photo, so it can't become {item.target.name}"
            )
        if is_video(item.source):
            return None
        photo = read_photo(item.source)
        check_fits(item.target, photo)
        return photo

    def result_bytes(self, content: Photo | None) -> int:
        return content.colour.nbytes * (1 if content.colour.ndim == 3 else 3) if content else 0

    def restore(self, item: Item, content: Photo | None) -> Restored:
        restore = partial(self.restorer, strength=self.strength)
        if content is None:
            return Restored(notes=self._video(item))
        clear = restore_as_seen(restore, content.rgb, content.alpha, content.cicp)
        if content.colour.ndim == 2:
            clear = cv2.cvtColor(clear, cv2.COLOR_RGB2GRAY)
        return Restored(replace(content, colour=clear), content if self.compare else None)

    def _video(self, item: Item) -> list[str]:
        """It streams from file to file, with its own overlap."""
        from ..media.video import Encoding, Process, transform_video, write_side_by_side

        def process(cicp: Cicp) -> Process:
            stream = self.restorer.stream(strength=self.strength)
            return Process(stream.restore, partial(restore_as_seen, stream, cicp=cicp))

        encoding = Encoding(self.codec, self.quality)
        notes = transform_video(item.source, item.target, process, self.tick, encoding)
        if self.compare:
            try:
                guard([comparison_path(item.target)], self.overwrite)
                write_side_by_side(comparison_path(item.target), item.source, item.target)
            except OutputError as error:
                notes.append(f"no comparison: {error}")
        return notes

    def write(self, item: Item, content: Restored) -> list[str]:
        clear, original, notes = content.photo, content.original, list(content.notes)
        if clear is None:
            return notes
        # First, since a rerun takes the main output as proof that the item is done.
        if original:
            colour = np.hstack([shrunk(photo.colour, PREVIEW_SIDE) for photo in (original, clear)])
            alpha = None if clear.alpha is None else np.tile(shrunk(clear.alpha, PREVIEW_SIDE), 2)
            pair = Photo(colour, alpha, clear.icc, cicp=clear.cicp)
            try:
                write_picture(comparison_path(item.target), pair, self.overwrite)
            except OutputError as error:
                notes.append(f"no comparison: {error}")
        return [
            *notes,
            *write_photo(item.target, replace(clear, quality=self.quality or clear.quality)),
        ]
