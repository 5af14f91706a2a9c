"""A video's maps: they move with the picture, so the network need not see every frame, and they don't flicker."""

from collections.abc import Callable

import cv2
import numpy as np

LEVEL = 1 / 255
FLOW_SIDE, CELLS = 64, 48
STILL = 1.0 * LEVEL  # no cell changed by more: only noise did
SAME, OTHER = (
    2 * LEVEL,
    5 * LEVEL,
)  # a cell is trusted below the first, and not at all above the second
UNEXPLAINED = 14 * LEVEL  # in any cell, this calls for the network
CUT_SHARE = 0.3  # of untrusted cells
OLDEST = 12  # frames between the network's runs, in a moving scene
INERTIA = 0.94  # of the difference from the network's latest maps, that a frame keeps
REACH = 13  # cells across which a thing changes the maps around it
SETTLED = 0.1 * LEVEL
_AFTER_THE_GAIN = np.eye(4, k=-1, dtype=np.float32)


def _cells(picture: np.ndarray) -> np.ndarray:
    return cv2.resize(picture, (CELLS, CELLS), interpolation=cv2.INTER_AREA)


def _change(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The most that a colour differs in each cell. Noise averages out, and a moved edge does not."""
    red, green, blue = cv2.split(cv2.absdiff(*(cv2.blur(x, (3, 3)) for x in (one, other))))
    return _cells(cv2.max(cv2.max(red, green), blue))


def _trust(change: np.ndarray) -> np.ndarray:
    return ((OTHER - change) * np.float32(1 / (OTHER - SAME))).clip(0, 1)


def _spread(values: np.ndarray, weight: np.ndarray, side: int) -> np.ndarray:
    """Cells' means over their neighbourhood, in which each counts by its weight."""
    weight = weight[..., None]
    above, below = (
        cv2.blur(cv2.blur(x, (side, side)), (side, side)) for x in (values * weight, weight)
    )
    return above / below[..., None]


def _mixed(fine: np.ndarray, coarse: np.ndarray, share: np.ndarray) -> np.ndarray:
    """`fine` by its `share`, and else `coarse`. Those two are in cells."""
    size = fine.shape[:2]
    share = cv2.resize(share, size)
    return cv2.blendLinear(fine, cv2.resize(coarse, size), share, 1 - share)


class Tracker:
    """Guides in; out come their `side×side×4` maps: the gain less 1, and then the offset.

    The network's last frame is the key. Optical flow carries its maps to the next frames. When it runs again,
    what its result would change in the places that were tracked is let in slowly.
    """

    lag: np.ndarray | None  # what is shown, less the network's maps
    slope: np.ndarray | None

    def __init__(self, network: Callable[[np.ndarray], np.ndarray]) -> None:
        self.network, self.age = network, 0
        self.key: np.ndarray | None = None
        self.finder = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)  # type: ignore[attr-defined]
        self.finder.setFinestScale(0)

    def __call__(self, guide: np.ndarray) -> np.ndarray:
        """While nothing changes, it returns the very same array."""
        if self.key is None:
            self.places = np.indices(guide.shape[:2], np.float32)[::-1].transpose(1, 2, 0).copy()
            return self._rekey(guide, self.network(guide), None)
        self.age += 1
        if self.lag is not None:
            self.lag *= np.float32(INERTIA)
            self.lag = self.lag if self.age % 16 or np.abs(self.lag).max() > SETTLED else None
            self.shown = self.maps if self.lag is None else self.maps + self.lag
        unmoved = _change(guide, self.key)
        if unmoved.max() < STILL:
            return self.shown

        flow = self._flow(guide)
        expected, maps = self._moved(self.key, flow), self._moved(self.shown, flow)
        change = _change(guide, expected)
        trust = _trust(change)
        if trust.mean() < 1 - CUT_SHARE:
            return self._rekey(guide, self.network(guide), None)
        # What the flow leaves unexplained gets the contrast that the network gave its surroundings.
        unexplained = cv2.cvtColor(guide - expected, cv2.COLOR_RGB2RGBA)
        unexplained = cv2.transform(unexplained, _AFTER_THE_GAIN)
        cv2.accumulateProduct(unexplained, cv2.merge([self._slope() - maps[..., 0]] * 4), maps)
        # Past that, the maps would keep the imprint of what was there before.
        rows, cols = self._edges(flow)
        if self.age < OLDEST and change[rows:-rows, cols:-cols].max(initial=0) < UNEXPLAINED:
            return maps
        fresh = self.network(guide)
        return self._rekey(guide, fresh, self._lag(guide, flow, maps - fresh, trust))

    def _slope(self) -> np.ndarray:
        """How the key's change follows its brightness, over wide windows."""
        assert self.key is not None
        if self.slope is None:
            key, maps = (cv2.resize(x, (CELLS, CELLS)) for x in (self.key, self.maps))
            x = key.mean(axis=2)
            y = x * maps[..., 0] + maps[..., 1:].mean(axis=2)
            sums = cv2.blur(cv2.merge([x, y, x * x, x * y]), (REACH, REACH))
            mean_x, mean_y, square, product = cv2.split(sums)
            slope = (product - mean_x * mean_y) / (square - mean_x**2 + np.float32(SAME**2))
            self.slope = cv2.resize(slope, self.key.shape[:2])
        return self.slope

    @staticmethod
    def _edges(flow: np.ndarray) -> tuple[int, int]:
        """The rows and columns of cells, at each side, that a pan may have brought in."""
        across, down, *_ = cv2.mean(flow)
        return int(abs(down) * CELLS / len(flow)) + 2, int(abs(across) * CELLS / len(flow)) + 2

    def _rekey(self, guide: np.ndarray, maps: np.ndarray, lag: np.ndarray | None) -> np.ndarray:
        self.key, self.maps, self.lag, self.age, self.slope = guide, maps, lag, 0, None
        self.shown = maps if lag is None else maps + lag
        # Fog has little contrast, and the flow is found in 8 bits.
        mean, deviation = cv2.meanStdDev(grey := self._grey(guide))
        self.stretch = 40 / max(float(deviation[0, 0]), 4 * LEVEL), float(mean[0, 0])
        self.key_bytes, self.last_flow = self._bytes(grey), None
        return self.shown

    @staticmethod
    def _grey(guide: np.ndarray) -> np.ndarray:
        grey = cv2.cvtColor(guide, cv2.COLOR_RGB2GRAY)
        return cv2.resize(grey, (FLOW_SIDE, FLOW_SIDE), interpolation=cv2.INTER_AREA)

    def _bytes(self, grey: np.ndarray) -> np.ndarray:
        gain, mean = self.stretch
        return cv2.addWeighted(grey, gain, grey, 0, 128 - gain * mean, dtype=cv2.CV_8U)

    def _flow(self, guide: np.ndarray) -> np.ndarray:
        """From each pixel to where it was in the key."""
        start = (
            np.zeros((FLOW_SIDE, FLOW_SIDE, 2), np.float32)
            if self.last_flow is None
            else self.last_flow
        )
        self.last_flow = self.finder.calc(self._bytes(self._grey(guide)), self.key_bytes, start)
        return cv2.resize(self.last_flow * np.float32(len(guide) / FLOW_SIDE), guide.shape[:2])

    def _moved(self, picture: np.ndarray, flow: np.ndarray) -> np.ndarray:
        places = self.places + flow
        return cv2.remap(picture, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    def _lag(
        self, guide: np.ndarray, flow: np.ndarray, difference: np.ndarray, trust: np.ndarray
    ) -> np.ndarray:
        """Near what moves against its background, only the scene's overall change may lag, or a halo would trail."""
        assert self.key is not None
        pan = np.median(flow[::8, ::8].reshape(-1, 2), axis=0)
        calm = _trust(
            _change(
                guide, self._moved(self.key, cv2.merge([np.full(flow.shape[:2], x) for x in pan]))
            )
        )
        # What comes in at the edges is new, but moves with the rest.
        rows, cols = self._edges(flow)
        calm[:rows] = calm[-rows:] = calm[:, :cols] = calm[:, -cols:] = 1
        calm = cv2.blur(cv2.erode(calm, np.ones((REACH, REACH), np.uint8)), (5, 5))
        cells = _cells(difference)
        # Where much of the scene moves, it is the camera that does, and its broad changes may lag.
        broad = _spread(cells, calm + np.float32(max(1e-3, 0.7 - calm.mean())), CELLS // 3 | 1)
        return _mixed(difference, broad, np.minimum(calm, trust))
