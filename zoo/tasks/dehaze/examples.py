"""Hazy photos: in pairs, made from clear ones, or of real fog with an estimated truth."""

import numpy as np

from ...datasets import scenes
from ...datasets.examples import Example, Examples
from ...datasets.pairs import Pair
from .unfog import unfogged


class HazeExamples(Examples):
    input_folders = ("hazy", "haze", "input")
    layout = "hazy/ and clear/"

    def read_pair(self, pair: Pair) -> Example:
        if not pair.estimated:
            return super().read_pair(pair)
        photo = self.read_truth(pair.path)
        return Example(photo, unfogged(photo))

    def demo(self) -> tuple[Example, np.ndarray, str]:
        # The textbook haze: one airlight, as dim as the dusk, and less transmission toward the top.
        truth = self.scene(scenes.PHOTOS.index("rocket"), (400, 600))
        transmission = np.linspace(0.45, 0.65, len(truth), dtype=np.float32)[:, None, None]
        hazy = truth * transmission + 0.6 * (1 - transmission)
        return Example(hazy, truth), hazy, "synthetic haze, {:.1f} dB"
