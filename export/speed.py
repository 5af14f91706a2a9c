"""Time streams, video files, pipes, exported files and `zoo hdr` into `speed.json`: python export/speed.py CLIP RADIANCE.

It needs `ffmpeg`. CLIP is a foggy video and RADIANCE a radiance map; both are scaled to each size.
"""

import json
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import cv2
import numpy as np

import zoo
from zoo.bench.suite import hardware

SIZES = {"720p": (720, 1280), "1080p": (1080, 1920), "4K": (2160, 3840)}
FRAMES = 48
ZOO, FFMPEG = f"{shlex.quote(sys.executable)} -m zoo", "ffmpeg -v error -y"
X264 = "-c:v libx264 -crf 18 -preset veryfast"


def timed(call, count=1, rounds=3):
    """Milliseconds for each of the `count` frames that a call makes, at its best."""
    seconds = []
    for _ in range(rounds):
        start = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - start)
    return round(min(seconds) * 1e3 / count, 2)


def shell(command):
    return lambda: subprocess.run(command, shell=True, check=True, capture_output=True)


def measure(clip, scene, height, width, folder):
    """Yields what was timed, what it is held against, and both times."""
    video, length = folder / "in.mp4", 240 * 1080 // height
    source = f"-stream_loop -1 -i {shlex.quote(clip)} -vf scale={width}:{height} -an"
    shell(f"{FFMPEG} {source} -frames:v {length} {X264} {video}")()
    raw = shell(f"{FFMPEG} -i {video} -frames:v {FRAMES} -pix_fmt nv12 -f rawvideo -")().stdout
    frames = np.frombuffer(raw, np.uint8).reshape(FRAMES, -1, width)
    rgb = cv2.cvtColor(frames[0], cv2.COLOR_YUV2RGB_NV12)

    def streamed(restore, frames):
        stream = restore.stream("nv12")
        return timed(lambda: all(stream(frame) is not None for frame in frames), len(frames))

    old = zoo.load("dehaze_lite.v1", "onnx")
    each = timed(lambda: old(rgb), rounds=15)
    against = "`dehaze_lite.v1` on RGB frames"
    dehaze, quick = zoo.load("dehaze_lite"), zoo.load("dehaze_lite", precision="auto")
    yield "NV12 stream", against, streamed(dehaze, frames), each
    yield 'NV12 stream, `precision="auto"`', against, streamed(quick, frames), each
    yield "NV12 stream of a still scene", against, streamed(dehaze, [frames[0]] * FRAMES), each

    plain = timed(shell(f"{FFMPEG} -i {video} {X264} {folder}/plain.mp4"), length, 2)
    ours = timed(shell(f"{ZOO} dehaze {video} -o {folder}/out.mp4 --overwrite"), length, 2)
    yield "`zoo dehaze`, H.264 file", "`ffmpeg` re-encoding", ours, plain
    piped = f"{FFMPEG} -i {video} -f yuv4mpegpipe - | {ZOO} dehaze - -o - | {FFMPEG} -i - {X264} {folder}/piped.mp4"
    yield (
        "`zoo dehaze` between two `ffmpeg`s",
        "`ffmpeg` re-encoding",
        timed(shell(piped), length, 1),
        plain,
    )
    exported = zoo.load(folder.parent / "bytes.onnx")
    yield "exported `--io uint8` dehazer", against, timed(lambda: exported(rgb), rounds=15), each

    mosaic = np.tile(scene, (height // len(scene) + 1, width // scene.shape[1] + 1))[
        :height, :width
    ].copy()

    def hdr(*model, **settings):
        restore = zoo.load(*model, **settings)
        return timed(lambda: restore(mosaic, white=4095), rounds=3)

    before, against = hdr("svc_lite.v1", "onnx"), "`svc_lite.v1` in ONNX Runtime"
    for model in ("svc_lite", "svc_nano"):
        yield f"`{model}`", against, hdr(model), before
        yield f'`{model}`, `precision="auto"`', against, hdr(model, precision="auto"), before
    for index in range(12):
        cv2.imwrite(folder / f"frame{index}.pgm", mosaic)
    command = f"{ZOO} hdr {folder}/*.pgm -m svc_nano -o {folder}/clip.mp4 --overwrite"
    yield "`zoo hdr -m svc_nano`, 12 frames to H.264", against, timed(shell(command), 12, 1), before


def main(clip, radiance):
    rows = {}
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        shell(f"{ZOO} export dehaze_lite --io uint8 -o {root}/bytes.onnx")()
        shell(f"{ZOO} simulate {shlex.quote(radiance)} -o {root}/frame.png")()
        scene = cv2.imread(root / "frame.png", cv2.IMREAD_UNCHANGED)
        scene = scene[: len(scene) // 4 * 4, : scene.shape[1] // 2 * 2]
        for label, size in SIZES.items():
            (root / label).mkdir()
            for what, against, *times in measure(clip, scene, *size, root / label):
                rows.setdefault(what, {"what": what, "against": against, "ms": []})["ms"].append(
                    times
                )
                print(label, what, *times, f"{times[1] / times[0]:.2f}×", flush=True)
    record = {
        "format": 1,
        "hardware": hardware("cpu"),
        "sizes": list(SIZES),
        "rows": list(rows.values()),
    }
    Path(__file__).with_suffix(".json").write_text(json.dumps(record, indent=1) + "\n")


main(*sys.argv[1:])
