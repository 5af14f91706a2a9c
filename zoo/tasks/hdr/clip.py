"""A video from a sequence of raw frames."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...media.video.slides import write_video
from ...overlap import prefetched
from ...restore.plan import Item
from .sequences import in_order
from .stages import FrameStages, Shot, comparison, display

COMPARED_SIDE = 1920


def parse_rate(text: str) -> Fraction:
    try:
        rate = Fraction(text.strip().replace(",", "."))
    except (ValueError, ZeroDivisionError):
        rate = Fraction(0)
    if not 0.01 <= rate <= 1000:
        raise InputError(f"--fps is from 0.01 to 1000, such as 25 or 24000/1001, not {text}")
    ntsc = Fraction(round(rate) * 1000, 1001)  # which people type as 23.976 or 29.97
    return (
        ntsc if rate.denominator > 1 and abs(rate - ntsc) < 0.005 else rate.limit_denominator(1001)
    )


def write_clip(
    sources: list[Path], out: Path, stages: FrameStages, rate: Fraction, tick: Callable[[], None]
) -> list[str]:
    """Returns what the user should be told."""
    notes: dict[str, None] = {}

    def pictures(shots: Iterator[Shot]) -> Iterator[np.ndarray]:
        first = None
        for shot in shots:
            first = first or shot
            if shot.frame.mosaic.shape != first.frame.mosaic.shape:
                raise InputError(
                    f"{shot.frame.path} has another size than {first.frame.path.name}, so they make no video"
                )
            notes.update(dict.fromkeys(shot.notes))
            # One look, even across a change of the camera's settings.
            shot = replace(stages.restore(Item(shot.frame.path, out), shot), shown=first.shown)
            yield comparison(shot, COMPARED_SIDE) if stages.wishes.compare else display(shot)
            tick()

    items = (Item(source, out) for source in in_order(sources))
    with (
        closing(prefetched(map(stages.read, items))) as shots,
        closing(prefetched(pictures(shots))) as made,
    ):
        write_video(out, made, rate)
    return list(notes)
