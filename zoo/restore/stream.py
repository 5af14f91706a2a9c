"""Restoring a camera's or a video's frames one by one, in their own layout and with no delay."""

from functools import partial
from typing import TYPE_CHECKING

import cv2
import numpy as np

from ..errors import InputError
from ..media.pixels import convert, peak, strips
from ..media.planes import LAYOUTS, MATRICES, RANGES, Coding, Planes, joined, parted, planes_of
from ..overlap import in_parallel
from ..strategies import guided
from .checks import check_photo, check_strength
from .steady import Steady
from .tracking import Tracker

if TYPE_CHECKING:
    from .photos import PhotoRestorer

_DEPTHS = {"uint8": cv2.CV_8U, "uint16": cv2.CV_16U, "float32": cv2.CV_32F}
STRIP_VALUES = 110_000


class Stream:
    """One for each camera or clip, since it remembers the frames before. Call it from one thread at a time."""

    def __init__(
        self,
        restorer: "PhotoRestorer",
        layout: str = "rgb",
        range: str = "limited",
        matrix: str = "bt601",
        strength: float = 1.0,
    ) -> None:
        self.layout, range, matrix = (
            str(x).lower().replace(".", "") for x in (layout, range, matrix)
        )
        choices = {
            "layout": (self.layout, LAYOUTS),
            "range": (range, RANGES),
            "matrix": (matrix, MATRICES),
        }
        for name, (value, known) in choices.items():
            if value not in known:
                raise InputError(f"{name} is one of {', '.join(known)}, not {value!r}")
        check_strength(strength)
        self.restorer, self.strength, self.yuv = (
            restorer,
            strength,
            Coding.yuv(matrix, range == "full"),
        )
        self.has_maps = restorer.info.is_core and isinstance(restorer.strategy, guided.Guided)
        self.reset()

    def reset(self) -> None:
        """Forget the frames so far. A cut or a new size needs no call."""
        self.tracker = Tracker(self._network)
        self.steady = Steady(partial(self.restorer, strength=self.strength))
        self.form: object = None
        self.maps: np.ndarray | None = None
        self.seen: tuple[np.ndarray, np.ndarray] | None = None

    def _last(self) -> tuple[np.ndarray, np.ndarray] | None:
        """The last frame and its result, small and as RGB floats."""
        if self.seen is None or not self.has_maps:
            return self.seen
        guide, maps = self.seen
        return guide, guide * (1 + maps[..., :1]) + maps[..., 1:]

    def __call__(self, frame: np.ndarray) -> np.ndarray:
        """RGB and BGR are `H×W×3`, in a photo's types. NV12 and I420 are `(3H/2)×W` uint8."""
        if self.layout in ("rgb", "bgr") or not isinstance(frame, np.ndarray):
            check_photo(frame)
        pixels = np.ascontiguousarray(
            frame, np.float32 if frame.dtype.kind == "f" else frame.dtype.name
        )
        result, coding = np.empty_like(pixels), self.yuv
        if self.layout in ("rgb", "bgr"):
            coding = Coding.rgb(peak(pixels.dtype), self.layout)
        self.restore(planes_of(pixels, self.layout), planes_of(result, self.layout), coding)
        return result.astype(frame.dtype, copy=False)

    def restore(self, planes: Planes, results: Planes, coding: Coding, turns: int = 0) -> None:
        """Fill `results`, which may be `planes`. `turns` quarter turns anticlockwise make the picture upright."""
        form = [(plane.shape, plane.dtype) for plane in planes], coding.matrix.tobytes(), turns
        if form != self.form:
            self.reset()
            self.form = form
            self.enlarged = [np.empty((2, *x.shape), np.float32) for x in planes if self.has_maps]
        if not self.has_maps:
            return self._through_rgb(planes, results, coding, turns)
        side = self.restorer.info.identity.options.guide_side
        guide = coding.to_rgb(joined([guided.averaged(plane, side, planes[0]) for plane in planes]))
        guide = np.ascontiguousarray(np.rot90(guide.clip(0, 1, out=guide), turns))
        maps = self.tracker(guide)
        if maps is not self.maps:
            self._enlarge(np.ascontiguousarray(np.rot90(maps, -turns)), planes, coding)
        self.maps, self.seen = maps, (guide, maps)
        for plane, (gain, offset), result in zip(planes, self.enlarged, results, strict=True):
            ends = coding.legal if plane is planes[0] else None
            work = partial(_apply, plane, gain, offset, result, ends, coding.peak)
            in_parallel(work, strips(len(plane), plane[0].size, STRIP_VALUES))

    def _network(self, guide: np.ndarray) -> np.ndarray:
        extra, change = guided.changes(self.restorer.session, guide)
        return cv2.merge([extra, change - cv2.merge([extra] * 3) * guide])

    def _enlarge(self, maps: np.ndarray, planes: Planes, coding: Coding) -> None:
        """A gain on all three colours is the same gain on any coding of them, so only the offset changes."""
        mix = np.column_stack([-coding.zero, coding.matrix]) * self.strength
        gain, first = maps[..., 0] * np.float32(self.strength) + 1, 0
        for plane, (gains, offsets) in zip(planes, self.enlarged, strict=True):
            rows = mix[first : (first := first + plane[0, 0].size)]
            _enlarged(cv2.merge([gain] * len(rows)), gains)
            _enlarged(cv2.transform(maps, rows), offsets)

    def _through_rgb(self, planes: Planes, results: Planes, coding: Coding, turns: int) -> None:
        """For a network that gives pixels. Only its change is converted back."""
        size = planes[0].shape[1::-1]
        full = joined([cv2.resize(plane.astype(np.float32), size) for plane in planes])
        rgb = convert(np.ascontiguousarray(np.rot90(coding.to_rgb(full), turns)), np.uint16)
        clear = self.steady(rgb)
        self.seen = convert(rgb[::4, ::4], np.float32), convert(clear[::4, ::4], np.float32)
        change = np.ascontiguousarray(np.rot90(np.subtract(clear, rgb, dtype=np.float32), -turns))
        changes = parted(cv2.transform(change, coding.matrix / 65535), planes)
        for plane, part, result in zip(planes, changes, results, strict=True):
            part = cv2.resize(part, plane.shape[1::-1], interpolation=cv2.INTER_AREA)
            _apply(plane, np.ones_like(part), part, result, None, coding.peak, slice(None))


def _enlarged(small: np.ndarray, result: np.ndarray) -> None:
    """Across, and then down as one channel, which OpenCV does much faster than two."""
    wide = cv2.resize(small, (result.shape[1], len(small))) if small.ndim == 3 else small
    cv2.resize(
        wide.reshape(len(small), -1), (result[0].size, len(result)), result.reshape(len(result), -1)
    )


def _apply(
    plane: np.ndarray,
    gain: np.ndarray,
    offset: np.ndarray,
    result: np.ndarray,
    legal: tuple[float, float] | None,
    highest: float,
    rows: slice,
) -> None:
    source, target = plane[rows], result[rows]
    if legal:  # nothing is pushed past black or white, and what lay past them may stay
        low, high = cv2.min(source, legal[0]), cv2.max(source, legal[1])
    scaled = cv2.multiply(source, gain[rows], dtype=cv2.CV_32F)
    cv2.add(scaled, offset[rows], target, dtype=_DEPTHS[plane.dtype.name])
    if legal:
        cv2.min(cv2.max(target, low, low), high, target)
    if plane.dtype.kind == "f" or highest < peak(plane.dtype):
        target.clip(0, highest, out=target)
