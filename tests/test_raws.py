"""Raw files and dumps in; DNG, pictures and video out."""

import shutil
import subprocess

import av
import cv2
import numpy as np
import OpenEXR
import pytest
import rawpy
import tifffile
from helpers import (
    SRGB_TO_CAMERA,
    counts,
    decibels,
    expose,
    hazy,
    rationals,
    save,
    scene,
    write_dng,
)
from PIL import Image

from zoo.media.radiance import read_radiance
from zoo.media.raw import read_raw
from zoo.media.tonemap import srgb_to_linear
from zoo.tasks.hdr.frames import read_frame

TRUTH = scene((96, 128))
GREY = np.broadcast_to(np.geomspace(0.002, 0.2, 128, dtype=np.float32)[:, None], (96, 128, 3))
SHOT = {
    271: ("s", 0, "Maker"),
    272: ("s", 0, "Model 7"),
    33434: ("2I", 1, (1, 250)),
    33432: ("s", 0, "Mine"),
}


def camera_frame(truth, **keywords):
    return counts(expose(truth @ SRGB_TO_CAMERA.T, **keywords), 256, 16383)


@pytest.mark.parametrize(
    "tags", [{50728: None}, {50728: None, 50729: ("2I", 2, rationals([0.3127, 0.329]))}]
)
def test_grey_stays_grey_without_a_stated_neutral(tags, tmp_path, cli):
    cli(
        "hdr",
        write_dng(tmp_path / "a.dng", camera_frame(GREY), tags=tags),
        "-o",
        tmp_path / "a.exr",
    )
    mean = read_radiance(tmp_path / "a.exr").mean((0, 1))
    assert mean / mean[1] == pytest.approx(1, abs=0.03)


def test_a_warm_light_stated_as_a_chromaticity(tmp_path):
    tags = {50728: None, 50729: ("2I", 2, rationals([0.4476, 0.4074]))}
    balance = read_raw(write_dng(tmp_path / "a.dng", camera_frame(GREY), tags=tags)).camera.balance
    neutral = SRGB_TO_CAMERA @ [1.845, 0.826, 0.233]  # illuminant A in linear sRGB
    assert balance * neutral == pytest.approx((balance * neutral)[1], rel=0.01)


def test_a_black_for_each_row_and_a_default_crop(tmp_path, cli):
    frame = expose(TRUTH)
    blacks = np.resize([64, 64, 256, 256], 96)[:, None]
    tags = {
        50713: ("H", 2, (4, 2)), 50714: ("H", 8, [64] * 4 + [256] * 4),
        50719: ("I", 2, (9, 6)), 50720: ("I", 2, (100, 80)),
    }  # fmt: skip
    mosaic = np.rint(np.minimum(frame * 16319 + blacks, 16383)).astype(np.uint16)
    cli(
        "hdr",
        write_dng(tmp_path / "a.dng", mosaic, plain=True, tags=tags),
        "-o",
        tmp_path / "a.exr",
    )
    assert decibels(read_radiance(tmp_path / "a.exr"), TRUTH[6:86, 9:109], hdr=True) > 24


def packed(mosaic, packing):
    """Bit by bit, as V4L2's documentation draws them."""
    bits = int(packing[3:])
    if bits in (8, 16):
        return mosaic.astype(f"<u{bits // 8}").view(np.uint8)
    low = bits - 8
    groups = mosaic.reshape(len(mosaic), -1, 8 // low).astype(int)
    rest = sum(groups[..., i] % 2**low * 2 ** (low * i) for i in range(8 // low))
    return np.dstack([groups // 2**low, rest]).reshape(len(mosaic), -1).astype(np.uint8)


@pytest.mark.parametrize("padding", [0, 24])
@pytest.mark.parametrize("packing", ["raw8", "raw10", "raw12", "raw16"])
def test_dumps(packing, padding, tmp_path, cli):
    mosaic = counts(expose(TRUTH), 0, 2 ** int(packing[3:]) - 1)
    rows = np.pad(packed(mosaic, packing), [(0, 0), (0, padding)], constant_values=255)
    (tmp_path / "a.raw").write_bytes(rows.tobytes())
    assert (
        "sensor.toml" in cli("hdr", tmp_path / "a.raw", "-o", tmp_path / "a.exr", code=1).errors[0]
    )
    keys = f'width = 128\nheight = 96\npacking = "{packing}"\n'
    (tmp_path / "sensor.toml").write_text(keys)
    if padding:
        said = cli("hdr", tmp_path / "a.raw", "-o", tmp_path / "a.exr", code=1).errors[0]
        assert f"stride = {rows.shape[1]}" in said
        (tmp_path / "sensor.toml").write_text(f"{keys}stride = {rows.shape[1]}")
    np.testing.assert_array_equal(read_frame(tmp_path / "a.raw").mosaic, mosaic)
    cli("hdr", tmp_path / "a.raw", "-o", tmp_path / "a.exr")
    assert decibels(read_radiance(tmp_path / "a.exr"), TRUTH, hdr=True) > 22


def test_a_real_mipi_dump(data, tmp_path):
    shutil.copy(data / "sensors/single/chart_1920x540_mipi_raw10.raw", tmp_path / "a.raw")
    (tmp_path / "sensor.toml").write_text('width = 1920\nheight = 540\npacking = "MIPI RAW10"')
    plane = read_frame(tmp_path / "a.raw").mosaic[::2, ::2].astype(float)
    assert 55 < np.quantile(plane, 0.001) < 80
    assert np.median(np.abs(np.diff(plane))) < 8


@pytest.fixture
def raw(tmp_path):
    return write_dng(tmp_path / "in.dng", camera_frame(TRUTH * 0.8), orientation=6, tags=SHOT)


def test_a_dng_develops_to_the_same_picture_in_libraw(raw, tmp_path, cli):
    for name in ("a.dng", "a.exr"):
        cli("hdr", raw, "-o", tmp_path / name)
    with rawpy.imread(str(tmp_path / "a.dng")) as file:
        assert file.camera_whitebalance[:3] == pytest.approx([2, 1, 1 / 0.7], rel=1e-3)
        developed = file.postprocess(use_camera_wb=True, no_auto_bright=True, gamma=(1, 1), output_bps=16, adjust_maximum_thr=0)  # fmt: skip
    assert (
        decibels((developed / 65535).astype(np.float32), read_radiance(tmp_path / "a.exr"), True)
        > 45
    )
    stored = tifffile.imread(tmp_path / "a.dng")
    assert (stored.dtype, stored.shape) == (np.uint16, (128, 96, 3))
    assert stored[..., 0].mean() < 0.7 * developed[..., 0].mean()  # not balanced


@pytest.mark.heavy
@pytest.mark.parametrize("is_bare", [False, True])
def test_a_dng_opens_in_rawtherapee(is_bare, tmp_path, cli):
    if not shutil.which("rawtherapee-cli"):
        pytest.skip("RawTherapee is not installed")
    patches = np.full((240, 320, 3), 0.05, np.float32) * np.linspace(0.5, 2, 240)[:, None, None]
    patches[:, :60] *= [2, 0.5, 0.5]
    frame = camera_frame(patches)
    source = save(tmp_path / "in.png", frame) if is_bare else write_dng(tmp_path / "in.dng", frame)
    flags = ["--black", 256, "--white", 16383, "--white-balance", "2,1,1.43"] if is_bare else []
    cli("hdr", source, "-o", tmp_path / "a.dng", *flags)
    command = ["rawtherapee-cli", "-o", tmp_path / "b.png", "-n", "-b8", "-c", tmp_path / "a.dng"]
    subprocess.run(
        command, check=True, capture_output=True, env={"HOME": str(tmp_path), "PATH": "/usr/bin"}
    )
    picture = np.asarray(Image.open(tmp_path / "b.png"), float)
    red, grey = picture[100:140, 10:40].mean((0, 1)), picture[100:140, 150:250].mean((0, 1))
    assert np.ptp(grey) < 4 and 40 < grey[1] < 200
    assert red[0] > 1.3 * red[1:].max()


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "dng"])
def test_outputs_keep_the_cameras_exif(suffix, raw, tmp_path, cli):
    path = tmp_path / f"a.{suffix}"
    cli("hdr", raw, "-o", path)
    if suffix in ("tif", "dng"):
        with tifffile.TiffFile(path) as file:
            tags = {tag.code: tag.value for tag in file.pages[0].tags}
        assert tags.keys() & {319, 50721}  # primaries, or a colour matrix
    else:
        with Image.open(path) as image:
            tags = image.getexif()
            assert image.info["icc_profile"] and image.size == (96, 128)
    assert (tags[272], tags[33432], tags.get(274, 1)) == ("Model 7", "Mine", 1)


def test_radiance_maps_state_their_camera_and_primaries(raw, tmp_path, cli):
    for name in ("a.exr", "a.hdr"):
        cli("hdr", raw, "-o", tmp_path / name)
    header = dict(OpenEXR.File(str(tmp_path / "a.exr")).header())
    assert (header["cameraModel"], header["expTime"]) == ("Model 7", pytest.approx(0.004))
    assert header["chromaticities"][:2] == pytest.approx((0.64, 0.33))
    assert (
        b"Model 7" in (text := (tmp_path / "a.hdr").read_bytes()[:400])
        and b"PRIMARIES=0.64" in text
    )
    assert cv2.imread(tmp_path / "a.hdr", -1).shape == (128, 96, 3)


def test_a_picture_loses_its_green_cast_and_follows_the_controls(tmp_path, cli):
    source = save(tmp_path / "a.png", counts(expose(GREY * [0.5, 1, 0.65])))

    def shown(*flags):
        cli("hdr", source, "-o", tmp_path / "a.jpg", "--overwrite", "--white", 4095, *flags)
        return np.asarray(Image.open(tmp_path / "a.jpg"), float)

    usual = shown()
    assert np.ptp(usual.mean((0, 1))) < 3
    assert usual[:, :4].mean() < 25 and usual[:, -4:].mean() > 225  # 6.6 stops fill the range
    assert np.ptp(shown("--white-balance", "none").mean((0, 1))) > 20
    assert np.abs(shown("--white-balance", "2,1,1.54") - usual).mean() < 2
    assert shown("--exposure", 1).mean() > usual.mean() + 20
    shown("--compare")
    assert Image.open(tmp_path / "a.jpg.compare.jpg").size == (256, 96)
    assert "no camera white" in cli("hdr", source, "-o", tmp_path / "b.jpg", "--white", 4095, "--white-balance", "camera", code=1).err  # fmt: skip


@pytest.mark.parametrize("out", ["clip.mp4", "clip.mov", "frames"])
def test_a_fade_survives(out, tmp_path, cli):
    gains = np.r_[0, np.geomspace(0.03, 1, 11)]
    for index, gain in enumerate(gains):
        save(tmp_path / "in" / f"f{index}.png", counts(expose(TRUTH[:95] * gain)))
    cli("hdr", tmp_path / "in", "-o", tmp_path / out, "--format", "png", "--fps", "23.976")
    if out == "frames":
        frames = [np.asarray(Image.open(tmp_path / out / f"f{i}.png")) for i in range(12)]
    else:
        with av.open(str(tmp_path / out)) as video:
            assert float(video.streams.video[0].average_rate) == pytest.approx(24000 / 1001)
            frames = [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]
        assert "exists" in cli("hdr", tmp_path / "in", "-o", tmp_path / out, code=1).err
    means = [frame.mean() for frame in frames]
    assert len(means) == 12 and (np.diff(means) > 1).all() and means[0] < 3 and means[-1] > 90


def test_dehaze_takes_raws(tmp_path, cli):
    photo = cv2.blur(hazy((96, 128)), (5, 5))
    frame = camera_frame(srgb_to_linear(photo), ratio=1, noise=0)
    write_dng(tmp_path / "a.dng", frame, orientation=6, tags=SHOT)
    cli("dehaze", tmp_path, "-o", tmp_path / "same", "--strength", 0)
    cli("dehaze", tmp_path / "a.dng", "-o", tmp_path / "clear.tif")
    with Image.open(tmp_path / "same" / "a.jpg") as image:
        assert image.getexif()[272] == "Model 7"
        assert decibels(np.float32(image) / 255, np.rot90(photo, -1)) > 30
    assert (tifffile.imread(tmp_path / "clear.tif") / 65535).std() > 1.3 * photo.std()
