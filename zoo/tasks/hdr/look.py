"""From a camera's radiance to a picture: white balance, colour and exposure."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from ...errors import InputError
from ...media.pixels import strips
from ...media.raw import Camera
from ...media.tonemap import MAX_GAIN, MIDDLE_GREY, log_average
from ...overlap import in_parallel
from .frames import Frame
from .sensor import Layout, Sensor

THUMB_SIDE = 256
MOST_GAIN = 3.0
GREEN_CAST = 1.15  # of green over red and blue; less is the scene's own colour
_GREENNESS = np.array([-0.5, 1, -0.5])
BALANCES = ("camera", "auto", "daylight", "none")


@dataclass(frozen=True)
class Light:
    """What a frame's own pixels say about the scene."""

    thumb: np.ndarray  # radiance, in the camera's colours
    level: float

    def _bright_logs(self) -> np.ndarray:
        pixels = cv2.blur(self.thumb, (3, 3)).reshape(-1, 3) + 1e-6
        peak = pixels.max(axis=1)
        usable = pixels[(peak <= 0.9) & (peak >= np.quantile(peak, 0.3))]
        return np.log(usable if len(usable) else pixels)

    @property
    def gains(self) -> np.ndarray:
        """Grey world, on the less green half of the brighter pixels, since lawns are common."""
        logs = self._bright_logs()
        white = np.exp(logs[logs @ _GREENNESS <= np.median(logs @ _GREENNESS)].mean(axis=0))
        if white.max() > MOST_GAIN * white.min():  # no light is that coloured, so the scene is
            white = np.exp([0, max(0, np.quantile(logs @ _GREENNESS, 0.003)), 0])
        return (white.max() / white).astype(np.float32)

    @property
    def is_green(self) -> bool:
        """Before white balance nearly every pixel is, even a red or a blue one."""
        return bool(np.quantile(self._bright_logs() @ _GREENNESS, 0.02) > math.log(GREEN_CAST))


def light_of(frame: Frame, sensor: Sensor) -> Light:
    """From one 4×2 cell in each few, with no network."""
    mosaic, rggb = Layout(sensor.cfa, sensor.phase).inner(frame.mosaic), sensor.as_rggb
    height, width = len(mosaic) // 4, mosaic.shape[1] // 2
    if not height or not width:
        return Light(np.full((1, 1, 3), MIDDLE_GREY, np.float32), MIDDLE_GREY)
    cells = mosaic[: 4 * height, : 2 * width].reshape(height, 4, width, 2)
    cells = cells[:: height // THUMB_SIDE + 1, :, :: width // THUMB_SIDE + 1]
    short, long = (
        np.dstack(
            [rggb.unit(cells[:, top + r, :, c], top + r, c) for r, c in ((0, 0), (0, 1), (1, 1))]
        )
        for top in (0, 2)
    )
    thumb = np.where(long < 0.9, long / np.float32(sensor.unit_ratio), short)
    return Light(thumb, float(thumb.mean()))


def parse_balance(text: str) -> str | np.ndarray:
    """One of `BALANCES`, or gains."""
    if text.lower() in BALANCES:
        return text.lower()
    try:
        gains = np.array(text.replace(",", " ").split(), np.float32)
    except ValueError:
        gains = np.empty(0, np.float32)
    if len(gains) != 3 or not ((gains > 0.05) & (gains < 20)).all():
        raise InputError(
            f"--white-balance is {', '.join(BALANCES)}, or gains for red, green and blue such as 2,1,1.5; not {text}"
        )
    return gains / gains.min()


@dataclass(frozen=True)
class Look:
    camera: Camera  # with the chosen balance
    gain: float  # that a display picture gets

    def develop(self, radiance: np.ndarray) -> np.ndarray:
        """Balanced and in Rec. 709, in place."""
        return _developed(radiance, self.camera)


def _developed(radiance: np.ndarray, camera: Camera) -> np.ndarray:
    def develop(rows: slice) -> None:
        strip = radiance[rows]
        if camera.balance is not None:
            # Past the first channel to clip the colour is unknown; left alone, it turns pink.
            np.minimum(cv2.transform(strip, np.diag(camera.balance)), 1, out=strip)
        if camera.matrix is not None:
            np.maximum(cv2.transform(strip, camera.matrix), 0, out=strip)

    in_parallel(develop, strips(len(radiance), radiance.shape[1], 30_000))
    return radiance


def choose_look(
    camera: Camera, light: Light, balance: str | np.ndarray | None, stops: float, is_shown: bool
) -> Look:
    """Without a `balance` from the user or the camera, only what `is_shown` loses a green cast."""
    if isinstance(balance, np.ndarray):
        gains: np.ndarray | None = balance
    elif balance is None:
        is_needed = camera.balance is None and is_shown and light.is_green
        gains = light.gains if is_needed else camera.balance
    else:
        choices = {"camera": camera.balance, "daylight": camera.daylight, "auto": light.gains}
        gains = choices.get(balance)
        if gains is None and balance != "none":
            raise InputError(f"it states no {balance} white balance; use auto, or give the gains")
    camera = replace(camera, balance=gains)
    level = log_average(_developed(light.thumb.copy(), camera))
    return Look(camera, min(max(MIDDLE_GREY / level, 1), MAX_GAIN) * 2**stops)


def long_rows_alone(frame: Frame, sensor: Sensor) -> np.ndarray:
    """The radiance that one ordinary exposure would have given, at about half the size."""
    layout = Layout(sensor.cfa, sensor.phase)
    mosaic, rggb = layout.outer(frame.mosaic), sensor.as_rggb
    places = ((2, 0), (2, 1), (3, 1))
    size = max(1, mosaic.shape[1] // 2), max(1, len(mosaic) // 2)
    planes = [rggb.unit(mosaic[row::4, col::2], row, col) for row, col in places]
    if not all(plane.size for plane in planes):
        return np.zeros((1, 1, 3), np.float32)
    picture = cv2.merge([cv2.resize(plane, size) for plane in planes])
    return np.ascontiguousarray(layout.turn(picture))
