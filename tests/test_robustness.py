"""The measures for real photos, the training data that answers them, and the weights that came of it."""

import json

import cv2
import numpy as np
import onnx
import pytest
import torch
from helpers import DEHAZE, clear, decibels, haze_set, hazy, save

import zoo
from zoo.datasets.splits import find_sets
from zoo.media.pixels import from_unit
from zoo.registry import resolve
from zoo.restore.cache import cached_graph
from zoo.tasks.dehaze import robustness
from zoo.tasks.dehaze.batches import haze_batch
from zoo.tasks.dehaze.nets.lite import reciprocal
from zoo.tasks.dehaze.training import HazeData
from zoo.tasks.dehaze.unfog import unfogged
from zoo.train.pool import fill_pool

SKYLINE = np.vstack([np.full((60, 128, 3), 0.85, np.float32), hazy()])


@pytest.fixture(scope="module")
def dehaze():
    return zoo.load("dehaze_lite")


@pytest.fixture
def fog(tmp_path):
    for index in range(3):
        save(tmp_path / "data" / "fog" / f"{index}.png", from_unit(hazy(index=index), np.uint8))
    return tmp_path / "data" / "fog"


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        (lambda x: x, [1, 1, 0, 0]),
        (lambda x: x - 0.2, [1, 1, 1, 1]),
        (lambda x: x * 2 - 0.85, [2, 0, 0, 0]),
    ],
)
def test_the_measures_of_known_changes(method, expected):
    scores = robustness.fog_scores(method, SKYLINE, method(SKYLINE))
    assert list(scores.values()) == pytest.approx(expected, abs=1e-3)


def test_nuisances_cost_what_they_change():
    def stretch(photo):
        return (photo - photo.min()) / (photo.max() - photo.min())

    lost = robustness.nuisance_losses(stretch, hazy(), stretch(hazy()), clear())
    assert (
        min(lost["lost_letterbox"], lost["lost_pillarbox"], lost["lost_edge"], lost["lost_dim"]) > 5
    )
    assert list(
        robustness.nuisance_losses(np.copy, hazy(), hazy(), clear()).values()
    ) == pytest.approx([0] * 5, abs=1e-3)


def test_eval_without_truths(fog, tmp_path, cli):
    def mean(*arguments):
        return json.loads(cli("eval", *arguments, "--json").out)["mean"]

    assert mean("input", fog) == {
        "contrast_gain": 1,
        "left_hazy": 1,
        "sky_darkened": None,
        "smudged": None,
    }
    assert mean("dehaze_lite", fog)["left_hazy"] == 0
    assert [mean(name, fog, "--clear")["harmed"] for name in ("input", "dark_channel")] == [0, 1]
    assert mean("dehaze_lite", haze_set(tmp_path / "set"), "--nuisances")["lost_dim"] < 1
    assert "no truths" in cli("eval", "input", fog, "--nuisances", code=1).errors[0]


def test_an_estimated_truth_has_more_contrast_and_the_same_sky():
    scores = robustness.fog_scores(unfogged, SKYLINE, unfogged(SKYLINE))
    assert scores["contrast_gain"] > 1.3
    assert scores["sky_darkened"] == scores["smudged"] == 0


def test_what_is_not_haze_is_in_the_truth_too(fog):
    def batch(**settings):
        data = HazeData(batch=24, patch=[48, 48], cover=0.6, fog=["fog"], **settings)
        torch.manual_seed(0)
        (photo,), truth = haze_batch(
            fill_pool(
                find_sets(fog.parent, DEHAZE.examples, [], ["fog"]),
                DEHAZE.training.pooled,
                data,
                "",
            ),
            data,
        )
        return photo, truth

    photo, truth = batch(clear=1.0)  # real fog is never passed off as clear
    assert (photo - truth).mean((1, 2, 3)).min() > 0.01
    assert torch.allclose(*batch(blank=1.0), atol=0.003)
    photo, truth = batch(bars=1.0, overlays=1.0)
    assert (photo < 0.1).float().mean() > 0.1
    assert (photo - truth)[photo < 0.1].abs().max() < 0.003
    assert batch(dim=1.0)[1].mean() < 0.7 * batch()[1].mean()


def test_the_reciprocal_is_close():
    x = torch.linspace(0.125, 1, 500).view(1, 1, 1, -1).repeat(1, 3, 1, 1)
    assert (reciprocal(3, 0.125, 1.0)(x) * x - 1).abs().max() < 0.006


def test_the_core_has_only_what_accelerators_take():
    graph = onnx.load(cached_graph(resolve("dehaze_lite"), "onnx", "fp32")).graph
    assert {node.op_type for node in graph.node} <= {
        "Conv", "Relu", "Clip", "Add", "Sub", "Mul", "Concat", "Split", "Slice",
        "AveragePool", "MaxPool", "ReduceMean", "Resize", "Transpose",
    }  # fmt: skip
    kernels = [
        a.ints
        for n in graph.node
        if "Pool" in n.op_type
        for a in n.attribute
        if a.name == "kernel_shape"
    ]
    assert max(map(max, kernels)) <= 3


@pytest.mark.parametrize("size", [(64, 256), (480, 640), (1080, 1920)])
def test_blank_views_come_back_exactly(size, dehaze):
    across = cv2.resize(np.arange(256, dtype=np.uint8)[None], size[::-1])
    down = cv2.resize(np.arange(256, dtype=np.uint8)[:, None], size[::-1])
    for grey in (
        across,
        across[:, ::-1],
        down,
        down[::-1],
        down // 8 + 180,
        *(across * 0 + v for v in (0, 128, 200, 255)),
    ):
        picture = np.dstack([grey] * 3)
        assert np.array_equal(dehaze(picture), picture)


def test_bars_and_poor_light_cost_little(dehaze):
    photo, truth = hazy((300, 400)), clear((300, 400))
    assert decibels(dehaze(photo), truth) > decibels(photo, truth) + 5
    assert max(robustness.nuisance_losses(dehaze, photo, dehaze(photo), truth).values()) < 2
