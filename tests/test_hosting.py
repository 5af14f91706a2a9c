"""The library inside someone else's program: threads, global state, missing packages."""

import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from helpers import ROOT, expose, hazy_bytes, python, save, scene, without

import zoo
from zoo.errors import UnavailableError
from zoo.export import export
from zoo.media.photos import pillow
from zoo.registry import resolve
from zoo.restore.cache import cache_path
from zoo.restore.fastest import candidates
from zoo.runtimes import openvino


@pytest.mark.parametrize(
    "way",
    [
        "onnx",
        "openvino",
        "ncnn",
        "torch",
        "m.pt2",
        pytest.param("m.tflite", marks=pytest.mark.heavy),
    ],
)
def test_threads_share_a_model(way, tmp_path):
    if "." in way:
        export(zoo.create("svc_lite"), tmp_path / way, size=(96, 128))
    restore = zoo.load(tmp_path / way) if "." in way else zoo.load("svc_lite", way)
    frames = [expose(scene(index=index)) for index in range(4)]
    expected = list(map(restore, frames))
    with ThreadPoolExecutor(6) as pool:
        assert np.array_equal(list(pool.map(restore, frames * 15)), expected * 15)


def test_cold_loads_at_once_leave_the_host_as_it_was(tmp_path):
    code = """
import logging, sys, warnings
from concurrent.futures import ThreadPoolExecutor
import cv2, numpy, onnxruntime, torch, PIL.Image
torch.backends.cudnn.conv.fp32_precision = "ieee"
def state():
    cudnn = torch.backends.cudnn
    return (
        sys.stdout, sys.stderr, logging.root.manager.disable, list(logging.root.handlers), list(warnings.filters),
        PIL.Image.MAX_IMAGE_PIXELS, cv2.utils.logging.getLogLevel(), cudnn.enabled, cudnn.benchmark,
        cudnn.conv.fp32_precision, cudnn.rnn.fp32_precision, torch.get_rng_state().tolist(),
    )
before = state()
import zoo, zoo.media.photos
with ThreadPoolExecutor(2) as pool:
    loaded = [*pool.map(zoo.load, ["svc_lite"] * 2, ["onnx"] * 2), zoo.load("svc_lite", "torch")]
print([restore(numpy.zeros((4, 4))).shape for restore in loaded], state() == before)
"""
    done = python("-c", code, ZOO_CACHE=tmp_path)
    assert (done.stdout, done.stderr) == (f"{[(4, 4, 3)] * 3} True\n", "")


def test_a_damaged_cache_is_rebuilt_without_torch_meeting_ncnn(tmp_path, monkeypatch):
    monkeypatch.setenv("ZOO_CACHE", str(tmp_path))
    frame = expose(scene())
    expected = zoo.load("svc_lite", "ncnn")(frame)
    with cache_path(resolve("svc_lite"), "ncnn", "fp32").with_suffix(".bin").open("r+b") as file:
        file.seek(600_000)
        file.write(bytes(4096))
    python("-c", "import sys, zoo; zoo.load('svc_lite', 'ncnn'); assert 'torch' not in sys.modules")
    assert np.array_equal(zoo.load("svc_lite", "ncnn")(frame), expected)


def test_macos_keeps_ncnn_from_torch(monkeypatch):
    zoo.load("svc_lite", "ncnn")
    monkeypatch.setattr(sys, "platform", "darwin")
    assert ("ncnn", "fp32") not in candidates(resolve("rb"), "auto", "fp32")
    with pytest.raises(UnavailableError, match="share a process with torch"):
        zoo.load("svc_lite", "ncnn")


def test_bfloat16_without_the_instructions_runs_in_torch(monkeypatch):
    monkeypatch.setattr(openvino, "has_bfloat16", lambda: False)
    frame = expose(scene((16, 16)))
    assert zoo.load("svc_lite", precision="bf16")(frame) == pytest.approx(
        zoo.load("svc_lite")(frame), abs=0.1
    )


def test_a_network_from_torch_hub_is_lowered():
    net = torch.hub.load(str(ROOT), "svc5", source="local")
    assert type(net.first) is not zoo.SVC
    assert type(zoo.lower(net).first).__name__ == "LoweredSVC"


@pytest.mark.parametrize(
    ("package", "arguments"),
    [
        ("torch", ["bench", "dmshn"]),
        ("torch", ["demo"]),
        ("rawpy", ["hdr", "a.dng", "-o", "out"]),
        ("OpenEXR", ["simulate", "a.exr", "-o", "out"]),
        ("av", ["dehaze", "a.mp4", "-o", "out"]),
        ("imagecodecs", ["dehaze", "a.tif", "-o", "out"]),
    ],
)
def test_a_missing_package_is_one_line(package, arguments, tmp_path):
    zoo.load("dehaze_lite"), zoo.load("svc_lite")
    for name in ("a.dng", "a.exr", "a.mp4", "a.tif"):
        save(tmp_path / name, hazy_bytes(), format="TIFF")
    code = without(package) + "from zoo.cli import main; main()"
    (line,) = python("-c", code, *arguments, cwd=tmp_path, check=False).stderr.splitlines()
    assert f"{package} is not installed" in line
    assert "pip install" in line


def test_our_own_bug_does_not_blame_the_file(tmp_path, cli, monkeypatch):
    monkeypatch.setattr(pillow, "_KNOWN_SEGMENTS", None)
    (line,) = cli(
        "dehaze", save(tmp_path / "a.jpg", hazy_bytes()), "-o", tmp_path / "out", code=1
    ).errors
    assert "please report it" in line
    assert "damaged" not in line


def test_pillows_own_size_limit_is_not_ours(tmp_path, monkeypatch, cli):
    photo = hazy_bytes()
    monkeypatch.setattr("PIL.Image.MAX_IMAGE_PIXELS", 100)
    for name in ("a.jpg", "a.png", "a.tif", "a.avif"):
        assert "Wrote 1" in cli("dehaze", save(tmp_path / name, photo)).err
