import os
from functools import partial

import numpy as np
import onnxruntime
import pytest
import torch
from helpers import HDR, decibels, in_torch, sample

import zoo
from zoo.export import export
from zoo.export.parity import BOUNDS
from zoo.nets.acceleration import CudaGraph
from zoo.runtimes import GraphInfo
from zoo.runtimes import torch as runtime

MODELS = ["dehaze_lite", "svc_lite", "dmphn_1_2_4", "dmshn", "svc_egb"]
gpu = pytest.mark.skipif(not os.environ.get("ZOO_TEST_GPU"), reason="run by `make test-gpu`")


@pytest.mark.parametrize("name", MODELS)
def test_networks_can_be_captured(name):
    """The meta device has no data, so a read by the host or a tensor left on the CPU fails."""
    net = zoo.lower(zoo.create(name)).to("meta", memory_format=torch.channels_last)
    hdr = net.identity.task is HDR
    inputs = [torch.empty(1, 1 if hdr else 3, 37, 53), torch.empty(1)][: 1 + hdr]
    assert net(*(tensor.to("meta") for tensor in inputs)).shape == (1, 3, 37, 53)


def test_replays_read_each_calls_inputs(monkeypatch):
    monkeypatch.setattr(runtime, "CudaGraph", partial)
    net = zoo.create("svc_lite")
    session = runtime.Tuned(net, GraphInfo(net.identity), "cpu", compiled=False)
    for ratio, side in enumerate([8, 8, 9, 10, 8, 11, 12, 13, 8], 2):
        inputs = torch.rand(1, 1, side, side), torch.tensor([float(ratio)])
        torch.testing.assert_close(session._replay(inputs), net(*inputs), atol=1e-4, rtol=0)
    assert len(session.graphs) == runtime.MAX_GRAPHS


def assert_parity(restore, net, precision):
    """Past the capture, and with another picture each time, which a stale buffer would miss."""
    for call in range(CudaGraph.WARMUP_CALLS + 3):
        picture = np.roll(sample(net, (76, 110)), 4 * call, axis=0)
        found = decibels(restore(picture), in_torch(net, picture), net.identity.task is HDR)
        assert found > BOUNDS[precision]


@gpu
@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize(
    ("way", "precision"),
    [("torch", "fp32"), ("torch", "fp16"), ("torch", "bf16"), ("torch_compile", "fp16")],
)
def test_pytorch(name, way, precision):
    assert_parity(zoo.load(name, way, precision, "cuda"), zoo.create(name), precision)


@gpu
@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize(("way", "provider"), [("onnx", "CUDA"), ("tensorrt", "Tensorrt")])
def test_onnx_runtime(name, way, provider):
    if f"{provider}ExecutionProvider" not in onnxruntime.get_available_providers():
        pytest.skip("onnxruntime-gpu is not installed")
    assert_parity(zoo.load(name, way, device="cuda"), zoo.create(name), "fp32")


@gpu
def test_an_exported_program(tmp_path):
    net = zoo.create("svc_lite")
    export(net, tmp_path / "m.pt2")
    assert_parity(zoo.load(tmp_path / "m.pt2", device="cuda"), net, "fp32")
