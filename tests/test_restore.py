import random
from itertools import product

import numpy as np
import pytest
from helpers import decibels, expose, hazy, hazy_bytes, in_torch, scene

import zoo
from zoo.errors import InputError, OutputError
from zoo.media.pixels import from_unit, to_unit
from zoo.restore.photos import PhotoRestorer
from zoo.strategies import tiles
from zoo.tasks.hdr.measure import WrongKindError
from zoo.tasks.hdr.sensor import BAYER_ORDERS, Layout


@pytest.fixture(scope="module")
def dehaze():
    return zoo.load("dehaze_lite")


@pytest.fixture(scope="module")
def hdr():
    return zoo.load("svc_lite")


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float16, np.float32, np.float64])
@pytest.mark.parametrize("size", [(1, 1), (37, 53), (543, 337), (900, 2), (1, 1000)])
def test_dehazing_equals_the_module(dehaze, dtype, size):
    photo = from_unit(hazy(size), dtype)[::-1]
    before = photo.copy()
    result = dehaze(photo)
    assert (result.dtype, result.shape) == (dtype, photo.shape)
    assert np.array_equal(photo, before)
    expected = in_torch(zoo.create("dehaze_lite"), to_unit(photo))
    assert np.abs(to_unit(result) - expected).max() < (0.6 / 255 if dtype == np.uint8 else 1e-3)


def test_strength(dehaze):
    photo = hazy()
    assert np.array_equal(dehaze(photo, strength=0), photo)
    np.testing.assert_allclose(dehaze(photo, 0.5), (photo + dehaze(photo)) / 2, atol=1e-6)


def test_the_result_hardly_depends_on_size(dehaze):
    small, large = dehaze(hazy((256, 256))), dehaze(hazy((512, 512)))
    assert decibels(small, large.reshape(256, 2, 256, 2, 3).mean((1, 3))) > 30


@pytest.mark.parametrize(
    "photo",
    [
        np.zeros((4, 4)),
        np.zeros((3, 4, 4)),
        np.zeros((0, 4, 3)),
        np.full((4, 4, 3), 200.0),
        np.full((4, 4, 3), np.nan),
        np.zeros((4, 4, 3), int),
        "a.jpg",
    ],
)
def test_bad_photos(dehaze, photo):
    with pytest.raises(InputError):
        dehaze(photo)


@pytest.mark.parametrize(
    ("mosaic", "settings", "message"),
    [
        (np.zeros((4, 4, 3)), {}, "H×W"),
        (np.zeros((4, 4), np.uint16), {}, "white level"),
        (np.full((4, 4), 900.0), {}, "white level"),
        (np.full((4, 4), 60000, np.uint16), {"white": 4095}, "white level"),
        (np.full((4, 4), np.nan), {}, "NaN"),
        (np.zeros((4, 4)), {"ratio": 1 / 16}, "long over short"),
        (np.zeros((4, 4)), {"cfa": "RGBG"}, "cfa"),
        (np.zeros((4, 4)), {"phase": 4}, "phase"),
        (np.zeros((4, 4)), {"black": 2}, "black"),
    ],
)
def test_bad_mosaics(hdr, mosaic, settings, message):
    with pytest.raises(InputError, match=message):
        hdr(mosaic, **settings)


@pytest.mark.parametrize(("cfa", "phase"), list(product(BAYER_ORDERS, range(4))))
def test_every_layout(hdr, cfa, phase):
    for height in range(60, 64):
        truth = scene((height, 81))
        mosaic = np.rint(expose(truth, cfa, phase, 8) * 3800 + 200).astype(np.uint16)
        found = zoo.measure_exposure(mosaic, black=200, white=4000)
        assert (found.phase, found.ratio) == (phase, pytest.approx(8, rel=0.06))
        result = hdr(mosaic, 8, cfa, phase, black=200, white=4000)
        assert (
            decibels(result, truth, hdr=True)
            > decibels(hdr(expose(truth, ratio=8), 8), truth, hdr=True) - 1
        )
        layout = Layout(cfa, phase)
        assert np.array_equal(
            layout.inner(expose(truth, cfa, phase, noise=0)), expose(layout.inner(truth), noise=0)
        )
    assert hdr(mosaic[:1, :1], 8, cfa, phase, white=4000).shape == (1, 1, 3)


@pytest.mark.parametrize("ratio", [2, 5.5, 16, 32])
def test_measured_ratio(ratio):
    for index in range(4):
        assert zoo.measure_exposure(
            expose(scene((300, 400), index), ratio=ratio)
        ).ratio == pytest.approx(ratio, rel=0.02)


def test_frames_that_cannot_be_measured():
    with pytest.raises(WrongKindError):
        zoo.measure_exposure(expose(scene(), ratio=1))
    for level in (0, 1):
        with pytest.raises(InputError, match="too little"):
            zoo.measure_exposure(np.full((32, 32), float(level)))


@pytest.mark.parametrize("name", ["svc_lite", "svc_egb"])
def test_tiled_hdr_equals_whole(name):
    restore, frame = zoo.load(name, "onnx"), expose(scene((215, 199)), "GBRG", 2)
    whole = restore(frame, cfa="GBRG", phase=2)
    restore.limits = (0, 1000)
    assert all(len(spans) > 1 for spans in tiles.plan((215, 199), restore.limits, 40))
    assert np.abs(restore(frame, cfa="GBRG", phase=2) - whole).max() < 1e-4


@pytest.mark.parametrize("seed", range(30))
def test_tiles_cover_the_picture_once(seed):
    draw = random.Random(seed).randint
    size, pixels = (draw(1, 9000), draw(1, 9000)), draw(200_000, 2_000_000)
    rows, cols = tiles.plan(size, (pixels, pixels), 64)
    for spans, length in zip((rows, cols), size, strict=True):
        assert [0, *(span.own.stop for span in spans)] == [
            *(span.own.start for span in spans),
            length,
        ]
        assert all(span.read.start % 4 == 0 for span in spans)
    assert (
        max(
            (r.read.stop - r.read.start) * (c.read.stop - c.read.start)
            for r, c in product(rows, cols)
        )
        < 1.1 * pixels
    )


class Fake:
    """A paper dehazer's graph, replaced by a function."""

    def __init__(self, function):
        self.info, self.function = (
            zoo.runtimes.GraphInfo(zoo.registry.resolve("dmshn").identity),
            function,
        )

    def __call__(self, batch):
        return self.function(batch)


def test_blended_tiles_have_no_seams():
    ramp = np.broadcast_to(np.linspace(0.2, 0.6, 1000, dtype=np.float32)[:, None], (700, 1000, 3))
    # Each tile gets a different offset, which hard cuts would show as steps of 0.06.
    dehaze = PhotoRestorer(Fake(lambda batch: batch + batch.mean() / 2))
    dehaze.limits = (0, 200_000)
    added = dehaze(ramp) - ramp
    assert np.ptp(added) > 0.1
    assert max(np.abs(np.diff(added, axis=axis)).max() for axis in (0, 1)) < 1e-3
    dehaze.session = Fake(lambda batch: batch)
    np.testing.assert_allclose(dehaze(ramp), ramp, atol=1e-6)


def test_non_finite_output_is_never_a_picture():
    with pytest.raises(OutputError, match="not finite"):
        PhotoRestorer(Fake(lambda batch: batch * np.nan))(hazy_bytes())
