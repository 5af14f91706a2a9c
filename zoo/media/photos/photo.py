"""A photo's pixels, and all that came with them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..colour import Cicp
from ..pixels import from_unit, strips, to_unit


@dataclass(frozen=True)
class Photo:
    colour: np.ndarray  # H×W×3, or H×W for grey; uint8, uint16, or float32 in 0–1
    alpha: np.ndarray | None = None  # not premultiplied
    icc: bytes | None = None
    exif: bytes = b""  # from its TIFF header on
    xmp: bytes = b""
    cicp: Cicp = field(default_factory=Cicp)
    dpi: tuple[float, float] | None = None
    photoshop: Mapping[int, bytes] = field(default_factory=dict)  # its resources, IPTC among them
    text: Mapping[str, str] = field(default_factory=dict)  # PNG's, and JPEG's as "Comment"
    heif: Mapping[str, Any] = field(default_factory=dict)  # properties that only HEIF has
    bands: np.ndarray | None = None  # a TIFF's further channels, such as infrared, as stored
    stored: np.dtype | None = None  # a TIFF's sample type, where `colour` can't have it
    bits: int = 0  # the source's, if fewer than those of `colour`
    full_chroma: bool = False  # a lossy source had colour at every pixel
    quality: int = 95  # for lossy formats
    losses: tuple[str, ...] = ()  # what could not be kept so far

    @property
    def rgb(self) -> np.ndarray:
        return self.colour if self.colour.ndim == 3 else np.dstack([self.colour] * 3)

    @property
    def pixels(self) -> np.ndarray:
        return self.colour if self.alpha is None else np.dstack([self.colour, self.alpha])

    @property
    def depth(self) -> int:
        return self.bits or 8 * self.colour.itemsize

    def losing(self, loss: str, **changes: Any) -> "Photo":
        return replace(self, losses=(*self.losses, loss), **changes)


def from_pixels(pixels: np.ndarray, premultiplied: bool = False, **rest: Any) -> Photo:
    """`pixels` has one to four channels; the second or the fourth is alpha."""
    pixels = np.atleast_3d(pixels)
    colour = pixels[..., :3] if pixels.shape[2] > 2 else pixels[..., :1]
    alpha = pixels[..., -1] if pixels.shape[2] in (2, 4) else None
    if premultiplied and alpha is not None:
        colour = colour.copy()
        for rows in strips(*alpha.shape):
            opacity = to_unit(alpha[rows, :, None]).clip(1e-9)
            colour[rows] = from_unit(to_unit(colour[rows]) / opacity, colour.dtype)
    return Photo(colour if colour.shape[2] == 3 else colour[..., 0], alpha, **rest)


def widened(pixels: np.ndarray, bits: int) -> np.ndarray:
    """Values of up to 16 bits, stretched to fill a uint8 or a uint16."""
    if bits in (8, 16):
        return pixels
    levels = from_unit(np.linspace(0, 1, 2**bits), np.uint8 if bits < 8 else np.uint16)
    result = np.empty(pixels.shape, levels.dtype)
    for rows in strips(*pixels.shape[:2]):
        result[rows] = levels.take(pixels[rows], mode="clip")
    return result


SEVERAL = "only the main picture of a file with several is restored"
ATTACHED = "a gain map, depth map, preview or video that came with the picture is not kept"
