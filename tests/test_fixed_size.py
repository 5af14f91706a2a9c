import json
import random
from dataclasses import replace

import numpy as np
import pytest
from helpers import decibels, expose, haze_set, in_torch, scene

import zoo
from zoo.errors import InputError
from zoo.export import export
from zoo.registry import resolve
from zoo.registry.architectures import UNTILED
from zoo.restore.photos import PhotoRestorer
from zoo.runtimes import GraphInfo
from zoo.strategies import tiles


@pytest.fixture(scope="module")
def hdr(tmp_path_factory):
    path = tmp_path_factory.mktemp("fixed") / "m.param"
    export(zoo.create("svc_lite"), path, size=(150, 161))
    return zoo.load(path)


@pytest.mark.parametrize("size", [(1, 1), (64, 90), (150, 161), (151, 100), (333, 402)])
@pytest.mark.parametrize(("cfa", "phase"), [("RGGB", 0), ("GBRG", 3)])
def test_hdr_at_any_size(hdr, size, cfa, phase):
    truth = scene(size)
    frame = expose(truth, cfa, phase)
    found, whole = (call(frame, 16, cfa, phase) for call in (hdr, zoo.load("svc_lite")))
    assert found.shape == whole.shape
    # Only the edges that were filled out see something else than zeros.
    np.testing.assert_allclose(found[52:-52, 52:-52], whole[52:-52, 52:-52], atol=1e-4)
    assert size == (1, 1) or decibels(found, truth, True) > decibels(whole, truth, True) - 0.4


def test_its_own_size_is_exact(hdr):
    frame = expose(scene((150, 161)))
    np.testing.assert_allclose(hdr(frame), in_torch(zoo.create("svc_lite"), frame), atol=1e-4)


@pytest.mark.parametrize("reach", [10, 12, 16, 18, 40])
def test_any_reach_is_tiled_within_the_graph_or_refused(reach):
    for side in range(8, 130):
        try:
            rows, _ = tiles.plan((301, 8), UNTILED, reach, (side, 8))
        except InputError:
            assert side < 3 * (reach + tiles.GRID)
        else:
            assert max(span.read.stop - span.read.start for span in rows) <= side


class Echo:
    def __init__(self, size, io):
        self.info = replace(GraphInfo(resolve("dmshn").identity), size=size, io=io)

    def __call__(self, batch):
        assert (batch.shape[1:3] if self.info.io == "uint8" else batch.shape[2:]) == self.info.size
        return batch


@pytest.mark.parametrize("seed", range(24))
def test_dehazing_tiles_fit_the_graph_and_add_up(seed):
    draw = random.Random(seed).randint
    session = Echo((draw(192, 330), draw(192, 330)), ("float", "uint8")[seed % 2])
    photo = np.random.default_rng(seed).integers(0, 256, (draw(1, 800), draw(1, 800), 3), np.uint8)
    assert np.array_equal(PhotoRestorer(session)(photo), photo)


def test_a_one_size_dehazer_is_scored_at_that_size(tmp_path, cli):
    data, path = haze_set(tmp_path / "set"), tmp_path / "m.param"
    export(zoo.create("dehaze_lite"), path, size=(40, 50))
    done = cli("eval", path, data, "--json")
    assert "--size 40x50" in done.err
    fixed = json.loads(done.out)
    named = json.loads(cli("eval", "dehaze_lite", data, "--size", "40x50", "--json").out)
    assert fixed["resized_to"] == named["resized_to"] == [40, 50]
    assert fixed["mean"] == pytest.approx(named["mean"], abs=0.01)
