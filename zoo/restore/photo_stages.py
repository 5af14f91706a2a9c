"""What `zoo dehaze` does to each photo or video."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from ..errors import InputError
from ..media.photo_writer import write_photo
from ..media.photos import Photo, read_photo
from ..media.pixels import shrunk
from .dehazer import Dehazer
from .plan import Item
from .steady import Steady

PREVIEW_SIDE = 2000
VIDEO_SUFFIXES = frozenset({".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".ts", ".mts"})


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES


def comparison_path(target: Path) -> Path:
    return target.with_name(f"{target.name}.compare.jpg")


@dataclass
class PhotoStages:
    dehaze: Dehazer
    strength: float
    compare: bool
    tick: Callable[[int], None]
    overwrite: bool

    def read(self, item: Item) -> Photo | None:
        if is_video(item.source) != is_video(item.target):
            raise InputError(
                f"a video stays a video and a photo a photo, so it can't become {item.target.name}"
            )
        return None if is_video(item.source) else read_photo(item.source)

    def result_bytes(self, content: Photo | None) -> int:
        return content.colour.nbytes * (1 if content.colour.ndim == 3 else 3) if content else 0

    def restore(self, item: Item, content: Photo | None) -> tuple[Photo, Photo | None] | list[str]:
        if content is None:
            # A video streams from file to file, with its own overlap.
            from ..media.video import transform_video

            steady = Steady(partial(self.dehaze, strength=self.strength))
            return transform_video(item.source, item.target, steady, self.tick)
        clear = self.dehaze(content.rgb, self.strength)
        if content.colour.ndim == 2:
            clear = cv2.cvtColor(clear, cv2.COLOR_RGB2GRAY)
        return replace(content, colour=clear), content if self.compare else None

    def write(self, item: Item, content: tuple[Photo, Photo | None] | list[str]) -> list[str]:
        if isinstance(content, list):
            return content
        clear, original = content
        # First, since a rerun takes the main output as proof that the item is done.
        if original and (self.overwrite or not comparison_path(item.target).exists()):
            pair = np.hstack([shrunk(photo.colour, PREVIEW_SIDE) for photo in (original, clear)])
            write_photo(comparison_path(item.target), Photo(pair, icc=clear.icc))
        return [*clear.losses, *write_photo(item.target, clear)]
