import os
import shutil
import sys
from fractions import Fraction
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import pytest
from helpers import QuietHandler, hazy_bytes, python, save, serving

import zoo
from zoo.media.photos import read_photo
from zoo.media.video.slides import write_video

pytestmark = pytest.mark.heavy
PHONE, LAPTOP = {"width": 390, "height": 720}, {"width": 1280, "height": 560}
FLAGS = [
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--use-fake-device-for-media-stream",
    "--use-fake-ui-for-media-stream",
]
WEBGPU = ["--enable-unsafe-webgpu", "--enable-features=Vulkan", "--use-webgpu-adapter=swiftshader"]


class AllText(QuietHandler):
    """As Python's server can be on Windows, where it takes types from the registry."""

    def guess_type(self, path):
        return "text/plain" if path.endswith("js") else super().guess_type(path)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    mirror = Path(sys.prefix) / "mirror"  # filled by `make test-all`
    python("-m", "zoo", "export", "dehaze_lite", "--format", "web", "-o", folder, ZOO_MIRROR=mirror)
    return folder


@pytest.fixture
def visit(site, tmp_path):
    from playwright.sync_api import sync_playwright

    chromium = (
        shutil.which("chromium") or shutil.which("google-chrome") or pytest.skip("no Chromium")
    )
    with serving(partial(AllText, directory=site)) as url, sync_playwright() as playwright:
        requests = []

        def open_page(viewport=LAPTOP, query="", flags=(), before=lambda page: None):
            browser = playwright.chromium.launch(executable_path=chromium, args=[*FLAGS, *flags])
            page = browser.new_page(viewport=viewport)
            page.set_default_timeout(120_000)
            page.on("request", lambda request: requests.append(request))
            before(page)
            page.goto(url + query)
            return page

        yield open_page
    assert all(request.method == "GET" and url in request.url for request in requests)


def saved(page, path, size):
    page.set_input_files("#file", path)
    page.get_by_text(f"Done: {size}").wait_for()
    return downloaded(page)


def downloaded(page):
    with page.expect_download() as download:
        page.click("#save")
    return read_photo(Path(download.value.path())).pixels.astype(int)


def test_the_download_is_small(site):
    assert sum(file.stat().st_size for file in site.iterdir()) < 15e6


def test_the_page_equals_python(visit, tmp_path, cli):
    page, photo = visit(), hazy_bytes((333, 421))
    restore, source = zoo.load("dehaze_lite"), save(tmp_path / "a.png", photo)
    assert np.abs(saved(page, source, "421×333")[..., :3] - restore(photo)).max() <= 1
    page.locator("#strength").fill("0.5")
    page.get_by_text("Done").wait_for()
    assert np.abs(downloaded(page)[..., :3] - restore(photo, 0.5)).max() <= 2
    page.locator("#strength").fill("1")

    cut_out = np.pad(np.dstack([photo, photo[..., 0] * 0 + 255]), ((60, 0), (0, 100), (0, 0)))
    cut_out[200:, 150:300] = 0
    cli("dehaze", save(tmp_path / "cut.png", cut_out), "-o", tmp_path / "python.png")
    ours = saved(page, tmp_path / "cut.png", "521×393")
    assert np.abs(ours - read_photo(tmp_path / "python.png").pixels).max() <= 1


def test_on_webgpu(visit, tmp_path):
    page, photo = visit(query="?backend=webgpu", flags=WEBGPU), hazy_bytes((200, 300))
    if not page.evaluate("navigator.gpu?.requestAdapter().then(Boolean)"):
        pytest.skip("this Chromium has no WebGPU adapter")
    saved(
        page, save(tmp_path / "first.png", hazy_bytes()), "128×96"
    )  # it is compared with WebAssembly
    result = saved(page, save(tmp_path / "a.png", photo), "300×200")
    assert "WebGPU" in page.inner_text("#status")
    assert np.abs(result[..., :3] - zoo.load("dehaze_lite")(photo)).max() <= 1


@pytest.mark.parametrize("viewport", [PHONE, LAPTOP])
def test_messages_and_controls_stay_in_view(viewport, visit, tmp_path):
    page, shots = visit(viewport), Path(os.environ.get("ZOO_TEST_SCREENSHOTS", tmp_path))

    def check(name):
        page.screenshot(path=shots / f"{name}-{viewport['width']}.png")
        box = page.locator("#status").bounding_box()
        assert 0 <= box["y"] < box["y"] + box["height"] <= viewport["height"]
        root = "document.documentElement"
        assert page.evaluate(f"[{root}.scrollWidth, {root}.scrollHeight]") == list(
            viewport.values()
        )

    page.get_by_text("Ready.").wait_for()
    with page.expect_file_chooser() as chooser:
        page.click("#hint")
    portrait = np.dstack([hazy_bytes((900, 500)), np.full((900, 500), 160, np.uint8)])
    chooser.value.set_files(source := save(tmp_path / "a.png", portrait))
    page.get_by_text("Done: 500×900").wait_for()
    check("portrait")
    page.locator("#split").press("ArrowLeft")
    assert page.input_value("#split") == "45"
    page.set_input_files("#file", source)  # the same one again
    page.wait_for_function("() => document.getElementById('split').value == 50")
    causes = {"not a photo": b"text", "empty": b"", "cut short": source.read_bytes()[:30], "HEIC": b"\0\0\0\x18ftypheic"}  # fmt: skip
    for cause, content in causes.items():
        (bad := tmp_path / f"<b>{'x' * 200}.png").write_bytes(content)
        page.set_input_files("#file", bad)
        page.locator("#status", has_text=cause).wait_for()
    assert "<b>" in page.inner_text("#status") and page.is_hidden("#save")
    check("refused")
    page.click("#sample")
    page.get_by_text("Done: 1080×").wait_for()
    check("sample")


def test_a_large_photo_leaves_the_page_alive(visit, tmp_path):
    page = visit()
    saved(page, save(tmp_path / "a.png", hazy_bytes()), "128×96")
    page.set_input_files("#file", save(tmp_path / "b.jpg", cv2.resize(hazy_bytes(), (6000, 4000))))
    assert "Working" in page.inner_text("#status") and page.get_attribute("#save", "href") is None
    page.get_by_text("Done: 6000×4000").wait_for()
    assert page.get_attribute("#save", "download") == "b-clear.jpg"


@pytest.mark.parametrize("name", ["model.onnx", "runtime.gzip", "worker.js"])
def test_a_failed_download_is_named_and_tried_again(name, visit, tmp_path):
    page = visit(before=lambda page: page.context.route(f"**/{name}", lambda route: route.fulfill(status=404)))  # fmt: skip
    page.set_input_files("#file", source := save(tmp_path / "a.png", hazy_bytes()))
    page.get_by_text(f"The model did not load ({name}").wait_for()
    page.context.unroute(f"**/{name}")
    assert saved(page, source, "128×96").shape[:2] == (96, 128)


def test_the_camera_and_a_video_live(visit, tmp_path):
    page = visit(PHONE)
    page.click("#camera")
    page.get_by_text("frames a second").wait_for()
    page.click("#stop")
    assert page.evaluate("document.getElementById('video').srcObject") is None
    write_video(tmp_path / "a.mp4", [hazy_bytes((240, 320))] * 10, Fraction(10))
    page.set_input_files("#file", tmp_path / "a.mp4")
    page.get_by_text("Live with").wait_for()
    means = page.evaluate("""() => ["before", "after"].map((id) => {
        const { data } = document.getElementById(id).getContext("2d").getImageData(0, 0, 320, 240);
        return data.reduce((sum, x) => sum + x, 0) / data.length;
    })""")
    assert means[0] - means[1] > 20
