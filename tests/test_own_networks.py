import json
import sys

import numpy as np
import onnxruntime
import pytest
import safetensors.torch
import torch
from helpers import decibels, expose, haze_set, hazy, hazy_bytes, hdr_set, in_torch, save, scene
from torch import nn

import zoo
from zoo.errors import ModelError, WeightsError
from zoo.media.photos import read_rgb
from zoo.media.pixels import from_unit, to_unit

NETS = """
from pathlib import Path

import torch, zoo
from torch import nn

Path(__file__).with_name("imported").touch()


class UNet(nn.Module):
    def __init__(self, width=8):
        super().__init__()
        self.identity = nn.Identity()
        self.down = nn.Sequential(nn.Conv2d(3, width, 4, 4), nn.BatchNorm2d(width), nn.ReLU())
        self.middle = nn.Conv2d(width, width, 3, padding=1)
        self.up = nn.ConvTranspose2d(width, 3, 4, 4)

    def forward(self, x):
        return self.identity(x) + 0.1 * self.up(self.middle(self.down(x)).relu())


def demosaic():
    return nn.Sequential(zoo.SVC(1, 8), nn.ReLU(), nn.Conv2d(8, 3, 1))


class Scaled(nn.Module):
    def __init__(self):
        super().__init__()
        self.svc = zoo.SVC(1, 3)

    def forward(self, mosaic, ratio):
        return (self.svc(mosaic) / ratio).abs()
"""
SMALL = ["--set", "data.patch=[32,32]", "--set", "data.batch=4", "--set", "precision=fp32"]


@pytest.fixture
def nets(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "nets.py").write_text(NETS)
    names = {"__file__": str(tmp_path / "nets.py")}
    exec(NETS, names)
    return names


@pytest.fixture
def weights(nets):
    net = nets["UNet"]()
    net(torch.rand(2, 3, 8, 8))  # so that its statistics differ from a fresh one's
    torch.save(net.state_dict(), "w.pt")
    return net.eval()


def mean(cli, *arguments):
    return json.loads(cli("eval", *arguments, "--json").out)["mean"]


class Denoise(zoo.Task):
    name = "denoise"

    def degrade(self, truth):
        return truth + 0.15 * torch.randn_like(truth)


class Smoother(nn.Module):
    def __init__(self):
        super().__init__()
        self.filter = nn.Conv2d(3, 3, 3, padding=1, groups=3)

    def forward(self, photo):
        return photo + self.filter(photo)


def test_a_new_task_needs_no_edit(tmp_path, cli):
    zoo.register("smoother", Smoother, task=Denoise())
    data, run, graph = tmp_path / "set", tmp_path / "run", tmp_path / "m.onnx"
    for index in range(4):
        save(data / "truth" / f"{index}.png", hazy_bytes((64, 64), index))
    cli(
        "train",
        "smoother",
        "--data",
        data,
        "-o",
        run,
        "--steps",
        150,
        *SMALL,
        "--set",
        "optimiser.rate=0.02",
    )
    assert "verified" in cli("export", run, "-o", graph).out
    assert (
        mean(cli, graph, data)["psnr"] > mean(cli, "input", data, "--task", "denoise")["psnr"] + 3
    )

    noisy = from_unit(hazy() + np.random.default_rng(0).normal(0, 0.15, (96, 128, 3)), np.uint8)
    cli("denoise", save(tmp_path / "a.png", noisy), "-o", tmp_path / "b.png", "--model", graph)
    result = to_unit(read_rgb(tmp_path / "b.png"))
    assert decibels(result, hazy()) > decibels(to_unit(noisy), hazy()) + 3
    assert (
        "for zoo denoise"
        in cli("dehaze", tmp_path / "a.png", "-o", tmp_path / "c.png", "-m", graph, code=1).err
    )


def test_a_registered_network(nets, weights, tmp_path):
    zoo.register("mine", nets["UNet"], task="dehaze")
    assert "mine" in zoo.list_models("dehaze")
    net = zoo.create("mine", weights="w.pt")
    assert type(net) is nets["UNet"]
    zoo.save(net, "w.safetensors")
    expected = in_torch(weights, hazy()).clip(0, 1)
    for restore in (zoo.load("w.safetensors"), zoo.load("mine", "onnx", weights="w.pt")):
        np.testing.assert_allclose(restore(hazy()), expected, atol=1e-5)
        assert restore(hazy((37, 53))).shape == (37, 53, 3)  # though its sides must divide by 4

    zoo.save(zoo.create("mine", pretrained=False, width=5), "narrow.safetensors")
    assert zoo.create("narrow.safetensors").middle.in_channels == 5
    zoo.register("made", weights, task="dehaze")
    np.testing.assert_allclose(zoo.load("made")(hazy()), expected, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "network", "task", "message"),
    [
        ("rb", nn.Identity, "hdr", "zoo's models"),
        ("a.b", nn.Identity, "hdr", "letters"),
        ("mine", 3, "hdr", "nn.Module"),
        ("mine", nn.Identity, "dehaz", "did you mean dehaze"),
        ("mine", nn.Identity, "hdr", "must give 1×3×"),
        ("mine", nn.Conv2d, "hdr", "can't make mine"),
    ],
)
def test_what_cannot_be_a_model(name, network, task, message):
    with pytest.raises(ModelError, match=message):
        zoo.register(name, network, task=task)
        zoo.create(name)


@pytest.mark.parametrize(
    "suffix", ["onnx", "xml", "param", "pt2", pytest.param("tflite", marks=pytest.mark.heavy)]
)
@pytest.mark.parametrize(
    ("name", "task"), [("UNet", "dehaze"), ("demosaic", "hdr"), ("Scaled", "hdr")]
)
def test_code_exports_to_every_format(name, task, suffix, nets, cli):
    size = ["--size", "45x70"] if suffix == "tflite" else []
    done = cli("export", f"nets.py:{name}", "--task", task, "-o", f"m.{suffix}", *size)
    assert "untrained" in done.out
    picture = hazy((45, 70)) if task == "dehaze" else expose(scene((45, 70)))
    expected = zoo.load(f"nets.py:{name}", task=task)(picture)
    np.testing.assert_allclose(zoo.load(f"m.{suffix}")(picture), expected, atol=1e-4)
    if (suffix, task) == ("onnx", "hdr"):
        import onnx

        operators = [node.op_type for node in onnx.load("m.onnx").graph.node]
        assert "DepthToSpace" in operators
        assert "ScatterND" not in operators


@pytest.mark.parametrize("precision", ["fp16", "int8"])
def test_code_at_reduced_precision(precision, weights, cli):
    cli(
        "export",
        "nets.py:UNet",
        "--task",
        "dehaze",
        "--weights",
        "w.pt",
        "-o",
        "m.onnx",
        "--precision",
        precision,
    )
    assert decibels(zoo.load("m.onnx")(hazy()), in_torch(weights, hazy()).clip(0, 1)) > 45


def test_training_code_and_that_stored_files_import_nothing(nets, tmp_path, cli):
    data, code = haze_set(tmp_path / "set"), ["nets.py:UNet", "--task", "dehaze"]
    for steps in (20, 40):
        cli(
            "train",
            *code,
            "--data",
            data,
            "-o",
            "run",
            "--steps",
            steps,
            *SMALL,
            "--set",
            "optimiser.rate=0.02",
        )
    trained = mean(cli, "nets.py:UNet", data, "--weights", "run")["psnr"]
    assert trained > mean(cli, *code[:1], data, *code[1:])["psnr"] + 0.3
    assert zoo.create("nets.py:UNet", weights="run").down[1].num_batches_tracked == 40
    cli("export", "nets.py:UNet", "--weights", "run", "-o", "m.onnx")

    (tmp_path / "imported").unlink()
    for name in [name for name in sys.modules if name.startswith("_zoo_own")]:
        del sys.modules[name]
    assert mean(cli, "m.onnx", data)["psnr"] == pytest.approx(trained, abs=0.01)
    assert "never causes an import" in cli("eval", "run", data, code=1).errors[0]
    assert "other settings" in cli("train", "dmshn", "--data", data, "-o", "run", code=1).errors[0]
    assert not (tmp_path / "imported").exists()


def test_a_recipe_names_code_beside_itself(nets, tmp_path, cli, monkeypatch):
    (tmp_path / "r.toml").write_text(
        'model = "nets.py:Scaled"\ntask = "hdr"\nsteps = 3\n[data]\npatch = [16, 16]\n[loss]\nl1 = 1\n'
    )
    monkeypatch.chdir(hdr_set(tmp_path / "scenes"))
    assert "scenes" in cli("train", tmp_path / "r.toml", "--data", ".", "-o", tmp_path / "run").out


@pytest.mark.parametrize(
    "name", ["rb.v1", "rb.fresh", "svc_lite.v1", "dehaze_lite.v1", "dehaze_lite.v2"]
)
def test_a_plain_state_dict_for_our_names(name, tmp_path):
    base, _, tag = name.partition(".")
    net = zoo.create(base, pretrained=False) if tag == "fresh" else zoo.create(name)
    torch.save(
        {"state_dict": {f"module.{k}": x for k, x in net.state_dict().items()}}, tmp_path / "w.ckpt"
    )
    safetensors.torch.save_file(net.state_dict(), tmp_path / "w.safetensors")
    picture = torch.rand(1, net.identity.task.channels, 12, 12)
    for file in ("w.ckpt", "w.safetensors"):
        assert torch.equal(zoo.create(base, weights=tmp_path / file)(picture), net(picture))


def test_a_plain_state_dict_is_exported_for_load(tmp_path):
    torch.save(zoo.create("svc_lite.v1").state_dict(), tmp_path / "w.pth")
    frame = expose(scene())
    found = zoo.load("svc_lite", "onnx", weights=tmp_path / "w.pth")(frame)
    np.testing.assert_allclose(found, in_torch(zoo.create("svc_lite.v1"), frame), atol=1e-4)


def test_state_dicts_that_are_ambiguous_or_are_code(tmp_path):
    torch.save(dict(zoo.create("rb").named_parameters()), tmp_path / "w.pt")
    with pytest.raises(WeightsError, match="name the tag"):
        zoo.create("rb", weights=tmp_path / "w.pt")
    assert zoo.create("rb.v1", weights=tmp_path / "w.pt").options.log
    torch.save(nn.Linear(1, 1), tmp_path / "whole.pt")
    with pytest.raises(WeightsError, match="more than tensors"):
        zoo.create("rb", weights=tmp_path / "whole.pt")


class ChannelsLast(nn.Module):
    def __init__(self, net):
        super().__init__()
        self.net = net

    def forward(self, x):
        return self.net(x.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)


@pytest.mark.parametrize("kind", ["any size", "fixed", "channels last"])
def test_anyones_onnx_file(kind, weights, tmp_path, cli):
    data = haze_set(tmp_path / "set", size=(46, 62))
    last = kind == "channels last"
    example = torch.rand(1, 48, 64, 3) if last else torch.rand(1, 3, 48, 64)
    shapes = [{2: "h", 3: "w"}] if kind == "any size" else None
    net = ChannelsLast(weights).eval() if last else weights
    torch.onnx.export(net, (example,), "theirs.onnx", dynamic_shapes=shapes, verbose=False)
    assert onnxruntime.InferenceSession("theirs.onnx").get_modelmeta().custom_metadata_map == {}
    assert "--task" in cli("eval", "theirs.onnx", data, code=1).errors[0]
    assert "for hdr it needs" in cli("eval", "theirs.onnx", data, "--task", "hdr", code=1).errors[0]

    both = ["theirs.onnx", "nets.py:UNet", "--weights", "w.pt", "--task", "dehaze", "--json"]
    theirs, ours = json.loads(cli("compare", *both, "--on", data, "--at", "48x64").out)["rows"]
    assert theirs["psnr"] == pytest.approx(ours["psnr"], abs=1e-3)
    assert theirs["macs"] == ours["macs"] == 12 * 16 * 8 * (48 + 72 + 48)
    assert theirs["parameters"] == ours["parameters"] - 16  # its batch normalisation is folded


def test_bench_takes_code_and_registered_names(nets, weights, cli):
    zoo.register("mine", nets["UNet"], task="dehaze")
    models = ["nets.py:UNet", "mine", "--weights", "w.pt", "--task", "dehaze"]
    rows = json.loads(cli("bench", *models, "--size", "16x16", "--no-baselines", "--json").out)[
        "results"
    ]
    assert [row["model"] for row in rows] == ["UNet.custom", "mine.untrained"]
    assert all(row["median_ms"] > 0 and row["macs"] == 16 * 8 * 168 for row in rows)
