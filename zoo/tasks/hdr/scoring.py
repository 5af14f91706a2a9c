"""Scoring HDR models in PU21, on stored captures or on new ones simulated from the truths."""

from functools import cache
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch

from ...datasets.examples import Example, seed_of
from ...datasets.pairs import Pair
from ...errors import require
from ...evaluate.scoring import Column, Method, Published, Scores, Scoring
from ...media.tonemap import LUMINANCE
from ...metrics.fidelity import DISPLAY_PEAK, PU_PEAK, psnr, pu_encode
from ...metrics.perceptual import ssim
from ...tables import score_cell, table
from . import DEFAULT_RATIO, SENSOR_KINDS, HdrConditions, ablation
from .baselines import merge_and_demosaic
from .calibration import calibrate
from .capture import DEFAULT_BITS
from .examples import HdrExamples
from .frames import read_frame
from .sensor import Layout

# A daylight camera's red, green and blue, before white balance.
RAW_GAINS = np.array([0.5, 1.0, 0.65], np.float32)
MAIN = {"HDR test": Column("hdr/test")}
SENSORS = {
    **{kind: Column("hdr/test", {"sensor": kind}) for kind in SENSOR_KINDS},
    "Ratio 4": Column("hdr/test", {"ratio": 4}),
    "Ratio 8": Column("hdr/test", {"ratio": 8}),
    "10 bits": Column("hdr/test", {"bits": 10}),
    "14 bits": Column("hdr/test", {"bits": 14}),
    "Raw colours": Column("hdr/test", {"raw_colours": True}),
}


def pu_scores(result: np.ndarray, truth: np.ndarray) -> Scores:
    scores: Scores = {}
    for suffix, weights in (("", np.eye(3)), ("_y", LUMINANCE[:, None].astype(np.float64))):
        ours, theirs = (
            pu_encode(torch.from_numpy(x.clip(0, 1) @ weights)) for x in (result, truth)
        )
        scores |= {
            f"pu_psnr{suffix}": psnr(ours, theirs, PU_PEAK),
            f"pu_ssim{suffix}": ssim(ours.numpy(), theirs.numpy(), PU_PEAK),
            f"pu_mae{suffix}": (ours - theirs).abs().mean().item(),
            f"pu_mse{suffix}": (ours - theirs).square().mean().item(),
        }
    return scores


@cache
def _cvvdp_model() -> Any:
    return require("pycvvdp", "eval").cvvdp(
        display_name="standard_hdr_linear", device=torch.device("cpu"), quiet=True
    )


def cvvdp(result: np.ndarray, truth: np.ndarray) -> float:
    shown = (x.clip(0, 1) * np.float32(DISPLAY_PEAK) for x in (result, truth))
    return float(_cvvdp_model().predict(*shown, dim_order="HWC")[0])


def _is_recaptured(conditions: HdrConditions) -> bool:
    return bool(conditions.ratio or conditions.bits or conditions.raw_colours or conditions.sensor)


class HdrScoring(Scoring):
    examples: HdrExamples
    baselines: ClassVar[dict[str, Method]] = {"merge_menon": merge_and_demosaic}
    main = MAIN
    shown = ("pu_psnr", "pu_ssim")
    optional_metric = "cvvdp"

    def example(self, pair: Pair, conditions: HdrConditions) -> Example:
        example = self.examples.read(pair)
        if not _is_recaptured(conditions):
            return example
        truth = example.truth.clip(0, 1) * (RAW_GAINS if conditions.raw_colours else 1)
        ratio, bits = conditions.ratio or DEFAULT_RATIO, conditions.bits or DEFAULT_BITS
        if conditions.sensor:
            return self.examples.captured(
                truth, seed_of(pair.truth), conditions.sensor, ratio, bits
            )
        return Example(
            self.examples.degrade(truth, seed_of(pair.truth), ratio, bits), truth, (ratio,)
        )

    def result(self, path: Path, pair: Pair) -> np.ndarray:
        sensor = calibrate(read_frame(pair.path), trust=True)
        return Layout(sensor.cfa, sensor.phase).inner(super().result(path, pair))

    def is_simulated(self, pair: Pair, conditions: HdrConditions) -> bool:
        return pair.input is None or _is_recaptured(conditions)

    def scores(
        self,
        pair: Pair,
        example: Example,
        result: np.ndarray,
        method: Method | None,
        conditions: HdrConditions,
    ) -> Scores:
        scores = pu_scores(result, example.truth)
        if conditions.cvvdp:
            scores["cvvdp"] = cvvdp(result, example.truth)
        return scores

    def columns(self, model: str, is_reduced: bool) -> dict[str, Column]:
        is_varied = model in ("svc_lite", "svc_nano", *self.baselines) and not is_reduced
        return MAIN | SENSORS if is_varied else MAIN

    def manual(self, scores: Published) -> dict[str, str]:
        main, varied = (
            {
                f"`{name}`": row
                for name, row in sorted(scores.items())
                if row.keys() >= wanted.keys()
            }
            for wanted in (MAIN, SENSORS)
        )
        metrics = list(scores["merge_menon"]["HDR test"])
        return {
            "HDR scores": table(
                ["Model", *metrics],
                (
                    [name, *(f"{row['HDR test'][m]:.{3 if 'ssim' in m else 2}f}" for m in metrics)]
                    for name, row in main.items()
                ),
            ),
            "HDR on other sensors": table(
                ["PSNR / SSIM", *varied],
                (
                    [c, *(score_cell(row[c], self.shown) for row in varied.values())]
                    for c in SENSORS
                ),
            ),
            "HDR ablation": ablation.published_table(),
        }
