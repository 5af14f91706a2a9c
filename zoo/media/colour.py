"""Colour spaces, as files name them: by chromaticities, or by the codes of ITU-T H.273."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from ..errors import require
from .tonemap import srgb_to_linear

PQ, HLG = 16, 18
_D65 = (0.3127, 0.3290)
_SMPTE_C = (0.630, 0.340, 0.310, 0.595, 0.155, 0.070, *_D65)
# x and y of red, green, blue and white.
REC_709 = (0.640, 0.330, 0.300, 0.600, 0.150, 0.060, *_D65)
_PRIMARIES = {
    4: (0.670, 0.330, 0.210, 0.710, 0.140, 0.080, 0.310, 0.316),
    5: (0.640, 0.330, 0.290, 0.600, 0.150, 0.060, *_D65),
    6: _SMPTE_C,
    7: _SMPTE_C,
    8: (0.681, 0.319, 0.243, 0.692, 0.145, 0.049, 0.310, 0.316),
    9: (0.708, 0.292, 0.170, 0.797, 0.131, 0.046, *_D65),
    11: (0.680, 0.320, 0.265, 0.690, 0.150, 0.060, 0.314, 0.351),
    12: (0.680, 0.320, 0.265, 0.690, 0.150, 0.060, *_D65),
    22: (0.630, 0.340, 0.295, 0.605, 0.155, 0.077, *_D65),
}
_GAMMAS = {4: 2.2, 5: 2.8, 8: 1.0, 17: 2.6}  # viewers show the other SDR curves as sRGB
_BRADFORD = np.array(
    [[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]]
)


@dataclass(frozen=True)
class Cicp:
    """The codes that video, HEIF, AVIF and PNG label colour with. The default is sRGB."""

    primaries: int = 1
    transfer: int = 13

    @property
    def is_hdr(self) -> bool:
        return self.transfer in (PQ, HLG)

    @property
    def is_srgb(self) -> bool:
        return not (self.primaries in _PRIMARIES or self.transfer in _GAMMAS or self.is_hdr)

    @property
    def chromaticities(self) -> Sequence[float]:
        return _PRIMARIES.get(self.primaries, REC_709)

    def as_icc(self, grey: bool) -> bytes:
        return icc_profile(self.chromaticities, _GAMMAS.get(self.transfer), grey)


def icc_profile(chromaticities: Sequence[float], gamma: float | None, grey: bool) -> bytes:
    """Without `gamma`, the curve is sRGB's."""
    curve = srgb_to_linear(np.linspace(0, 1, 1024)) if gamma is None else None
    return require("imagecodecs").cms_profile(
        "gray" if grey else "rgb",
        whitepoint=[*chromaticities[6:], 1.0],
        primaries=None
        if grey
        else [v for i in (0, 2, 4) for v in (*chromaticities[i : i + 2], 1.0)],
        gamma=gamma,
        transferfunction=None if curve is None else np.rint(curve * 65535).astype(np.uint16),
    )


@cache
def srgb_profile() -> bytes:
    from PIL import ImageCms

    made = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    # A fixed date, so that the same picture gives the same file.
    return made[:24] + struct.pack(">6H", 2000, 1, 1, 0, 0, 0) + made[36:]


def to_xyz(chromaticities: Sequence[float]) -> np.ndarray:
    """The 3×3 matrix from linear RGB, with white at Y = 1."""
    x, y = np.reshape(chromaticities, (4, 2)).T
    points = np.array([x, y, 1 - x - y], np.float64)
    return points[:, :3] * np.linalg.solve(points[:, :3], points[:, 3] / y[3])


def to_rec709(chromaticities: Sequence[float]) -> np.ndarray:
    """The 3×3 matrix between the two kinds of linear RGB. White stays white, by Bradford's method."""
    source, target = (_BRADFORD @ to_xyz(each) for each in (chromaticities, REC_709))
    adapted = source * (target.sum(1) / source.sum(1))[:, None]
    return np.linalg.solve(target, adapted).astype(np.float32)
