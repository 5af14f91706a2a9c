"""A classical dehazer to compare the networks with."""

import cv2
import numpy as np


def dark_channel_prior(photo: np.ndarray) -> np.ndarray:
    """He, Sun and Tang 2009, with a guided filter in place of soft matting."""

    def dark_channel(picture: np.ndarray) -> np.ndarray:
        return cv2.erode(picture.min(axis=2), np.ones((15, 15), np.uint8))

    def mean(x: np.ndarray) -> np.ndarray:
        return cv2.blur(x, (81, 81))

    haziest = np.argsort(dark_channel(photo), axis=None)[-max(1, photo[..., 0].size // 1000) :]
    airlight = photo.reshape(-1, 3)[haziest].mean(axis=0).clip(0.01)
    rough, grey = 1 - 0.95 * dark_channel(photo / airlight), photo.mean(axis=2)
    slope = (mean(grey * rough) - mean(grey) * mean(rough)) / (
        mean(grey**2) - mean(grey) ** 2 + 1e-3
    )
    transmission = mean(slope) * grey + mean(mean(rough) - slope * mean(grey))
    return ((photo - airlight) / transmission.clip(0.1, 1)[..., None] + airlight).clip(0, 1)
