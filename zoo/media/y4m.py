"""YUV4MPEG2, the plain frames that video tools pipe to each other."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO, Self

import numpy as np

from ..errors import InputError
from .pixels import check_size
from .planes import Coding, Planes, guessed_matrix

LONGEST_LINE = 4096
# How many pixels down and across share a colour sample.
_SHARING = {"420": (2, 2), "422": (1, 2), "444": (1, 1), "411": (1, 4)}
_COLOURS = re.compile(rb"(420|422|444|411|mono)(?:jpeg|mpeg2|paldv|p?(9|10|12|14|16))?")
REMEDY = "make it with: ffmpeg -i INPUT -f yuv4mpegpipe -"


@dataclass(frozen=True)
class Header:
    line: bytes
    shapes: list[tuple[int, int]]
    dtype: np.dtype
    coding: Coding

    @classmethod
    def read(cls, source: BinaryIO) -> Self:
        line = source.readline(LONGEST_LINE)
        words = line.split()
        fields = {word[:1]: word[1:] for word in words[1:]}
        sides = [fields.get(key, b"") for key in (b"H", b"W")]
        if words[:1] != [b"YUV4MPEG2"] or not all(re.fullmatch(rb"\d{1,9}", x) for x in sides):
            raise InputError(f"the input is {'not YUV4MPEG2' if line else 'empty'}; {REMEDY}")
        height, width = map(int, sides)
        check_size((height, width), "the video")
        colours = _COLOURS.fullmatch(fields.get(b"C", b"420"))
        if not colours:
            name = fields[b"C"].decode(errors="replace")
            raise InputError(
                f"the colour layout {name} is not supported; give ffmpeg -pix_fmt yuv420p"
            )
        shapes, bits = [(height, width)], int(colours[2] or 8)
        if sharing := _SHARING.get(colours[1].decode()):
            shapes += [(-(-height // sharing[0]), -(-width // sharing[1]))] * 2
        is_full = b"XCOLORRANGE=FULL" in words or not (sharing or b"XCOLORRANGE=LIMITED" in words)
        coding = Coding.yuv(guessed_matrix(height), is_full, bits)
        return cls(line, shapes, np.dtype(np.uint8 if bits == 8 else "<u2"), coding)

    def frames(self, source: BinaryIO) -> Iterator[tuple[bytes, np.ndarray, Planes]]:
        """Each frame's own line, its pixels, and those as planes. The arrays are used again."""
        stops = np.cumsum([height * width for height, width in self.shapes])
        pixels = np.empty(stops[-1], self.dtype)
        planes = [
            x.reshape(shape)
            for x, shape in zip(np.split(pixels, stops[:-1]), self.shapes, strict=True)
        ]
        while line := source.readline(LONGEST_LINE):
            if not (line.startswith(b"FRAME") and line.endswith(b"\n")):
                raise InputError(
                    "a frame does not start with FRAME, so the input is damaged or changes its size"
                )
            if source.readinto(pixels.view(np.uint8).data) < pixels.nbytes:  # type: ignore[attr-defined]
                raise InputError("the input ends in the middle of a frame")
            yield line, pixels, planes
