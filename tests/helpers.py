import os
import re
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import tifffile
import torch
from PIL import Image

import zoo
from zoo.datasets import scenes
from zoo.media.pixels import from_unit
from zoo.media.radiance import write_radiance
from zoo.metrics import psnr, pu_psnr
from zoo.nets.base import to_batch, to_picture
from zoo.tasks import TASKS
from zoo.tasks.hdr.examples import radiance

ROOT = Path(__file__).parents[1]
DEHAZE, HDR = TASKS["dehaze"], TASKS["hdr"]


def clear(size=(96, 128), index=1):
    return scenes.photo(index, size)


def hazy(size=(96, 128), index=1):
    return clear(size, index) * np.float32(0.5) + np.float32(0.42)


def hazy_bytes(size=(96, 128), index=1):
    return from_unit(hazy(size, index), np.uint8)


def scene(size=(96, 128), index=1):
    return radiance(clear(size, index))


def expose(truth, cfa="RGGB", phase=0, ratio=16, noise=1.0):
    """A dual-exposure frame in 0–1, written without the product's own layout code."""
    rows, cols = np.indices(truth.shape[:2])
    colour = np.array(["RGB".index(letter) for letter in cfa])[rows % 2 * 2 + cols % 2]
    signal = truth[rows, cols, colour] * np.where((rows + phase) % 4 >= 2, ratio, 1)
    deviation = np.sqrt(1e-4 * signal + 9e-8) * noise
    return (
        (signal + deviation * np.random.default_rng(0).normal(size=signal.shape))
        .clip(0, 1)
        .astype(np.float32)
    )


def counts(frame, black=0, white=4095):
    return np.rint(frame * (white - black) + black).astype(np.uint16)


def decibels(result, truth, hdr=False):
    return (pu_psnr if hdr else psnr)(to_batch(result), to_batch(truth))


@torch.no_grad()
def in_torch(net, picture, *others):
    return to_picture(net(to_batch(np.atleast_3d(picture)), *others))


def save(path, pixels, **settings):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, **settings)
    return path


def haze_set(folder, count=4, size=(48, 64)):
    for index in range(count):
        save(folder / "hazy" / f"{index}.png", hazy_bytes(size, index))
        save(folder / "clear" / f"{index}.png", from_unit(clear(size, index), np.uint8))
    return folder


def hdr_set(folder, count=3):
    for index in range(count):
        write_radiance(folder / f"{index}.exr", scene((48, 64), index))
    return folder


def python(*arguments, check=True, cwd=None, executable=sys.executable, **env):
    command = [executable, *map(str, arguments)]
    environment = os.environ | {key: str(value) for key, value in env.items()}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert not check or done.returncode == 0, done.stderr[-3000:]
    return done


def without(*packages):
    """Source that makes the packages look uninstalled."""
    return f"import sys; sys.modules.update(dict.fromkeys({packages!r}))\n"


def snippets(page):
    """A page's Python examples, by the heading that each stands under."""
    found, heading = {}, ""
    for match in re.finditer(
        r"^#+ ([^\n]*)$|^```(\w*)\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S
    ):
        heading = match[1] or heading
        if match[2] == "python":
            found[heading] = found.get(heading, "") + match[3]
    return found


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *args):
        pass


@contextmanager
def serving(handler):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def sample(net, size):
    return expose(scene(size)) if net.identity.task is HDR else hazy(size)


def distance(path, net, size=(45, 70)):
    picture = sample(net, size)
    return decibels(zoo.load(path)(picture), in_torch(net, picture), net.identity.task is HDR)


XYZ_TO_SRGB = np.array(
    [[3.2406, -1.5372, -0.4986], [-0.9689, 1.8758, 0.0415], [0.0557, -0.2040, 1.0570]]
)
SRGB_TO_CAMERA = np.diag([0.5, 1, 0.7]) @ np.array(
    [[0.7, 0.25, 0.05], [0.1, 0.8, 0.1], [0.05, 0.25, 0.7]]
)


def rationals(values):
    return [part for value in np.ravel(values) for part in (round(value * 10000), 10000)]


def write_dng(
    path, mosaic, cfa="RGGB", orientation=1, pattern=None, black=256, plain=False, tags=None
):
    """A `plain` camera sees sRGB. `tags` adds or replaces tags, and None removes one."""
    pattern = pattern or ["RGB".index(letter) for letter in cfa]
    camera = np.eye(3) if plain else SRGB_TO_CAMERA
    known = {
        274: ("H", 1, orientation),
        33421: ("H", 2, [int(len(pattern) ** 0.5)] * 2),
        33422: ("B", len(pattern), pattern),
        50706: ("B", 4, (1, 4, 0, 0)),
        50708: ("s", 0, "Test sensor"),
        50714: ("H", 1, black),
        50717: ("H", 1, 16383),
        50721: ("2i", 9, rationals(camera @ XYZ_TO_SRGB)),
        50728: ("2I", 3, rationals(camera.sum(1))),
        50778: ("H", 1, 21),
    } | (tags or {})
    extra = [(tag, *entry) for tag, entry in known.items() if entry]
    tifffile.imwrite(path, mosaic, photometric="cfa", extratags=extra, metadata=None)
    return path
