import hashlib
import json
import pickle
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import pytest
import safetensors.torch
import torch
from helpers import ROOT, QuietHandler, python, serving, without

import zoo
from zoo.errors import ModelError, WeightsError
from zoo.registry import TAGS, fetch
from zoo.registry.tags import BUNDLED

PAYLOAD = bytes(range(256)) * 500
REMOTE = replace(TAGS["dmshn.nhhaze"], files={"a/b.pkl": hashlib.sha256(PAYLOAD).hexdigest()})


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ZOO_CACHE", str(tmp_path / "cache"))
    return lambda: [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]


def origin(body=PAYLOAD, status=200):
    class Handler(QuietHandler):
        def do_GET(self):
            self.send_response(status)
            self.send_header("Content-Length", str(len(PAYLOAD)))
            self.end_headers()
            self.wfile.write(body[:1000])
            time.sleep(0.1)
            self.wfile.write(body[1000:])

    return serving(Handler)


def test_bundled_weights_are_half_precision_and_small():
    files = [fetch.fetch(tag)[0] for tag in TAGS.values() if tag.home == BUNDLED]
    assert set(files) == set(fetch.FOLDER.iterdir())
    assert sum(file.stat().st_size for file in files) < 50e6
    for file in files:
        assert zoo.registry.resolve(file).identity == zoo.registry.resolve(file.stem).identity
        assert {x.dtype for x in safetensors.torch.load_file(file).values()} == {torch.float16}


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("svc_egp", "did you mean svc_egb"),
        ("DMSHN", "did you mean dmshn"),
        ("rb.nhhaze", "no weights called"),
        ("rb.", "no weights"),
    ],
)
def test_wrong_names(name, message):
    with pytest.raises(ModelError, match=message):
        zoo.create(name)


def test_other_weights_for_a_hub_model_are_refused():
    with pytest.raises(ModelError, match="goes with a model name"):
        zoo.load("hf-hub:me/hdr", weights="mine.safetensors")


def test_options_are_checked():
    with pytest.raises(ModelError, match="unknown option 'depth'"):
        zoo.create("rb", False, depth=3)
    with pytest.raises(ModelError, match="mask must be"):
        zoo.create("rb", False, mask="hat")
    with pytest.raises(WeightsError, match="pretrained=False"):
        zoo.create("rb", log=False)


def test_loading_leaves_the_random_sequence_alone():
    before = torch.get_rng_state()
    zoo.create("svc_lite")
    assert torch.equal(before, torch.get_rng_state())


def test_saved_weights_keep_their_options(tmp_path):
    net, path = zoo.create("rb_egb", False, mask="debevec", blocks=2), tmp_path / "w.safetensors"
    zoo.save(net, path)
    frame = torch.rand(1, 1, 8, 8)
    for again in (zoo.create(path), zoo.create("rb_egb", weights=path)):
        assert again.identity.options == net.identity.options
        assert torch.equal(again(frame), net(frame))
    with pytest.raises(WeightsError, match="holds rb_egb weights"):
        zoo.create("rb", weights=path)
    with pytest.raises(WeightsError, match=r"unlike rb_egb\.v1"):
        zoo.create("rb_egb.v1", weights=path)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda tensors, record: tensors.popitem(), "missing, extra or misshapen"),
        (lambda tensors, record: tensors.update(extra=torch.ones(1)), "such as extra"),
        (lambda tensors, record: tensors["body.stem.bias"].fill_(torch.nan), "not finite"),
        (lambda tensors, record: record["options"].pop("width"), "width is not stated"),
        (lambda tensors, record: record.update(format=2), "newer"),
        (lambda tensors, record: record.clear(), "does not state"),
    ],
)
def test_loading_is_strict(damage, message, tmp_path):
    net, path = zoo.create("svc_lite"), tmp_path / "w.safetensors"
    tensors, record = net.state_dict(), net.identity.as_dict()
    damage(tensors, record)
    safetensors.torch.save_file(tensors, path, {"clearshot_zoo": json.dumps(record)})
    with pytest.raises(WeightsError, match=message):
        zoo.create(path)


def test_unknown_pickles_are_never_opened(tmp_path):
    class Marker:
        def __reduce__(self):
            return (tmp_path / "opened").mkdir, ()

    for name in (*TAGS["dmshn.nhhaze"].files, "w.safetensors"):
        (tmp_path / name.rpartition("/")[2]).write_bytes(pickle.dumps(Marker()))
    for weights in (tmp_path, tmp_path / "w.safetensors"):
        with pytest.raises(WeightsError):
            zoo.create("dmshn", weights=weights)
    assert not (tmp_path / "opened").exists()


def test_download_is_cached_and_healed(cache):
    with origin() as url:
        tag = replace(REMOTE, home=url)
        fetch.fetch(tag)[0].write_bytes(b"rot")
        assert fetch.fetch(tag)[0].read_bytes() == PAYLOAD
    assert fetch.fetch(tag) == cache()  # the server is gone


@pytest.mark.parametrize(
    "fault", [{"body": PAYLOAD[:5000]}, {"body": PAYLOAD[::-1]}, {"status": 404}]
)
def test_bad_downloads_leave_nothing(fault, cache):
    with origin(**fault) as url, pytest.raises(WeightsError, match="ZOO_MIRROR"):
        fetch.fetch(replace(REMOTE, home=url))
    assert cache() == []


def test_a_bad_mirror_falls_back_to_the_origin(cache, monkeypatch):
    with origin(PAYLOAD[::-1]) as mirror, origin() as url:
        monkeypatch.setenv("ZOO_MIRROR", mirror)
        assert fetch.fetch(replace(REMOTE, home=url))[0].read_bytes() == PAYLOAD


def test_processes_fill_the_cache_at_once(cache):
    with origin() as url, ThreadPoolExecutor() as pool:
        code = f"from zoo.registry import Tag, fetch; fetch.fetch(Tag(name='a.b', options=None, data='', limits='', files={REMOTE.files}, home={url!r}))"
        list(pool.map(lambda _: python("-c", code), range(3)))
    assert [path.read_bytes() for path in cache()] == [PAYLOAD]


def test_authors_weights_over_http(data, cache, monkeypatch):
    with serving(partial(QuietHandler, directory=data / "authors")) as url:
        monkeypatch.setitem(TAGS, "dmshn.nhhaze", replace(TAGS["dmshn.nhhaze"], home=url))
        assert zoo.create("dmshn", tag="nhhaze").wiring == "authors"
    assert len(cache()) == 4


def test_torch_hub_beside_the_callers_own_modules(tmp_path):
    clone = tmp_path / "hub" / "owner_repo_v1"
    shutil.copytree(ROOT / "zoo", clone / "zoo")
    shutil.copy(ROOT / "hubconf.py", clone)
    for name in ("zoo", "train", "eval", "export", "models", "utils"):
        (tmp_path / f"{name}.py").write_text("MINE = True")
    absent = without(
        "cv2",
        "PIL",
        "onnx",
        "onnxruntime",
        "huggingface_hub",
        "typer",
        "rich",
        "skimage",
        "timm",
        "pydantic",
    )
    (tmp_path / "program.py").write_text(f"""{absent}
import torch, zoo, train
torch.hub.set_dir("hub")
assert torch.hub.list("owner/repo:v1", trust_repo=True) == {sorted(zoo.list_models())}
for name in {zoo.list_models()}:
    assert name in torch.hub.help("owner/repo:v1", name, trust_repo=True)
    local = torch.hub.load({str(ROOT)!r}, name, source="local", pretrained=True)
    net = torch.hub.load("owner/repo:v1", name, tag=local.identity.tag, trust_repo=True)
    x = torch.rand(1, 1 if net.identity.task.name == "hdr" else 3, 5, 7)
    assert torch.equal(net(x), local(x))
import eval, export, models, utils
assert all(module.MINE for module in (zoo, train, eval, export, models, utils))
print("fine")
""")
    assert python("program.py", cwd=tmp_path).stdout == "fine\n"


def test_a_state_dict_cannot_go_into_a_network_with_other_options():
    trained, fresh = zoo.create("rb"), zoo.create("rb", pretrained=False)
    for source, target in ((trained, fresh), (fresh, trained)):
        with pytest.raises(WeightsError, match="other options"):
            target.load_state_dict(dict(source.state_dict()), strict=False)
    same = zoo.create("rb.v1", pretrained=False)
    same.load_state_dict(trained.state_dict())
    same.load_state_dict(dict(trained.named_parameters()))  # as the first release stored them
    assert torch.equal(same.first.weight, trained.first.weight)
