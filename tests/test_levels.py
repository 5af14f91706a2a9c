"""Levels that a file or a flag states wrongly, as the pixels correct them."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import counts, decibels, expose, save, scene, write_dng

import zoo
from zoo.media.radiance import read_radiance
from zoo.media.tonemap import linear_to_srgb

BLACK, WHITE = 2048, 16383
RAMP = np.broadcast_to(np.geomspace(1e-3, 3, 512, dtype=np.float32)[:, None], (96, 512, 3))
TRUTH = scene((240, 320))


def recorded(
    truth, blacks=(0, 0), clips=None, jitter=0, cfa="RGGB", phase=0, ratio=16, white=WHITE
):
    """`blacks` are the row sets' true levels over the stated one, and `clips` maps a place to its clip."""
    rows, cols = np.indices(truth.shape[:2])
    colour = np.array(["RGB".index(letter) for letter in cfa])[rows % 2 * 2 + cols % 2]
    is_long, draw = (rows + phase) % 4 >= 2, np.random.default_rng(1)
    signal = truth[rows, cols, colour] * np.where(is_long, ratio, 1)
    signal = signal + np.sqrt(1e-4 * signal + 9e-8) * draw.normal(size=signal.shape)
    values = signal * (white - BLACK) + BLACK + np.where(is_long, blacks[1], blacks[0])
    top = clips(is_long, colour) if clips else white
    top = top + jitter * draw.normal(size=signal.shape)
    return np.rint(np.minimum(values, top)).astype(np.uint16)


CLIPS = {
    "green": {"clips": lambda long, colour: np.where(colour == 1, 15783, WHITE)},
    "long rows": {"clips": lambda long, colour: np.where(long, 13000, WHITE)},
    "noisy": {"white": 13000, "jitter": 6},
    "each its own": {"clips": lambda long, colour: WHITE - 400 * colour - 1500 * long, "jitter": 3},
}


@pytest.fixture
def restored(tmp_path, cli):
    def run(frame, by="file", cfa="RGGB"):
        if by == "file":
            source, flags = write_dng(tmp_path / "a.dng", frame, cfa, black=BLACK, plain=True), []
        else:
            source = save(tmp_path / "a.png", frame)
            flags = ["--black", BLACK, "--white", WHITE, "--cfa", cfa]
        cli("hdr", source, "-o", tmp_path / "a.exr", "--overwrite", *flags)
        return read_radiance(tmp_path / "a.exr")

    return run


@pytest.mark.parametrize("by", ["file", "flags"])
@pytest.mark.parametrize("fault", CLIPS)
def test_a_wrong_white(fault, by, restored):
    layout = {"cfa": "GBRG", "phase": 3} if by == "flags" else {"cfa": "RGGB"}
    blown = restored(recorded(RAMP, **CLIPS[fault], **layout), by, layout["cfa"])[8:-8, 480:500]
    assert blown == pytest.approx(1, abs=0.04)
    bright = TRUTH * 1.5
    right, wrong = (
        decibels(
            restored(recorded(bright, **each, **layout), by, layout["cfa"]), bright.clip(0, 1), True
        )
        for each in ({}, CLIPS[fault])
    )
    assert wrong > right - 1


@pytest.mark.parametrize("error", [-32, -8, 8, 32])
@pytest.mark.parametrize("rows", [(1, 1), (0, 1)])
@pytest.mark.parametrize("index", [1, 2])
def test_a_wrong_black(error, rows, index, restored):
    dark = scene((240, 320), index) / 30
    frame = recorded(dark, np.multiply(rows, error))
    assert zoo.measure_exposure(frame, BLACK, WHITE).ratio == pytest.approx(16, rel=0.03)
    right, wrong = (decibels(restored(x), dark, True) for x in (recorded(dark), frame))
    assert wrong > right - 1


@pytest.mark.parametrize("seed", range(12))
def test_true_levels_are_left_alone(seed):
    draw = np.random.default_rng(seed)
    ratio, phase = 2 ** draw.uniform(1.2, 5.3), seed % 4
    truth = scene((200, 260), seed) * 2 ** draw.uniform(-3, 1)
    frame = counts(expose(truth, "GRBG", phase, ratio), 64)
    found = zoo.measure_exposure(frame, 64, 4095, "GRBG").sensor
    assert found.ratio == pytest.approx(ratio, rel=0.02)
    assert (found.black, found.offset) == pytest.approx((64, 0), abs=1.5)
    plain = replace(found, ratio=16, black=64, offset=0)
    assert plain == type(found)(4095, 64, "GRBG", phase)


def test_a_bright_flat_wall_is_no_clip():
    truth = TRUTH / 40
    truth[:100] = 0.05
    found = zoo.measure_exposure(counts(expose(truth, noise=0)), 0, 4095).sensor
    assert (found.white, found.long_white, found.full) == (4095, None, None)


@pytest.mark.parametrize("value", [WHITE, BLACK])
def test_stuck_pixels_are_gone(value, restored):
    frame = recorded(RAMP)
    clean = restored(frame)
    for index, column in enumerate(range(40, 180, 13) if value == WHITE else range(150, 420, 21)):
        frame[20 + index * 3, column] = value
    assert np.abs(np.log((restored(frame) + 2e-3) / (clean + 2e-3))).max() < 0.3


def test_a_ratio_that_the_pixels_contradict(tmp_path, cli):
    source = save(tmp_path / "a.png", counts(expose(TRUTH, ratio=8)))
    for ratio, is_warned in ((16, True), (8, False)):
        said = cli(
            "hdr", source, "-o", tmp_path / f"{ratio}.exr", "--ratio", ratio, "--phase", 0
        ).err
        assert ("warning: the pixels show a ratio of" in said) == is_warned


def test_other_kinds_of_frame_are_named(tmp_path, cli):
    quad = expose(TRUTH[::2, ::2] * [0.5, 1, 0.6], ratio=1).repeat(2, 0).repeat(2, 1)
    cases = [
        ("quad-Bayer", counts(quad), ["--white", 4095]),
        ("not linear", counts(linear_to_srgb(expose(TRUTH)), 0, 65535), []),
        ("not linear", counts(expose(TRUTH) ** (1 / 2.2), 0, 65535), ["--ratio", 16]),
        ("not linear", counts(expose(RAMP) ** (1 / 2.2), 0, 65535), []),
    ]
    for cause, frame, flags in cases:
        source = save(tmp_path / "a.png", frame)
        assert cause in cli("hdr", source, "-o", tmp_path / "a.exr", *flags, code=1).errors[0]
    source = save(tmp_path / "a.png", cases[2][1])
    cli("hdr", source, "-o", tmp_path / "a.exr", "--response", 2.2)
    assert decibels(read_radiance(tmp_path / "a.exr"), TRUTH, True) > 25


@pytest.mark.parametrize(("name", "ratio"), [("boreal-still", 15.4), ("nikon-shaken", 16.6)])
def test_real_sensors(name, ratio, data, tmp_path, cli):
    said = cli("hdr", data / "sensors" / name, "-o", tmp_path).err
    assert float(said.split("ratio ")[1].split(",")[0]) == pytest.approx(ratio, rel=0.03)
