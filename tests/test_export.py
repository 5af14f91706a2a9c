import json
import sys

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from helpers import (
    HDR,
    ROOT,
    distance,
    expose,
    hazy,
    in_torch,
    python,
    sample,
    scene,
    snippets,
    without,
)
from torch import nn

import zoo
from zoo.errors import ExportError, InputError, ModelError, UnavailableError
from zoo.export import export
from zoo.nets.svc import LoweredSVC

heavy = pytest.mark.heavy
MOBILE_OPERATORS = {
    "Conv", "ConvTranspose", "Relu", "LeakyRelu", "Clip", "Add", "Sub", "Mul", "Div", "Log", "Exp", "Ceil",
    "Abs", "Reciprocal", "Pad", "Slice", "Split", "Concat", "Reshape", "Resize", "AveragePool", "ReduceMean",
    "DepthToSpace", "MaxPool",
}  # fmt: skip


@pytest.mark.parametrize(
    "name",
    [
        name
        if name in ("svc_lite", "dehaze_lite", "svc_egb", "dmphn_1_2_4")
        else pytest.param(name, marks=heavy)
        for name in zoo.list_models()
    ],
)
def test_onnx_runs_bare_at_any_size(name, tmp_path, cli):
    assert "verified" in cli("export", name, "-o", tmp_path / "m.onnx").out
    assert [path.name for path in tmp_path.iterdir()] == ["m.onnx"]
    content = (tmp_path / "m.onnx").read_bytes()
    assert not any(
        str(folder).encode() in content for folder in (ROOT, sys.prefix, "site-packages")
    )
    session, net = onnxruntime.InferenceSession(content), zoo.create(name)
    assert (
        json.loads(session.get_modelmeta().custom_metadata_map["clearshot_zoo"])["architecture"]
        == name
    )
    hdr = net.identity.task is HDR
    for shape in ((1, 1, 1), (2, 15, 14), (1, 9, 61), (3, 50, 3)):
        x = torch.rand(shape[0], 1 if hdr else 3, *shape[1:])
        feed = {"mosaic": x.numpy(), "ratio": np.float32([6])} if hdr else {"photo": x.numpy()}
        with torch.no_grad():
            np.testing.assert_allclose(
                session.run(None, feed)[0], net(x, 6) if hdr else net(x), atol=5e-4
            )


@pytest.mark.parametrize(
    "name",
    ["svc_lite", "dehaze_lite", "svc_egb", "dmshn", pytest.param("dmphn_1_2_4", marks=heavy)],
)
def test_fixed_size_graphs_suit_mobile_gpus(name, tmp_path, cli):
    cli("export", name, "-o", tmp_path / "m.onnx", "--size", "37x54")
    graph = onnx.shape_inference.infer_shapes(onnx.load(tmp_path / "m.onnx")).graph
    assert {node.op_type for node in graph.node} <= MOBILE_OPERATORS
    assert not any(attribute.s == b"reflect" for node in graph.node for attribute in node.attribute)
    assert max(len(value.type.tensor_type.shape.dim) for value in graph.value_info) == 4
    message = "only 37x54" if name == "dehaze_lite" else "too short to tile 40"
    with pytest.raises(InputError, match=message):
        zoo.load(tmp_path / "m.onnx")(sample(zoo.create(name), (40, 54)))


def test_lowering_a_users_module():
    module = nn.Sequential(
        zoo.SVC(2, 3, 3, period=4), nn.ReLU(), nn.Sequential(zoo.SVC(3, 2, period=2))
    ).eval()
    x = torch.arange(2 * 10 * 13.0).view(1, 2, 10, 13) / 100
    model = torch.onnx.export(zoo.lower(module), (x,), input_names=["x"], verbose=False).model_proto
    operators = [node.op_type for node in model.graph.node]
    assert operators.count("Conv") == operators.count("DepthToSpace") == 2
    assert isinstance(module[0], zoo.SVC)
    result = onnxruntime.InferenceSession(model.SerializeToString()).run(None, {"x": x.numpy()})[0]
    np.testing.assert_allclose(result, module(x).detach(), atol=1e-5)


@pytest.mark.parametrize("factor", [1.01, torch.nan])
def test_a_wrong_graph_fails_and_leaves_the_old_file(factor, tmp_path, monkeypatch):
    monkeypatch.setattr(
        LoweredSVC, "strided_filter", lambda self: (self.weight * factor, self.bias)
    )
    (tmp_path / "m.onnx").write_text("old")
    with pytest.raises(ExportError, match=r"differs from PyTorch|not finite"):
        export(
            zoo.create("svc_lite.v1", False, blocks=1),
            tmp_path / "m.onnx",
            size=(16, 16),
            overwrite=True,
        )
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("name", ["svc_lite", "dehaze_lite"])
@pytest.mark.parametrize(
    ("suffix", "heading"),
    [
        ("onnx", "ONNX Runtime"),
        ("xml", "OpenVINO"),
        ("param", "ncnn"),
        ("pt2", "torch.export"),
        pytest.param("tflite", "LiteRT", marks=heavy),
    ],
)
def test_formats_and_their_snippets(name, suffix, heading, tmp_path, monkeypatch):
    net, path = zoo.create(name), tmp_path / f"model.{suffix}"
    size = (45, 70) if suffix in ("tflite", "onnx") else None
    report = export(net, path, size=size)
    assert distance(path, net) > 80
    assert size or distance(path, net, (3, 2)) > 70
    assert not any(str(ROOT).encode() in file.read_bytes() for file in report.files)
    if name == "dehaze_lite":
        monkeypatch.chdir(tmp_path)
        photo = hazy((45, 70))
        names = {"photo": photo.transpose(2, 0, 1)[None].copy()}
        exec(snippets("docs/exporting.md")[heading], names)
        np.testing.assert_allclose(
            names["clear"][0].transpose(1, 2, 0), in_torch(net, photo), atol=1e-3
        )


@pytest.mark.parametrize("name", ["dmphn_1_2_4", "dmshn", "svc_d", "svc_egb"])
def test_paper_networks_in_ncnn(name):
    net = zoo.create(name)
    picture = sample(net, (29, 43))
    np.testing.assert_allclose(zoo.load(name, "ncnn")(picture), in_torch(net, picture), atol=2e-4)


@heavy
@pytest.mark.parametrize("name", ["dmphn_1_2_4", "dmshn", "svc_egb"])
@pytest.mark.parametrize("suffix", ["xml", "pt2", "tflite"])
def test_paper_networks_in_other_formats(name, suffix, tmp_path):
    net = zoo.create(name)
    export(net, tmp_path / f"m.{suffix}", size=(45, 70) if suffix == "tflite" else None)
    assert distance(tmp_path / f"m.{suffix}", net) > 80


@heavy
@pytest.mark.parametrize("name", ["svc_lite", "dehaze_lite", "dmphn_1_2_4", "dmshn", "svc_egb"])
def test_core_ml_converts(name, tmp_path, cli):
    done = cli("export", name, "-o", tmp_path / "m.mlpackage", "--size", "45x70")
    assert ("verified" if sys.platform == "darwin" else "not run") in done.out
    assert (tmp_path / "m.mlpackage" / "Manifest.json").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-o", "m.tflite"], "needs a fixed size"),
        (["-o", "m.onnx", "--precision", "bf16"], "not bf16"),
        (["-o", "m.onnx", "--io", "uint8"], "RGB photos"),
        (["-o", "m.onnx", "--size", "12"], "height x width"),
        (["-o", "m.onnx", "--format", "ncnn"], "end in .param"),
        (["-o", "m.engine"], "no export format"),
    ],
)
def test_impossible_exports(arguments, message, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert message in cli("export", "svc_lite", *arguments, code=1).errors[0]
    assert not list(tmp_path.iterdir())


def test_one_formats_weights_never_replace_anothers(tmp_path, cli):
    (tmp_path / "m.xml").touch()
    assert (
        "m.bin belongs to m.xml"
        in cli("export", "svc_lite", "-o", tmp_path / "m.param", code=1).errors[0]
    )


def test_a_missing_device_is_an_error():
    for settings in (
        {"device": "cuda"},
        {"runtime": "onnx", "device": "cuda"},
        {"runtime": "tensorrt"},
    ):
        with pytest.raises(UnavailableError):
            zoo.load("svc_lite", **settings)


@pytest.mark.parametrize("suffix", ["onnx", "xml", "param", "pt2"])
def test_foreign_files_are_named(suffix, tmp_path):
    (tmp_path / f"m.{suffix}").write_text("no model")
    with pytest.raises(ModelError, match="damaged or was not written by zoo export"):
        zoo.load(tmp_path / f"m.{suffix}")


def test_a_warm_cache_needs_no_torch_and_sends_no_telemetry():
    for name in ("dehaze_lite", "svc_lite"):
        zoo.load(name)
    python(
        "-c",
        """
import os, sys
del os.environ["ORT_DISABLE_TELEMETRY"], os.environ["OPENVINO_TELEMETRY_OPTOUT"]
import numpy, zoo
assert os.environ["ORT_DISABLE_TELEMETRY"] == os.environ["OPENVINO_TELEMETRY_OPTOUT"] == "1"
assert "onnxruntime" not in sys.modules and zoo.list_models()
zoo.load("dehaze_lite")(numpy.zeros((4, 4, 3))), zoo.load("svc_lite")(numpy.zeros((4, 4)))
assert "torch" not in sys.modules
""",
    )


def test_the_cache_follows_the_weights_and_heals(tmp_path, monkeypatch):
    monkeypatch.setenv("ZOO_CACHE", str(tmp_path))
    frame, path = expose(scene((8, 8))), tmp_path / "w.safetensors"
    for _ in range(2):
        net = zoo.create("rb", False, blocks=1)
        zoo.save(net, path)
        np.testing.assert_allclose(zoo.load(path, "ncnn")(frame), in_torch(net, frame), atol=1e-5)
    for graph in tmp_path.rglob("*.bin"):
        graph.write_bytes(b"cut")
    np.testing.assert_allclose(zoo.load(path, "ncnn")(frame), in_torch(net, frame), atol=1e-5)


def test_the_script_marks_untrained_weights(tmp_path):
    done = python(
        ROOT / "export/to_onnx.py",
        "svc_lite",
        "--untrained",
        "-o",
        "m.onnx",
        "--size",
        "8x8",
        cwd=tmp_path,
    )
    assert "svc_lite.untrained" in done.stdout
    assert len(done.stderr.splitlines()) == 1  # ours, and no converter's
    assert zoo.load(tmp_path / "m.onnx").info.identity.tag == "untrained"


def test_a_missing_extra_says_how_to_install_it(tmp_path):
    code = (
        without("accelerate")
        + "from zoo.cli import main; main('train', 'rb', '--data', '.', '--out', '.')"
    )
    assert (
        python("-c", code, check=False, cwd=tmp_path)
        .stderr.strip()
        .endswith("pip install '.[train]'")
    )


def test_ncnn_takes_read_only_arrays():
    session = zoo.load("svc_lite", "ncnn").session
    inputs = [np.full((1, 75, 75, 32), 0.25, np.float32)]
    expected = session(*inputs)
    for array in inputs:
        array.flags.writeable = False
    assert np.array_equal(session(*inputs), expected)
