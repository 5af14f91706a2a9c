import io
import os
import subprocess
import sys
import threading
from itertools import pairwise

import cv2
import numpy as np
import pytest
from helpers import clear, hazy, hazy_bytes

import zoo
from zoo.errors import InputError
from zoo.media.photos import read_rgb
from zoo.media.pixels import from_unit

SIZE = (240, 320)


@pytest.fixture(scope="module")
def dehaze():
    return zoo.load("dehaze_lite", "onnx")


def psnr(a, b):
    return 10 * np.log10(255**2 / max(np.square(a.astype(float) - b).mean(), 1e-9))


def to_yuv(rgb, layout, matrix=(0.299, 0.114), full=False):
    """From the standards' formulas, without the product's code."""
    r, g, b = np.moveaxis(rgb / 255, 2, 0)
    y = matrix[0] * r + (1 - sum(matrix)) * g + matrix[1] * b
    u, v = (
        cv2.resize((x - y) / (2 - 2 * k), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        for x, k in ((b, matrix[1]), (r, matrix[0]))
    )
    chroma = (np.dstack if layout == "nv12" else np.stack)([u, v]) * (255 if full else 224) + 128
    luma = y * 255 if full else y * 219 + 16
    return np.rint(np.vstack([luma, chroma.reshape(-1, y.shape[1])])).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize("layout", ["rgb", "bgr", "nv12", "i420"])
def test_a_still_scene_equals_the_photo(layout, dehaze):
    photo, stream = hazy_bytes(SIZE), dehaze.stream(layout=layout)
    back = {
        "nv12": cv2.COLOR_YUV2RGB_NV12,
        "i420": cv2.COLOR_YUV2RGB_I420,
        "bgr": cv2.COLOR_BGR2RGB,
    }
    frame = {"rgb": photo, "bgr": photo[..., ::-1]}.get(layout, to_yuv(photo, layout))
    given = frame.copy()

    def rgb(x):
        return cv2.cvtColor(np.ascontiguousarray(x), back[layout]) if layout in back else x

    results = [stream(frame) for _ in range(3)]
    assert all(x.shape == frame.shape and x.dtype == np.uint8 for x in results)
    assert min(psnr(rgb(x), dehaze(rgb(frame))) for x in results) > 40
    assert not np.shares_memory(results[0], results[1])
    np.testing.assert_array_equal(frame, given)


@pytest.mark.parametrize("name", ["dehaze_lite", "dehaze_lite.v1", "dmphn_1_2_4"])
def test_the_range_and_the_matrix(name):
    restore, photo = zoo.load(name, "torch"), hazy_bytes((96, 128))
    coded = {"layout": "i420", "matrix": (0.2126, 0.0722), "full": True}
    result = restore.stream("i420", range="full", matrix="BT.709")(to_yuv(photo, **coded))
    assert psnr(result, to_yuv(restore(photo), **coded)) > 38


def test_the_haze_level_and_the_strength(dehaze):
    stream, levels = dehaze.stream(), []
    for through in (1, 0.6, 0.25):
        stream(clear(SIZE) * np.float32(through) + np.float32(0.85 * (1 - through)))
        levels.append(stream.haze)
    assert levels[0] < 0.02 < 0.2 < levels[1] < levels[2] - 0.15 < 1
    photo = hazy(SIZE)
    np.testing.assert_allclose(dehaze.stream(strength=0)(photo), photo, atol=1e-6)
    half, more = (np.abs(dehaze(photo, s) - photo).mean() for s in (0.5, 1.5))
    assert 2.4 < more / half < 3.01
    assert np.abs(dehaze.stream(strength=1.5)(photo) - dehaze(photo, 1.5)).mean() < 0.004


def test_a_cut_takes_effect_on_its_first_frame(dehaze):
    stream = dehaze.stream()
    for shift in range(5):
        stream(np.roll(hazy_bytes(SIZE), shift * 2, 1))
    for frame in (hazy_bytes(SIZE, 2), from_unit(clear(SIZE, 0), np.uint8), hazy_bytes((90, 60))):
        assert psnr(stream(frame), dehaze(frame)) > 45


@pytest.mark.parametrize("step", [3, 12])
def test_no_halo_trails_a_moving_thing(step, dehaze):
    stream, worst = dehaze.stream(), 0
    for left in range(10, 250, step):
        frame = hazy_bytes(SIZE)
        frame[90:150, left : left + 50] = 40
        error = cv2.blur(stream(frame).astype(np.float32) - dehaze(frame), (9, 9))
        error = np.abs(error - np.median(error, (0, 1)))
        worst = max(worst, error[70:170, max(0, left - 70) : left - 6].mean())
    assert worst < 3


def pan_changes(dehaze, photo, frames=40):
    """How far the same content moves from frame to frame, in levels, over sixteenths of the picture."""
    photo = cv2.resize(photo, (640 + 4 * frames, 360), interpolation=cv2.INTER_AREA)
    stream = dehaze.stream()
    results = [stream(photo[:, 4 * i : 4 * i + 640]).astype(np.float32) for i in range(frames)]
    moves = (b[:, :-4] - a[:, 4:] for a, b in pairwise(results))
    return [np.abs(cv2.resize(x, (4, 4), interpolation=cv2.INTER_AREA)).mean() for x in moves]


def test_a_pan_over_real_fog_is_steady(data, dehaze):
    photos = sorted((data / "fog" / "test").iterdir())[::16]
    changes = np.concatenate([pan_changes(dehaze, read_rgb(path)) for path in photos])
    assert changes.mean() < 0.3 and np.quantile(changes, 0.99) < 0.8


@pytest.mark.parametrize(
    ("layout", "shape", "dtype"),
    [("nv12", (10, 8), "u1"), ("i420", (9, 7), "u1"), ("nv12", (6, 8, 3), "u1"), ("nv12", (6, 8), "f4"), ("rgb", (6, 8), "u1"), ("yuyv", (6, 8), "u1")],
)  # fmt: skip
def test_wrong_frames(layout, shape, dtype, dehaze):
    with pytest.raises(InputError):
        dehaze.stream(layout)(np.zeros(shape, dtype))


@pytest.mark.parametrize("shape", [(3, 2), (9, 6), (15, 1002)])
@pytest.mark.parametrize("layout", ["nv12", "i420"])
def test_any_even_size(layout, shape, dehaze):
    frame = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    np.testing.assert_array_equal(dehaze.stream(layout, strength=0)(frame), frame)


HEADER = b"YUV4MPEG2 W320 H240 F25:1 Ip A1:1 C420jpeg XYSCSS=420JPEG\n"


def test_a_pipe_gives_each_frame_before_it_takes_the_next(dehaze):
    frame = to_yuv(hazy_bytes(SIZE), "i420")
    command = [sys.executable, "-m", "zoo", "dehaze", "-", "-o", "-", "--runtime", "onnx"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(HEADER)
        for index in range(2):
            process.stdin.write(b"FRAME\n" + frame.tobytes())
            process.stdin.flush()
            assert index or process.stdout.readline() == HEADER
            assert process.stdout.readline() == b"FRAME\n"
            assert process.stdout.read(frame.size) == dehaze.stream("i420")(frame).tobytes()
    assert process.returncode == 0


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="no FIFOs")
def test_fifos(tmp_path, cli):
    source, target, got = tmp_path / "in", tmp_path / "out", io.BytesIO()
    video = (
        b"YUV4MPEG2 W5 H3 C420p10\n" + (b"FRAME\n" + np.arange(500, 527, dtype="<u2").tobytes()) * 3
    )
    os.mkfifo(source), os.mkfifo(target)
    jobs = (lambda: source.write_bytes(video), lambda: got.write(target.read_bytes()))
    threads = [threading.Thread(target=job, daemon=True) for job in jobs]
    for thread in threads:
        thread.start()
    cli("dehaze", source, "-o", target, "--strength", 0)
    threads[1].join(10)
    assert got.getvalue() == video and target.is_fifo()


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "empty"), (b"RIFF", "not YUV4MPEG2"), (HEADER + b"FRAME\nabc", "middle of a frame"), (b"YUV4MPEG2 W99999 H99999\n", "limits")],
)  # fmt: skip
def test_bad_streams(content, cause, tmp_path, cli):
    (tmp_path / "a.y4m").write_bytes(content)
    assert cause in cli("dehaze", tmp_path / "a.y4m", "-o", tmp_path / "b.y4m", code=1).errors[0]
    assert not (tmp_path / "b.y4m").exists()
