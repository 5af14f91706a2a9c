import cv2
import numpy as np
import pytest
from helpers import (
    SRGB_TO_CAMERA,
    clear,
    counts,
    decibels,
    expose,
    hazy_bytes,
    save,
    scene,
    write_dng,
)

from zoo.errors import InputError
from zoo.media.photos import read_photo
from zoo.media.pixels import from_unit
from zoo.media.radiance import read_radiance, write_radiance
from zoo.tasks.hdr.response import exposure_times
from zoo.tasks.hdr.sensor_file import read_sensor_file

TRUTH = scene((151, 203))


@pytest.mark.parametrize(
    ("cfa", "phase", "orientation"),
    [("RGGB", 0, 1), ("GBRG", 1, 6), ("BGGR", 2, 3), ("GRBG", 3, 8)],
)
def test_dng_gets_its_levels_colours_and_orientation(cfa, phase, orientation, tmp_path, cli):
    truth = TRUTH[:150, :202]
    frame = counts(expose(truth @ SRGB_TO_CAMERA.T, cfa, phase, 8), 256, 16383)
    cli("hdr", write_dng(tmp_path / "a.DNG", frame, cfa, orientation), "-o", tmp_path / "a.exr")
    expected = np.rot90(truth, {1: 0, 6: -1, 3: 2, 8: 1}[orientation])
    result = read_radiance(tmp_path / "a.exr")
    assert decibels(result, expected, hdr=True) > 22
    assert result.mean((0, 1)) == pytest.approx(expected.mean((0, 1)), rel=0.05)


def test_a_clipped_disc_stays_grey_when_white_is_lower_than_stated(tmp_path, cli):
    truth = np.full((96, 96, 3), 0.02, np.float32)
    cv2.circle(truth, (48, 48), 25, (9, 9, 9), -1)
    cli(
        "hdr",
        write_dng(tmp_path / "a.dng", counts(expose(truth @ SRGB_TO_CAMERA.T), 256, 15000)),
        "-o",
        tmp_path / "a.exr",
    )
    assert read_radiance(tmp_path / "a.exr")[40:56, 40:56] == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize(
    ("source", "target"), [("png", "exr"), ("tif", "hdr"), ("pgm", "tiff"), ("npy", "exr")]
)
def test_bare_mosaics(source, target, tmp_path, cli):
    frame, path = counts(expose(TRUTH, phase=3)), tmp_path / f"a.{source}"
    np.save(path, frame) if source == "npy" else cv2.imwrite(path, frame)
    assert "phase 3" in cli("hdr", path, "-o", tmp_path / f"b.{target}").err
    assert decibels(read_radiance(tmp_path / f"b.{target}"), TRUTH, hdr=True) > 25


def test_a_stated_ratio_that_is_a_stop_off(tmp_path, cli):
    path = save(tmp_path / "a.png", counts(expose(TRUTH, ratio=8)))
    (tmp_path / "sensor.toml").write_bytes(
        b'\xef\xbb\xbfwhite = 4095\r\nratio = 16\r\ncfa = "rggb"\r\n'
    )
    cli("hdr", path, "-o", tmp_path / "a.exr")
    assert decibels(read_radiance(tmp_path / "a.exr"), TRUTH, hdr=True) > 25
    assert "ratio 16," in cli("hdr", path, "-o", tmp_path / "a.jpg", "--ratio", 16).err
    assert read_photo(tmp_path / "a.jpg").colour.shape == TRUTH.shape


def test_a_sequence_shares_one_measurement(tmp_path, cli):
    for index, gain in enumerate((1, 0.8, 0.6)):
        save(tmp_path / "in" / f"{index}.png", counts(expose(TRUTH * gain)))
    save(tmp_path / "in" / "3.png", counts(expose(TRUTH * 0)))
    save(tmp_path / "in" / "4.png", counts(expose(TRUTH, ratio=4)))
    lines = [
        line
        for line in cli("hdr", tmp_path / "in", "-o", tmp_path / "out").err.splitlines()
        if "ratio" in line
    ]
    assert [line[:5] for line in lines] == ["0.png", "4.png"]


def test_refusals_name_their_cause(tmp_path, cli):
    x_trans = [
        1,
        1,
        0,
        1,
        1,
        2,
        1,
        1,
        2,
        1,
        1,
        0,
        2,
        0,
        1,
        0,
        2,
        1,
        1,
        1,
        2,
        1,
        1,
        0,
        1,
        1,
        0,
        1,
        1,
        2,
        0,
        2,
        1,
        2,
        0,
        1,
    ]
    cases = {
        "single exposure": write_dng(
            tmp_path / "a.dng", counts(expose(TRUTH, ratio=1), 256, 16383)
        ),
        "not from a Bayer": write_dng(
            tmp_path / "b.dng", counts(expose(TRUTH[:150, :198])), pattern=x_trans
        ),
        "colour picture": save(tmp_path / "c.png", hazy_bytes()),
        "--white": save(tmp_path / "d.png", counts(expose(TRUTH / 20))),
        "black level near 25": save(tmp_path / "e.png", counts(expose(TRUTH), 256)),
    }
    for cause, path in cases.items():
        assert cause in cli("hdr", path, "-o", tmp_path / "out.exr", code=1).errors[0]
    assert not (tmp_path / "out.exr").exists()


def test_real_single_exposures_are_refused(data, tmp_path, cli):
    errors = cli("hdr", data / "formats" / "raw", "-o", tmp_path, code=1).errors
    assert ["single exposure" in line for line in errors] == [True, True]


@pytest.mark.parametrize(
    "text", ["whtie = 1", "white = 'high'", "ratio = 0.5", "white = 4,095", "phase = 1.5"]
)
def test_bad_sensor_files(text, tmp_path):
    (tmp_path / "sensor.toml").write_text(text)
    with pytest.raises(InputError, match=r"sensor\.toml"):
        read_sensor_file(tmp_path)


@pytest.fixture
def bracket(tmp_path):
    def shoot(seconds):
        return from_unit((cv2.blur(TRUTH, (3, 3)) * seconds).clip(0, 1) ** (1 / 2.2), np.uint8)

    for seconds in (1, 4, 16, 64):
        save(tmp_path / "bracket" / f"{seconds}.png", shoot(seconds))
    (tmp_path / "bracket" / "exposures.csv").write_text(
        "file,seconds\n1.png,1/64\n4.png,0.0625\n16.png,0.25\n64.png,1\n"
    )
    return tmp_path / "bracket"


def test_a_nonlinear_frame_with_a_response_from_a_bracket(bracket, tmp_path, cli):
    frame = save(tmp_path / "a.png", from_unit(expose(TRUTH) ** (1 / 2.2), np.uint8))
    cli("hdr", frame, "-o", tmp_path / "a.exr", "--response", bracket)
    assert decibels(read_radiance(tmp_path / "a.exr"), TRUTH, hdr=True) > 23


def test_simulating_from_an_exposure_pair(bracket, tmp_path, cli):
    cli("simulate", bracket / "16.png", bracket / "1.png", "-o", tmp_path / "set")
    assert read_sensor_file(tmp_path / "set" / "capture")["ratio"] == 16
    truth = read_radiance(tmp_path / "set" / "truth" / "16.exr")
    assert decibels(truth, cv2.blur(TRUTH, (3, 3)), hdr=True) > 28
    cli("hdr", tmp_path / "set" / "capture", "-o", tmp_path / "out")
    assert decibels(read_radiance(tmp_path / "out" / "16.exr"), truth, hdr=True) > 28


def test_simulating_from_a_radiance_map(tmp_path, cli):
    write_radiance(tmp_path / "a.hdr", TRUTH * 50)
    out = tmp_path / "frames"
    cli("simulate", tmp_path / "a.hdr", "-o", out / "a.png", "--ratio", 8, "--bits", 10)
    assert (
        np.abs(cv2.imread(out / "a.png", -1) / 1023 - expose(TRUTH, ratio=8, noise=0)).mean() < 0.01
    )
    assert (
        "how other frames are read"
        in cli("simulate", tmp_path / "a.hdr", "-o", out / "b.png", code=1).errors[0]
    )
    assert "exists" in cli("simulate", tmp_path / "a.hdr", "-o", out / "a.png", code=1).errors[0]


def test_exposure_lists_as_people_save_them(bracket):
    clean, file = exposure_times(bracket), bracket / "exposures.csv"
    file.write_bytes(
        b'\xef\xbb\xbf\r\nSeconds, File,\r\n"1", 64.png,\r\n,,\r\n0.25,16.png\r\n1/16,4.png\r\n1.5625e-2,1.png'
    )
    assert exposure_times(bracket) == clean
    file.write_text("file;seconds\n1.png;0,015625\n4.png;0,0625\n16.png;1/4\n64.png;1\n")
    assert exposure_times(bracket) == clean
    file.write_text("file,seconds\n1.png,1,5\n")
    with pytest.raises(InputError, match="line 2"):
        exposure_times(bracket)


def test_real_radiance_maps(data):
    for path in (data / "formats" / "exr").iterdir():
        radiance = read_radiance(path)
        assert radiance.shape[2] == 3
        assert np.isfinite(radiance).all()
        assert radiance.min() >= 0 < radiance.max()


@pytest.mark.parametrize("suffix", ["exr", "hdr", "tif"])
def test_radiance_round_trip(suffix, tmp_path):
    radiance = np.rot90(clear((700, 500))) + np.float32(0.1)
    write_radiance(tmp_path / f"é.{suffix}", radiance)
    np.testing.assert_allclose(read_radiance(tmp_path / f"é.{suffix}"), radiance, atol=0.01)


def test_a_batch_gives_the_same_however_it_is_split(tmp_path, cli):
    for index, (gain, ratio) in enumerate([(0, 16), (1, 16), (0.9, 16.2), (0.001, 16)]):
        save(tmp_path / "in" / f"f{index}.png", counts(expose(TRUTH * gain, ratio=ratio)))
    cli("hdr", tmp_path / "in", "-o", tmp_path / "whole")
    for path in (tmp_path / "in").iterdir():
        cli("hdr", path, "-o", tmp_path / "split")
        name = f"{path.stem}.exr"
        assert (tmp_path / "split" / name).read_bytes() == (tmp_path / "whole" / name).read_bytes()


@pytest.mark.parametrize("names", [("1", "2"), ("a1", "a2", "b1")])
def test_a_dim_frame_does_not_take_another_cameras_white(names, tmp_path, cli):
    for name in names[:-1]:
        save(tmp_path / "in" / f"{name}.png", counts(expose(TRUTH)))
    save(tmp_path / "in" / f"{names[-1]}.png", counts(expose(TRUTH * 0.01)))
    (line,) = cli("hdr", tmp_path / "in", "-o", tmp_path / "out", code=1).errors
    assert "give --white" in line


def test_a_title_and_a_total_around_the_exposure_table(tmp_path):
    (tmp_path / "exposures.csv").write_text(
        "My bracket\n\nfile,seconds\na.jpg,1/4\nb.jpg,4\nTotal,4.25\n"
    )
    assert exposure_times(tmp_path) == {tmp_path / "a.jpg": 0.25, tmp_path / "b.jpg": 4}
