import shutil
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from helpers import QuietHandler, hazy_bytes, save, serving

import zoo
from zoo.media.photos import read_photo


@pytest.mark.heavy
def test_the_page_equals_python_and_keeps_the_photo(tmp_path, cli, monkeypatch):
    from playwright.sync_api import sync_playwright

    chromium = (
        shutil.which("chromium") or shutil.which("google-chrome") or pytest.skip("no Chromium")
    )
    monkeypatch.setenv("ZOO_MIRROR", str(Path(sys.prefix) / "mirror"))  # filled by `make test-all`
    cli("export", "dehaze_lite", "--format", "web", "-o", tmp_path / "site")
    photo = hazy_bytes((333, 421))
    (tmp_path / "<b>.png").write_text("no picture")
    with (
        serving(partial(QuietHandler, directory=tmp_path / "site")) as url,
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(
            executable_path=chromium,
            args=["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
        )
        page, requests = browser.new_page(), []
        page.on("request", requests.append)
        page.goto(url)
        page.get_by_text("Ready.").wait_for(timeout=90_000)
        page.set_input_files("#file", tmp_path / "<b>.png")
        page.get_by_text("Can't use <b>.png").wait_for()
        page.set_input_files("#file", save(tmp_path / "a.png", photo))
        page.get_by_text("Done: 421×333").wait_for(timeout=90_000)
        page.click("#split", position={"x": 100, "y": 100})
        assert page.evaluate(
            "getComputedStyle(document.getElementById('after')).clipPath"
        ).startswith("inset(0px 0px 0px 2")
        page.screenshot(path=tmp_path / "page.png")
        with page.expect_download() as download:
            page.click("#save")
        download.value.save_as(tmp_path / "saved.png")
        assert all(request.method == "GET" and url in request.url for request in requests)
    assert (
        np.abs(
            read_photo(tmp_path / "saved.png").colour - zoo.load("dehaze_lite")(photo).astype(int)
        ).max()
        <= 1
    )
