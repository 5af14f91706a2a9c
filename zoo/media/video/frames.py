"""One frame's way through a stream: in its own planes, or as upright 16-bit RGB. It stays one frame, so its flags and captions come along."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import cv2
import numpy as np
from av.video.reformatter import Interpolation, VideoReformatter

from ..colour import Cicp
from ..pixels import resized
from ..planes import Coding, Planes, guessed_matrix
from .probe import has_alpha

# Colour samples are repeated and then picked again, since interpolating both ways would blur them.
SCALING = Interpolation.POINT | Interpolation.ACCURATE_RND
_PLAIN_LAYOUT = re.compile(r"(yuvj?4\d\dp|gray)((9|10|12|14|16)le)?")
_MATRICES = {
    1: "bt709",
    4: "bt601",
    5: "bt601",
    6: "bt601",
    7: "bt709",
    9: "bt2020",
}  # by H.273's codes
_UNSPECIFIED = _FULL = 2
_coding = cache(Coding.yuv)


@dataclass(frozen=True)
class Process:
    """What is done to a track's frames."""

    planes: Callable[[Planes, Planes, Coding, int], None]  # as `Stream.restore`
    rgb: Callable[[np.ndarray, np.ndarray | None], np.ndarray]  # from colour and alpha to colour


def _own_planes(frame: Any) -> Planes:
    dtype = np.uint8 if frame.format.components[0].bits == 8 else np.dtype("<u2")
    return [np.frombuffer(x, dtype).reshape(x.height, -1)[:, : x.width] for x in frame.planes]


def _planes(rgb: Any) -> list[np.ndarray]:
    """Views of the frame's own memory: red, green, blue and any alpha."""
    green, blue, red, *alpha = _own_planes(rgb)
    return [red, green, blue, *alpha]


class Track:
    def __init__(self, first: Any, process: Process, notes: set[str]) -> None:
        self.size, self.process, self.notes = (first.height, first.width), process, notes
        # FFmpeg's conversions to 8-bit RGB shift brightness by up to a level, and those to
        # interleaved 16-bit RGB turn odd-width pictures blue.
        self.layout = "gbrap16le" if has_alpha(first.format) else "gbrp16le"
        self.interlaced = first.interlaced_frame
        self.turns, self.converter = round(first.rotation / 90), VideoReformatter()

    def _coding(self, frame: Any) -> Coding | None:
        """None if it has to become RGB."""
        layout, matrix = frame.format, _MATRICES.get(frame.colorspace)
        if frame.colorspace == _UNSPECIFIED:
            matrix = guessed_matrix(frame.height)
        is_plain = _PLAIN_LAYOUT.fullmatch(layout.name) and (frame.height, frame.width) == self.size
        if not is_plain or not matrix or Cicp(transfer=frame.color_trc).is_hdr:
            return None
        is_full = frame.color_range == _FULL or (frame.color_range == 0 and "j" in layout.name)
        is_full |= frame.color_range == 0 and layout.name.startswith("gray")
        return _coding(matrix, is_full, layout.components[0].bits)

    def prepared(self, frame: Any) -> Any:
        """A frame that may be written to. The decoder still reads its own."""
        if frame.interlaced_frame and not self.interlaced:
            self.notes.add("it turns interlaced midway, and those frames lose their field order")
        if not self._coding(frame):
            frame = self.converter.reformat(
                frame, format=self.layout, interpolation=SCALING, src_color_range=frame.color_range
            )
        frame.make_writable()
        return frame

    def restore(self, frame: Any) -> Any:
        if coding := self._coding(frame):
            planes = _own_planes(frame)
            self.process.planes(planes, planes, coding, self.turns)
            return frame
        return self._restore_rgb(frame)

    def _restore_rgb(self, rgb: Any) -> Any:
        planes = _planes(rgb)
        alpha = np.rot90(planes[3], self.turns) if planes[3:] else None
        clear = self.process.rgb(np.rot90(cv2.merge(planes[:3]), self.turns), alpha)
        cv2.mixChannels([np.rot90(clear, -self.turns)], planes[:3], [0, 0, 1, 1, 2, 2])
        return rgb if (rgb.height, rgb.width) == self.size else self._fitted(rgb)

    def _fitted(self, rgb: Any) -> Any:
        self.notes.add(
            "its size changes midway; later frames are scaled to fit the first, unstretched"
        )
        (height, width), scale = self.size, min(self.size[0] / rgb.height, self.size[1] / rgb.width)
        rows, cols = (max(1, round(side * scale)) for side in (rgb.height, rgb.width))
        frame, top, left = rgb.reformat(width, height), (height - rows) // 2, (width - cols) // 2
        for source, target in zip(_planes(rgb), _planes(frame), strict=True):
            target[:] = 0
            target[top : top + rows, left : left + cols] = resized(source, (rows, cols))
        return frame
