"""The C programs, against `zoo.load`. `ONNXRUNTIME_ROOT` has ONNX Runtime's `include` and `lib`."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT, counts, decibels, expose, hazy_bytes, scene
from test_raws import packed
from test_stream import psnr, to_yuv

import zoo
from zoo.registry import resolve

pytestmark = pytest.mark.heavy


def run(name, model, frames, tmp_path, *arguments):
    root = Path(os.environ.get("ONNXRUNTIME_ROOT", ROOT / ".venv/onnxruntime"))
    header = next(root.glob("include/**/onnxruntime_c_api.h"), None) or pytest.skip("no headers")
    flags = [
        "-O2",
        "-Wall",
        "-Werror",
        f"-I{header.parent}",
        f"-L{root}/lib",
        f"-Wl,-rpath,{root}/lib",
    ]
    source = ROOT / "examples" / f"{name}.c"
    subprocess.run(
        ["cc", source, *flags, "-lonnxruntime", "-lm", "-o", tmp_path / name], check=True
    )
    command = [tmp_path / name, resolve(model).graphs["int8"], *map(str, arguments)]
    data = b"".join(frame.tobytes() for frame in frames)
    return subprocess.run(command, input=data, capture_output=True, check=True).stdout


def test_the_dehazer(tmp_path):
    frames = [to_yuv(hazy_bytes((360, 482), index), "nv12") for index in (1, 3)]
    results = np.frombuffer(run("dehaze_nv12", "dehaze_lite", frames, tmp_path, 482, 360), np.uint8)
    for frame, result in zip(frames, results.reshape(2, 540, 482), strict=True):
        assert psnr(result, zoo.load("dehaze_lite", "onnx", "int8").stream("nv12")(frame)) > 42
        assert psnr(result, frame) < 25


@pytest.mark.parametrize("model", ["svc_nano", "svc_lite"])
def test_hdr(model, tmp_path):
    mosaic = counts(expose(scene((96, 132)), ratio=8), 64, 1023)
    rows = np.pad(packed(mosaic, "raw10"), [(0, 0), (0, 11)])
    data = run("hdr_raw10", model, [rows] * 2, tmp_path, 132, 96, 64, 1023, 8, rows.shape[1])
    expected = zoo.load(model, "onnx", "int8")(mosaic, 8, black=64, white=1023)
    for result in np.frombuffer(data, np.float32).reshape(2, 96, 132, 3).copy():
        assert decibels(result, expected, hdr=True) > 50
