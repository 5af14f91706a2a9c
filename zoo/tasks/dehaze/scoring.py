"""Scoring dehazers: on pairs, on real fog without truths, on clear photos, and under nuisances."""

from pathlib import Path
from statistics import fmean, median
from typing import Any, ClassVar

import numpy as np

from ...datasets.examples import Example
from ...datasets.pairs import Pair, find_inputs, has_truths
from ...errors import InputError
from ...evaluate.scoring import Column, Method, Published, Scores, Scoring
from ...media.pixels import shrunk
from ...tables import score_cell, table
from . import HazeConditions, no_reference, robustness
from .baselines import dark_channel_prior

MAIN = {
    "Dense-Haze test": Column("haze/dense-haze/test"),
    "SOTS outdoor test": Column("haze/sots-outdoor/test"),
    "Clear photos": Column("haze/sots-outdoor/test", {"clear": True}),
    "NH-HAZE val": Column("haze/nh-haze/val"),
}
REAL = {
    "Real fog": Column("fog/test"),
    "Everyday photos": Column("clear-photos/test", {"clear": True}),
    "Nuisances": Column("haze/sots-outdoor/test", {"nuisances": True}),
}
SIZES = {
    f"{name} ×{scale:g}": Column(column.folder, {"scale": scale})
    for name, column in MAIN.items()
    for scale in (0.25, 2)
    if not column.conditions
}


class HazeScoring(Scoring):
    baselines: ClassVar[dict[str, Method]] = Scoring.baselines | {
        "dark_channel": dark_channel_prior
    }
    main = MAIN

    def cases(self, data: Path, conditions: HazeConditions) -> list[Pair]:
        if has_truths(data, self.examples):
            return super().cases(data, conditions)
        photos = find_inputs(data, self.examples)
        if conditions.clear:
            return [Pair(None, path) for path in photos]
        if photos and (conditions.lpips or conditions.nuisances):
            raise InputError(f"{data} has no truths, which LPIPS and the nuisances need")
        return [Pair(path, path, estimated=True) for path in photos]

    def example(self, pair: Pair, conditions: HazeConditions) -> Example:
        if pair.estimated:
            photo = self.result(pair.path, pair)
            return self.resized(Example(photo, photo), conditions)
        example = super().example(pair, conditions)
        return Example(example.truth, example.truth) if conditions.clear else example

    def result(self, path: Path, pair: Pair) -> np.ndarray:
        photo = super().result(path, pair)
        return shrunk(photo, no_reference.SIDE).clip(0, 1) if pair.estimated else photo

    def is_simulated(self, pair: Pair, conditions: HazeConditions) -> bool:
        return pair.input is None and not conditions.clear

    def scores(
        self,
        pair: Pair,
        example: Example,
        result: np.ndarray,
        method: Method | None,
        conditions: HazeConditions,
    ) -> Scores:
        if pair.estimated:
            return robustness.fog_scores(method, example.input, result)
        scores = super().scores(pair, example, result, method, conditions)
        if method and (conditions.clear or pair.input is None):
            known = result if conditions.clear else None
            scores["harmed"] = robustness.harmed(method, example.truth, known)
        if method and conditions.nuisances:
            scores |= robustness.nuisance_losses(method, example.input, result, example.truth)
        return scores

    def average(self, metric: str, values: list[float]) -> float:
        # A few very faint scenes would rule a mean gain.
        return median(values) if metric == "contrast_gain" else fmean(values)

    def notes(self, record: dict[str, Any]) -> list[str]:
        if record["has_truths"]:
            return super().notes(record)
        return [
            "Measured as real fog, with the median of the gains. For clear photos, give --clear."
        ]

    def columns(self, model: str, is_reduced: bool) -> dict[str, Column]:
        if model == self.task.default_model:
            return MAIN | REAL if is_reduced else MAIN | SIZES | REAL
        return MAIN | REAL if model == "dark_channel" else MAIN

    def manual(self, scores: Published) -> dict[str, str]:
        main, sizes, real = (
            {
                f"`{name}`": row
                for name, row in sorted(scores.items())
                if row.keys() >= wanted.keys()
            }
            for wanted in (MAIN, SIZES, REAL)
        )
        lines = [
            ("Contrast gain", "Real fog", "contrast_gain", ".2f"),
            ("Left hazy", "Real fog", "left_hazy", ".0%"),
            ("Sky darkened", "Real fog", "sky_darkened", ".0%"),
            ("Smudged", "Real fog", "smudged", ".0%"),
            ("Harmed", "Everyday photos", "harmed", ".0%"),
            *(
                (f"dB lost: {name}", "Nuisances", f"lost_{name}", "z.2f")
                for name in (*robustness.BARS, *robustness.LIGHTS)
            ),
        ]
        return {
            "dehazing scores": table(
                ["PSNR / SSIM", *MAIN],
                (
                    [name, *(score_cell(row[c], self.shown) for c in MAIN)]
                    for name, row in main.items()
                ),
            ),
            "dehazing at other sizes": table(
                ["PSNR / SSIM", *sizes],
                ([c, *(score_cell(row[c], self.shown) for row in sizes.values())] for c in SIZES),
            ),
            "real photos": table(
                ["Measure", *real],
                (
                    [label, *(format(row[column][metric], style) for row in real.values())]
                    for label, column, metric, style in lines
                ),
            ),
        }
