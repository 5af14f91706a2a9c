"""No command replaces someone else's file, or leaves litter for good."""

import signal
import subprocess
import sys
import time

import pytest
from helpers import HDR, counts, expose, haze_set, hazy_bytes, save, scene
from test_video_kinds import write

import zoo
from zoo.files import staging, sweep
from zoo.media.radiance import write_radiance


def everything(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("theirs", "arguments"),
    [
        ("model.bin", ["export", "svc_lite", "-o", "model.param"]),
        ("model.param.json", ["export", "svc_lite", "-o", "model.param"]),
        ("model.bin", ["export", "svc_lite", "-o", "model.xml"]),
        ("model.onnx", ["export", "svc_lite", "-o", "model"]),
        ("m.mlpackage/x", ["export", "svc_lite", "-o", "m.mlpackage", "--size", "8x8"]),
        ("app.js", ["export", "dehaze_lite", "--format", "web", "-o", "."]),
        ("hdr.jpg", ["demo", "-o", "."]),
        ("plot.png", ["bench", "svc_lite", "--plot", "plot.png"]),
        ("0.png.compare.png", ["eval", "input", "set", "--pictures", "."]),
        ("run.json", ["train", "dehaze_lite", "--data", "set", "-o", "."]),
        ("sensor.toml", ["simulate", "scene.exr", "-o", "frame.png"]),
    ],
)
def test_other_peoples_files(theirs, arguments, tmp_path, cli, monkeypatch):
    monkeypatch.chdir(tmp_path)
    haze_set(tmp_path / "set")
    write_radiance(tmp_path / "scene.exr", scene())
    (tmp_path / theirs).parent.mkdir(exist_ok=True)
    (tmp_path / theirs).write_text("black = 64\n")
    before = everything(tmp_path)
    assert theirs.partition("/")[0] in cli(*arguments, code=1).errors[0]
    assert everything(tmp_path) == before


def test_our_own_results_are_replaced(tmp_path, cli):
    for _ in range(2):
        cli("export", "svc_lite", "-o", tmp_path / "m.param")
        cli("eval", "input", haze_set(tmp_path / "set"), "--pictures", tmp_path)
    (tmp_path / "other.bin").write_text("theirs")
    cli("export", "svc_lite", "-o", tmp_path / "other.param", "--overwrite")
    assert zoo.load(tmp_path / "other.param").info.identity.task is HDR


def test_a_simulated_frame_does_not_redefine_its_neighbours(tmp_path, cli):
    write_radiance(tmp_path / "scene.exr", scene())
    save(tmp_path / "d" / "theirs.png", counts(expose(scene())))
    done = cli(
        "simulate", tmp_path / "scene.exr", "-o", tmp_path / "d" / "a.png", "--overwrite", code=1
    )
    assert "theirs.png" in done.errors[0]
    assert [path.name for path in (tmp_path / "d").iterdir()] == ["theirs.png"]

    save(tmp_path / "photo.png", hazy_bytes())
    cli("simulate", tmp_path / "scene.exr", "-o", tmp_path / "a.png")
    noted = (tmp_path / "sensor.toml").read_text() + "# my note\n"
    (tmp_path / "sensor.toml").write_text(noted)
    cli("simulate", tmp_path / "scene.exr", "-o", tmp_path / "b.png")
    assert (tmp_path / "sensor.toml").read_text() == noted


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_a_killed_video_leaves_nothing_after_the_next_run(how, tmp_path, cli):
    source, out = write(tmp_path / "a.mp4", times=range(3000)), tmp_path / "out"
    cli("dehaze", save(tmp_path / "a.png", hazy_bytes()), "-o", out)
    with subprocess.Popen([sys.executable, "-m", "zoo", "dehaze", source, "-o", out]) as process:
        while process.poll() is None and not list(out.glob(".partial*/*.mp4")):
            time.sleep(0.01)
        process.send_signal(how)
    assert len(list(out.iterdir())) == (2 if how == signal.SIGKILL else 1)
    cli("dehaze", tmp_path / "a.png", "-o", out)
    assert [path.name for path in out.iterdir()] == ["a.png"]


def test_a_sweep_spares_a_writer_at_work(tmp_path):
    (tmp_path / ".partial-notes").write_text("theirs")
    with staging(tmp_path) as folder:
        sweep(tmp_path)
        assert folder.is_dir()
    assert [path.name for path in tmp_path.iterdir()] == [".partial-notes"]
