"""Two videos beside each other, to look at."""

from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import numpy as np

from ...files import MARK
from ..colour import Cicp
from ..hdr_signal import to_sdr
from ..pixels import convert, resized
from .probe import fraction, is_moving, open_video
from .reader import read
from .slides import write_video

SIDE = 1280


def _pictures(path: Path) -> Iterator[np.ndarray]:
    """The first track as a viewer sees it."""
    with open_video(path) as reader:
        track = next(s for s in reader.streams if is_moving(s) and s.codec_context)
        width = track.width * float(fraction(track.sample_aspect_ratio) or 1)
        scale = min(1, SIDE / max(width, track.height))
        size = max(1, round(track.height * scale)), max(1, round(width * scale))
        for index, frame in read(reader, path, [track.index], set()):
            if index == track.index:
                planes = frame.reformat(format="gbrp16le", src_color_range=frame.color_range)
                pixels, cicp = (
                    resized(planes.to_ndarray(), size),
                    Cicp(frame.color_primaries, frame.color_trc),
                )
                shown = convert(to_sdr(pixels, cicp) if cicp.is_hdr else pixels, np.uint8)
                yield np.rot90(shown, round(frame.rotation / 90))


def write_side_by_side(path: Path, before: Path, after: Path) -> None:
    with open_video(after) as reader:
        track = reader.streams.video[0]
        rate = fraction(track.average_rate or track.guessed_rate) or Fraction(25)
    pairs = zip(_pictures(before), _pictures(after), strict=False)
    rows = (np.hstack([resized(np.ascontiguousarray(a), b.shape[:2]), b]) for a, b in pairs)
    write_video(path, rows, rate.limit_denominator(1001), MARK)
