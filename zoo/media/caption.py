"""Labelling a picture that only illustrates."""

import cv2
import numpy as np

FONT, LARGEST = cv2.FONT_HERSHEY_SIMPLEX, 0.6


def caption(picture: np.ndarray, text: str) -> None:
    """Write on the top left of 8-bit RGB, in place, as small as it takes to fit."""
    (width, _), _ = cv2.getTextSize(text, FONT, LARGEST, 1)
    fit = max(0.3, min(1, (picture.shape[1] - 20) / width))
    strip = picture[: round(30 * fit), : round((width + 20) * fit)]
    dark = strip // 4
    origin = round(10 * fit), round(21 * fit)
    cv2.putText(dark, text, origin, FONT, LARGEST * fit, (255, 255, 255), 1, cv2.LINE_AA)
    strip[:] = dark
