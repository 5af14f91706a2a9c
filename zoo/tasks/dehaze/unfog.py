"""A stand-in truth for a photo of real fog, which has none.

The dark channel prior (He, Sun and Tang 2009) is good at fog, but darkens skies, amplifies their noise,
and can't tell fog from a grey wall. This version spares what is featureless, and the network learns
from clear photos when not to use it.
"""

import cv2
import numpy as np

from ...media.pixels import resized, shrunk
from .no_reference import SIDE, edges

WORK_SIDE = 320
REMOVED = 0.9  # of the veil; the rest keeps a sense of depth
MAX_GAIN = 4.0


def _blur(x: np.ndarray, sigma: float) -> np.ndarray:
    if sigma <= 4:
        return cv2.GaussianBlur(x, (0, 0), sigma, borderType=cv2.BORDER_REFLECT)
    half = resized(x, [(side + 1) // 2 for side in x.shape[:2]])
    return resized(_blur(half, sigma / 2), x.shape[:2])


def _disc(radius: int) -> np.ndarray:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2)


def _ramp(x: np.ndarray, zero: float, one: float) -> np.ndarray:
    return ((x - zero) / (one - zero)).clip(0, 1)


def _guided(rough: np.ndarray, guide: np.ndarray, sigma: float) -> np.ndarray:
    """`rough`, smoothed except across the guide's strong edges (He, Sun and Tang 2010)."""
    guide_mean, rough_mean = _blur(guide, sigma), _blur(rough, sigma)
    variance = _blur(guide * guide, sigma) - guide_mean**2
    slope = (_blur(guide * rough, sigma) - guide_mean * rough_mean) / (variance + 0.004)
    return _blur(slope, sigma) * guide + _blur(rough_mean - slope * guide_mean, sigma)


def _airlight(photo: np.ndarray, featureless: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The fog's own colour at each pixel, and where the photo shows nothing else."""
    # The opening removes lamps and small white things.
    opened = cv2.morphologyEx(photo, cv2.MORPH_OPEN, _disc(3))
    brightness = opened.mean(axis=2)
    relative = brightness / (np.percentile(brightness, 98) + 1e-3)
    bright = np.exp(10 * (relative.clip(0, 1) - 1))
    height = np.linspace(1, 0, len(photo), dtype=np.float32)[:, None]
    opaque = featureless * _ramp(relative + 0.35 * height, 0.85, 1.05)
    total, weight = np.zeros_like(photo), np.zeros_like(brightness)
    # Opaque fog nearby says the most; far from any, the brightest parts have to do.
    for trust, sigma, share in ((opaque, 6, 10), (opaque, 20, 3), (bright, 48, 1)):
        total += share * _blur(opened * trust[..., None], sigma)
        weight += share * _blur(trust, sigma)
    return (total / weight[..., None]).clip(0.02), opaque


def unfogged(photo: np.ndarray) -> np.ndarray:
    """`H×W×3` float32 in 0–1 → the same."""
    small = shrunk(photo, WORK_SIDE)
    activity = resized(edges(shrunk(photo, SIDE)), small.shape[:2])
    activity /= max(0.3, float(np.percentile(small, 99)))
    featureless = _ramp(_blur(activity, 5), 0.6, 0.25)
    airlight, opaque = _airlight(small, featureless)

    relative = small / airlight
    # Opened, not only eroded, so that the fog beside a near object is not left as a halo.
    dark = cv2.morphologyEx(relative.min(axis=2).clip(0, 1), cv2.MORPH_OPEN, _disc(3))
    dark = _guided(dark, relative.mean(axis=2).clip(0, 1.1), 5).clip(0, 1)
    gain = 1 / (1 - REMOVED * dark)
    gain = 1 + (MAX_GAIN - 1) * np.tanh((gain - 1) / (MAX_GAIN - 1))
    gain = 1 + (gain - 1) * (1 - _blur(opaque, 4))

    airlight = resized(airlight, photo.shape[:2])
    gain = resized(gain, photo.shape[:2])[..., None]
    # What outshines the fog is a light, and would only be clipped.
    below, above = np.minimum(photo - airlight, 0), np.maximum(photo - airlight, 0)
    clear = (1 + below / airlight * gain).clip(0)
    # Colour gets less of the gain, since compression leaves it in blotches.
    grey = clear.mean(axis=2, keepdims=True)
    clear = grey + (clear - grey) * gain**-0.25
    # Taking a veil away takes light away, so the shadows are lifted back a little.
    lifted = clear + (1.6 - 1 / gain) * clear * (1 - clear) ** 2
    return (airlight * lifted + above * np.sqrt(gain)).clip(0, 1).astype(np.float32)
