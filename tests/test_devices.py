"""Cores, and the files for accelerators."""

import json
import os
import subprocess
import sys

import cv2
import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from helpers import HDR, counts, decibels, distance, expose, hazy, hdr_set, in_torch, sample, scene

import zoo
from zoo.errors import ExportError, UnavailableError
from zoo.export import export, tuned
from zoo.export.targets import TARGETS, export_for, pipeline, vendor
from zoo.registry import resolve
from zoo.restore import fastest
from zoo.runtimes import GraphInfo, onnx_gpu, open_graph
from zoo.runtimes.torch import Eager

EDGE = ["dehaze_lite", "svc_lite", "svc_nano"]
heavy = pytest.mark.heavy


@pytest.mark.parametrize("runtime", ["onnx", "openvino"])
@pytest.mark.parametrize(("precision", "least"), [("fp32", 70), ("int8", 35)])
@pytest.mark.parametrize("name", EDGE)
def test_bundled_cores_are_their_tags(name, precision, least, runtime):
    net, restore = zoo.create(name), zoo.load(name, runtime, precision)
    picture = sample(net, (123, 157))
    assert decibels(restore(picture), in_torch(net, picture), net.identity.task is HDR) > least
    assert restore.info.identity == net.identity and restore.info.precision == precision


@pytest.mark.parametrize("name", EDGE)
def test_an_int8_core_is_integer_throughout(name):
    model = onnx.load(resolve(name).graphs["int8"])
    ends = (*model.graph.input, *model.graph.output)
    assert [end.type.tensor_type.elem_type for end in ends] == [onnx.TensorProto.UINT8] * 2
    makers = {node.output[0]: node.op_type for node in model.graph.node}
    for node in model.graph.node:
        if node.op_type == "QuantizeLinear":
            assert makers[node.input[0]] != "QuantizeLinear"
        elif node.op_type != "DequantizeLinear":
            assert {makers.get(x) for x in node.input} - {None} == {"DequantizeLinear"}, node.name
    record = json.loads(model.metadata_props[0].value)
    assert record["contract"]["input"]["name"] == ends[0].name
    assert record["grids"][0] == {"type": "uint8", "scale": pytest.approx(1 / 255), "zero": 0}


def test_the_nano_models_cost():
    assert zoo.load("svc_nano", "onnx").info.cost.per_pixel <= 4500


@pytest.mark.parametrize("seed", range(8))
def test_the_tables_equal_the_network_at_any_size_and_layout(seed):
    draw = np.random.default_rng(seed)
    size, cfa = draw.integers(1, 60, 2), ("RGGB", "GBRG", "BGGR", "GRBG")[seed % 4]
    settings = {
        "ratio": 7.5,
        "cfa": cfa,
        "phase": int(draw.integers(4)),
        "black": 64,
        "white": 4000,
    }
    mosaic = counts(expose(scene(tuple(size)), cfa, settings["phase"], 7.5), 64, 4000)
    net = zoo.create("svc_nano")
    whole = HDR.restorer(Eager(net, GraphInfo(net.identity), "cpu"))
    for given in (mosaic, mosaic.astype(np.float32), mosaic.astype(np.int32)):
        np.testing.assert_allclose(
            zoo.load("svc_nano", "onnx")(given, **settings), whole(mosaic, **settings), atol=2e-4
        )


def test_tuning_is_for_the_very_weights_that_it_was_made_for():
    net = zoo.create("dehaze_lite")
    assert tuned.load_into(zoo.lower(net).integer_core(), net)
    net.head.bias.data += 0.01
    assert tuned.load_into(zoo.lower(net).integer_core(), net) is None


@pytest.mark.parametrize("precision", ["fp32", "int8"])
@pytest.mark.parametrize(
    "suffix", ["onnx", "xml", "param", "pt2", pytest.param("tflite", marks=heavy)]
)
def test_a_core_in_each_format(suffix, precision, tmp_path, cli):
    path, size = tmp_path / f"m.{suffix}", ["--size", "47x71"] if suffix == "tflite" else []
    assert (
        "core"
        in cli("export", "svc_nano", "--core", "--precision", precision, "-o", path, *size).out
    )
    assert distance(path, zoo.create("svc_nano"), (48, 72)) > (70 if precision == "fp32" else 33)


@heavy
@pytest.mark.parametrize("suffix", ["xml", "param", "pt2", "mlpackage"])
def test_the_dehazers_int8_core_in_each_format(suffix, tmp_path):
    report = export(
        zoo.create("dehaze_lite"), tmp_path / f"m.{suffix}", precision="int8", core=True
    )
    assert report.info.io == "core" and (report.distance or 40) > 38


def test_a_core_can_be_scored_and_timed(tmp_path, cli):

    core = resolve("svc_nano").graphs["int8"]
    assert json.loads(cli("eval", core, hdr_set(tmp_path), "--json").out)["mean"]["pu_psnr"] > 22
    rows = json.loads(cli("bench", core, "--size", "64x64", "--no-baselines", "--json").out)[
        "results"
    ]
    assert rows[0]["median_ms"] > 0


@pytest.mark.parametrize("name", ["dehaze_lite", "svc_nano", pytest.param("dmshn", marks=heavy), pytest.param("svc_egb", marks=heavy)])  # fmt: skip
def test_a_whole_graph_runs_in_opencv_at_an_old_opset(name, tmp_path, cli):
    cli("export", name, "--size", "45x70", "--opset", 13, "-o", tmp_path / "m.onnx")
    assert onnx.load(tmp_path / "m.onnx").opset_import[0].version == 13
    net, graph = zoo.create(name), cv2.dnn.readNetFromONNX(str(tmp_path / "m.onnx"))
    picture, task = np.atleast_3d(sample(net, (45, 70))), net.identity.task
    for key, value in zip(task.inputs, (picture.transpose(2, 0, 1)[None], [16]), strict=False):
        graph.setInput(np.ascontiguousarray(value, np.float32), key)
    np.testing.assert_allclose(
        graph.forward()[0].transpose(1, 2, 0), in_torch(net, picture), atol=1e-3
    )


def needs(target):
    try:
        python = vendor.python_for(TARGETS[target])
    except UnavailableError as error:
        pytest.skip(str(error))
    if target in ("litert-gpu", "vulkan") and "VK_ICD_FILENAMES" not in os.environ:
        pytest.skip("no software Vulkan is named")
    return python


@heavy
@pytest.mark.parametrize("target", TARGETS)
def test_targets(target, tmp_path, cli):
    needs(target)
    for _ in range(1 + (target == "rknn")):  # its own files may be replaced
        said = cli(
            "export", "svc_nano", "--target", target, "--size", "64x96", "-o", tmp_path / "m"
        ).out
    assert "100% on" in said and (tmp_path / f"m{TARGETS[target].suffix}").stat().st_size > 1000


@heavy
@pytest.mark.parametrize("name", ["dehaze_lite", "svc_lite.v1"])
def test_whole_graphs_run_on_the_litert_gpu(name, tmp_path):
    python, net = needs("litert-gpu"), zoo.create(name)
    export(net, tmp_path / "m.tflite", size=(45, 70))
    picture = np.atleast_3d(sample(net, (45, 70)))
    case = (picture.transpose(2, 0, 1)[None], np.float32([16]))[: len(net.identity.task.inputs)]
    outcome = vendor.run_tool(TARGETS["litert-gpu"], python, tmp_path / "m.tflite", [case])
    result = outcome.outputs[0][0].transpose(1, 2, 0)
    assert (
        not outcome.on_cpu
        and decibels(result, in_torch(net, picture), net.identity.task is HDR) > 35
    )


@pytest.mark.parametrize(
    ("on_cpu", "cause"),
    [(["Resize"], "1 of 9 operators to the CPU: Resize"), ([], "dB from PyTorch")],
)
def test_a_fallback_or_a_mismatch_writes_nothing(on_cpu, cause, tmp_path, monkeypatch):
    def tool(target, python, graph, cases, compiled):
        return vendor.Outcome(9, on_cpu, [np.full((1, 8, 8, 48), 90, np.uint8)] * len(cases))

    monkeypatch.setattr(pipeline, "python_for", lambda target: sys.executable)
    monkeypatch.setattr(pipeline, "run_tool", tool)
    with pytest.raises(ExportError, match=cause):
        export_for(zoo.create("svc_nano"), "qnn", tmp_path / "m.onnx", size=(32, 32))
    assert not list(tmp_path.iterdir())


def test_a_logged_error_fails_though_the_tool_succeeds(tmp_path, monkeypatch):
    done = subprocess.CompletedProcess([], 0, "\x1b[1;31mE\x1b[0m RKNN: unsupported layer\ndone")
    monkeypatch.setattr(vendor.subprocess, "run", lambda *args, **keywords: done)
    with pytest.raises(ExportError, match="unsupported layer"):
        vendor.run_tool(TARGETS["rknn"], "python", tmp_path / "m.onnx", [])


def test_what_a_target_cannot_take_is_said_at_once(tmp_path, cli, monkeypatch):
    monkeypatch.setenv("ZOO_RKNN_PYTHON", sys.executable)
    cases = {
        "ZOO_RKNN_PYTHON": ["svc_nano", "--target", "rknn"],
        "has none": ["svc_lite.v1", "--target", "ethos-u"],
        "did you mean qnn": ["svc_nano", "--target", "qnm"],
        "takes no --precision": ["svc_nano", "--target", "qnn", "--precision", "int8"],
    }
    for cause, arguments in cases.items():
        assert cause in cli("export", *arguments, "-o", tmp_path / "m", code=1).errors[0]


def test_tensorrt_gets_a_cache_a_profile_and_a_precision():
    path = resolve("svc_nano").graphs["fp32"]
    inputs, info = onnxruntime.InferenceSession(path).get_inputs(), open_graph(path).info
    settings = onnx_gpu.tensorrt_settings(path, inputs, info)
    assert settings["trt_profile_min_shapes"] == "cells:1x1x1x32"
    assert settings["trt_profile_opt_shapes"].startswith("cells:1x270x")
    assert os.path.isdir(settings["trt_engine_cache_path"]) and not settings["trt_fp16_enable"]


def test_int8_for_tensorrt_is_signed_and_centred(tmp_path):
    export(zoo.create("svc_nano"), tmp_path / "m.onnx", precision="int8", reader="tensorrt")
    stored = onnx.load(tmp_path / "m.onnx").graph.initializer
    zeros = [onnx.numpy_helper.to_array(x) for x in stored if ".zero" in x.name]
    assert zeros and all(zero.dtype == np.int8 and not zero.any() for zero in zeros)


def test_a_gpu_provider_that_takes_no_nodes_is_refused(monkeypatch):
    """The real runtime, on the CPU, with a provider that only claims to be there."""
    loaded = []

    class Session(onnxruntime.InferenceSession):
        def __init__(self, path, options, providers):
            super().__init__(path, options, ["CPUExecutionProvider"])

        def get_providers(self):
            return [onnx_gpu.CUDA, "CPUExecutionProvider"]

    monkeypatch.setattr(onnxruntime, "InferenceSession", Session)
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [onnx_gpu.CUDA])
    monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: loaded.append(True))
    monkeypatch.delitem(sys.modules, "torch")
    with pytest.raises(UnavailableError, match="runs no part"):
        open_graph(resolve("svc_nano").graphs["fp32"], "cuda")
    assert loaded


def test_a_full_gpu_is_no_bug(monkeypatch):
    restore = zoo.load("svc_nano", "torch")

    def exhausted(*inputs):
        raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2 GiB")

    monkeypatch.setattr(restore.session, "forward", exhausted)
    with pytest.raises(zoo.ZooError, match="out of memory; close"):
        restore(hazy()[..., 0])


def test_auto_measures_once_and_remembers(tmp_path, monkeypatch):

    runs = []

    def timings(source, choices, start):
        runs.append(choices)
        return {choice: 1.0 if choice == choices[-1] else 2.0 for choice in choices}

    monkeypatch.setenv("ZOO_CACHE", str(tmp_path))
    monkeypatch.setattr(fastest, "_timings", timings)
    kinds = [type(zoo.load("svc_nano").session).__module__ for _ in range(2)]
    assert kinds == ["zoo.runtimes.openvino"] * 2 and runs == [
        [("onnx", "fp32"), ("openvino", "fp32")]
    ]
    assert zoo.load("svc_nano", "onnx", "auto").info.precision == "int8"
    monkeypatch.setattr(fastest, "cpu_name", lambda: "another")
    zoo.load("svc_nano")
    assert len(runs) == 3 and not (tmp_path / "graphs").exists()
