"""The real `huggingface_hub` client against a loopback server. It reads its address at import, hence the processes."""

import json
from types import SimpleNamespace

import pytest
import yaml
from fake_hub import TOKEN, Hub
from helpers import ROOT, hdr_set, python, serving, snippets, without

import zoo
from zoo.hub.card import Provenance, card

LOAD = "import numpy, zoo; print(zoo.load('hf-hub:me/hdr@v1')(numpy.zeros((4, 6))).shape)"


@pytest.fixture(scope="module")
def published():
    hub = Hub()
    with serving(hub.handler) as url:
        env = {"HF_ENDPOINT": url, "HF_HUB_OFFLINE": 0, "HF_HUB_DISABLE_XET": 1, "HF_TOKEN": TOKEN}
        python("-m", "zoo", "publish", "svc_lite", "me/hdr", "--tag", "v1", **env)
        yield SimpleNamespace(hub=hub, env=env)


@pytest.fixture
def client(published, tmp_path):
    """Runs Python against the server, with an empty cache."""
    yield lambda *arguments, **env: python(
        *arguments, **(published.env | {"HF_HOME": tmp_path / "hf"} | env)
    )
    published.hub.tamper = lambda name, content: content


def test_one_private_tagged_commit(published):
    hub = published.hub
    (commit,) = hub.commits
    assert hub.repos == {"me/hdr": {"private": True, "refs": {"main": commit, "v1": commit}}}
    assert sorted(hub.commits[commit]) == [
        "README.md",
        "config.json",
        "core.int8.onnx",
        "core.onnx",
        "model.onnx",
        "model.safetensors",
    ]
    assert list(hub.large_files.values()) == [hub.commits[commit]["model.onnx"]]
    assert b"simulated captures only" in hub.commits[commit]["README.md"]


def test_round_trip_and_offline(client, tmp_path):
    assert client("-c", without("torch") + LOAD).stdout == "(4, 6, 3)\n"
    code = (
        snippets("README.md")["The Hugging Face Hub"].replace(
            "your-name/dehaze_lite@v2", "me/hdr@v1"
        )
        + f"""
import torch
from_hub = torch.hub.load({str(ROOT)!r}, "svc_lite", weights="hf-hub:me/hdr", source="local")
for loaded in (net, from_hub):
    torch.testing.assert_close(loaded.state_dict(), zoo.create("svc_lite").state_dict())
"""
    )
    client("-c", code)
    assert client("-c", LOAD, HF_HUB_OFFLINE=1).stdout == "(4, 6, 3)\n"
    assert (
        "mean"
        in client(
            "-m", "zoo", "eval", "hf-hub:me/hdr", hdr_set(tmp_path / "set"), HF_HUB_OFFLINE=1
        ).stdout
    )


def test_refused_uploads_change_nothing(client, published):
    arguments = ("-m", "zoo", "publish", "rb", "me/hdr")
    assert "never changes" in client(*arguments, check=False).stderr
    assert "refused the token" in client(*arguments, check=False, HF_TOKEN="hf_bad").stderr
    assert len(published.hub.commits) == 1


def test_visibility_is_never_a_surprise(client, published, monkeypatch):
    monkeypatch.setitem(published.hub.repos, "me/open", {"private": False, "refs": {}})
    for arguments, message in (
        (["me/open"], "is public"),
        (["me/hdr", "--public", "--tag", "v2"], "is private"),
        (["me/new", "--licence", "apache2"], "did you mean apache-2.0"),
    ):
        assert message in client("-m", "zoo", "publish", "rb", *arguments, check=False).stderr
    assert (len(published.hub.commits), len(published.hub.repos)) == (1, 2)


@pytest.mark.parametrize(
    ("address", "message"), [("me/none", "does not exist"), ("me/hdr@v9", "no such revision")]
)
def test_missing_things(address, message, client):
    done = client(
        "-m",
        "zoo",
        "hdr",
        ROOT / "README.md",
        "-o",
        "unused.exr",
        "--model",
        f"hf-hub:{address}",
        check=False,
    )
    assert message in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize(
    "damage", [lambda content: content[::-1], lambda content: content[:999]], ids=["wrong", "cut"]
)
def test_bad_bytes_do_not_stay_in_the_cache(damage, client, published):
    published.hub.tamper = lambda name, content: damage(content) if name == "core.onnx" else content
    no_waiting = "import time; time.sleep = lambda seconds: None\n"
    assert "WeightsError" in client("-c", no_waiting + LOAD, check=False).stderr
    published.hub.tamper = lambda name, content: content
    assert client("-c", LOAD).stdout == "(4, 6, 3)\n"


def test_a_config_cannot_name_code(client, published):
    published.hub.tamper = lambda name, content: content.replace(b'"svc_lite"', b'"os.popen"')
    assert "no model called 'os.popen'" in client("-c", LOAD, check=False).stderr


def test_dry_run_of_own_weights(tmp_path, cli):
    zoo.save(zoo.create("svc_lite", False, blocks=1), tmp_path / "w.safetensors", tag="v1")
    cli("publish", tmp_path / "w.safetensors", "me/mine", "--dry-run", "-o", tmp_path)
    assert json.loads((tmp_path / "mine" / "config.json").read_text())["options"]["blocks"] == 1
    assert "Not measured" in (tmp_path / "mine" / "README.md").read_text()


def test_users_words_stay_text_in_a_card():
    words = Provenance("mit\nprivate: no", "<b>x</b>\n# [y](z)")
    _, header, body = card(zoo.registry.resolve("rb").identity, None, "hf-hub:a/b", words).split(
        "---\n", 2
    )
    assert "private" not in yaml.safe_load(header)
    assert r"&lt;b&gt;x&lt;/b&gt; \# \[y\]\(z\)" in body
