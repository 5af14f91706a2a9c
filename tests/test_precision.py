import copy

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from helpers import decibels, distance, haze_set, hazy, hazy_bytes, in_torch
from torch import nn

import zoo
from zoo.errors import ExportError
from zoo.export import export, int8, parity
from zoo.nets.base import Branch, Residual

heavy = pytest.mark.heavy


@pytest.mark.parametrize(
    ("name", "file", "precision"),
    [
        ("svc_lite", "m.onnx", "fp16"),
        ("svc_lite", "m.param", "fp16"),
        ("svc_lite", "m.onnx", "int8"),
        ("svc_lite", "m.xml", "int8"),
        ("svc_lite", "m.param", "int8"),
        ("dehaze_lite", "m.param", "int8"),
        pytest.param("dehaze_lite", "m.xml", "fp16", marks=heavy),
        pytest.param("dehaze_lite", "m.xml", "int8", marks=heavy),
        pytest.param("dmshn", "m.onnx", "int8", marks=heavy),
        pytest.param("svc_egb", "m.param", "int8", marks=heavy),
        *(
            pytest.param(name, "m.tflite", precision, marks=heavy)
            for name in ("svc_lite", "dehaze_lite", "dmshn")
            for precision in ("fp16", "int8")
        ),
    ],
)
def test_reduced_precision(name, file, precision, tmp_path):
    net = zoo.create(name)
    report = export(net, tmp_path / file, precision=precision, size=(45, 70))
    assert distance(tmp_path / file, net) > max(42, parity.BOUNDS[precision])
    assert report.bytes < 3 * net.identity.architecture.parameters


def test_int8_bytes_interface_calibrated_on_own_photos(tmp_path, cli):
    path, photos = tmp_path / "m.onnx", haze_set(tmp_path / "set") / "hazy"
    options = ["--io", "uint8", "--precision", "int8", "--calibration", photos]
    cli("export", "dehaze_lite", "-o", path, *options)
    result = onnxruntime.InferenceSession(path).run(None, {"photo": hazy_bytes()[None]})[0]
    assert (result.dtype, result.shape) == (np.uint8, (1, 96, 128, 3))
    assert np.array_equal(result[0], zoo.load(path)(hazy_bytes()))
    assert decibels(result[0] / 255, in_torch(zoo.create("dehaze_lite"), hazy())) > 30


@pytest.mark.parametrize("name", ["svc_lite", "dehaze_lite"])
def test_onnx_runtime_runs_int8_in_integers(name, tmp_path):
    export(zoo.create(name), tmp_path / "m.onnx", precision="int8", size=(16, 16))
    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath = str(tmp_path / "fused.onnx")
    onnxruntime.InferenceSession(tmp_path / "m.onnx", options)
    kinds = [node.op_type for node in onnx.load(tmp_path / "fused.onnx").graph.node]
    assert kinds.count("QLinearConv") == {"svc_lite": 10, "dehaze_lite": 30}[name]


def smooth(seed):
    coarse = torch.rand(1, 4, 6, 6, generator=torch.Generator().manual_seed(seed))
    return nn.functional.interpolate(coarse, (32, 32), mode="bicubic").repeat(1, 4, 1, 1)


def planned(module, levels=64):
    return int8.plan(module.requires_grad_(False), [(smooth(s).numpy(),) for s in range(6)], levels)


@pytest.mark.parametrize(("seed", "groups", "stride"), [(0, 1, 1), (1, 1, 2), (2, 16, 1)])
def test_rounding_beats_the_nearest_level(seed, groups, stride):
    torch.manual_seed(seed)
    layers = (nn.Conv2d(16, 16, 3, stride, 1, groups=groups) for _ in range(2))
    module = Branch(*layers)
    before = copy.deepcopy(module).requires_grad_(False)
    plan, nearest, unseen = planned(module, 15), copy.deepcopy(before), smooth(99)
    for plain, rounded in zip(nearest, plan.module, strict=True):
        step = plain.weight.abs().amax((1, 2, 3), keepdim=True) / 15
        plain.weight.copy_((plain.weight / step).round() * step)
        layer = plan.layers[rounded.weight.numpy().tobytes()]
        assert np.abs(layer.weights).max() <= 15
        assert np.array_equal(layer.weights * layer.scales[:, None, None, None], rounded.weight)
    errors = [(net(unseen) - before(unseen)).square().mean() for net in (plan.module, nearest)]
    assert errors[0] < errors[1] / 3
    assert torch.equal(module(unseen), before(unseen))


def test_only_idle_blocks_round_to_their_bias():
    torch.manual_seed(0)
    module = nn.Sequential(Residual(16), Residual(16)).requires_grad_(False)
    module[0][0].bias.fill_(-100)
    module[0][2].bias.fill_(0.5)
    plan = planned(module)
    assert len(plan.layers) == 2
    torch.testing.assert_close(plan.module(smooth(99)), module(smooth(99)), atol=1e-3, rtol=0)


def test_only_the_guidance_branchs_idle_end_is_dropped():
    torch.manual_seed(0)
    net = zoo.create("rb_egb", pretrained=False, blocks=5).requires_grad_(False)
    net.guide.beta[:] = torch.tensor([0.1, 0, -0.1, 1e-6, 0])
    frames = [smooth(seed)[:, :1].clamp(0, 1) for seed in range(5)]
    plan = int8.plan(net, [(frame.numpy(),) for frame in frames[1:]], 127)
    assert (len(plan.module.guide.blocks), len(net.guide.blocks)) == (3, 5)
    torch.testing.assert_close(plan.module(frames[0]), net(frames[0]), atol=1e-3, rtol=0)


@pytest.mark.parametrize("suffix", ["onnx", "param"])
def test_untrained_weights_reach_int8(suffix, tmp_path):
    net = zoo.create("rb_egb", pretrained=False, blocks=2, log=True)
    assert export(net, tmp_path / f"m.{suffix}", precision="int8", size=(16, 16)).distance > 33


@pytest.mark.parametrize("name", ["svc_lite", "dehaze_lite", "svc5"])
@pytest.mark.parametrize("precision", ["fp16", "bf16"])
def test_half_precision_survives_extremes(name, precision):
    restore, exact = zoo.load(name, "torch", precision), zoo.load(name, "torch")
    hot = np.zeros((12, 12) if "svc" in name else (12, 12, 3), np.float32)
    hot[6, 6] = 1
    for picture in (hot, 1 - hot):
        assert np.abs(restore(picture) - exact(picture)).mean() < 0.03


def test_float_is_never_labelled_int8(tmp_path, monkeypatch):
    net = zoo.create("svc_lite", pretrained=False, blocks=1)
    net.body.blocks = torch.nn.Identity()
    with pytest.raises(ExportError, match="no residual branch"):
        export(net, tmp_path / "m.onnx", precision="int8")

    plan = int8.plan

    def with_a_stray_layer(*arguments):
        made = plan(*arguments)
        made.layers[b"not in the graph"] = next(iter(made.layers.values()))
        return made

    monkeypatch.setattr(int8, "plan", with_a_stray_layer)
    for name in ("m.onnx", "m.param"):
        with pytest.raises(ExportError, match="1 of the 11 layers"):
            export(zoo.create("svc_lite"), tmp_path / name, precision="int8")
    assert not list(tmp_path.iterdir())
