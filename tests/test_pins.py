"""What must not move by accident. `python tests/test_pins.py` records what is new."""

import hashlib
import json
from functools import cache
from importlib import metadata
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch
from helpers import expose, hazy, in_torch, scene
from torch.overrides import TorchFunctionMode

import zoo
from zoo.export.job import Job
from zoo.nets.interfaces import with_interface
from zoo.registry import TAGS, resolve
from zoo.restore.cache import EXPORTER_VERSION, cached_graph
from zoo.runtimes import GraphInfo

OUTPUTS, GRAPHS = (Path(__file__).parent / "pins" / name for name in ("outputs.npz", "graphs.json"))
BUNDLED = [name for name, tag in TAGS.items() if tag.home == "bundled"]
# `make test` exports these anyway.
QUICK = ["dehaze_lite", "svc_lite"]
RAISE = "the graph changed: raise EXPORTER_VERSION, then run `python tests/test_pins.py`"


@cache
def outputs():
    return dict(np.load(OUTPUTS))


def graphs():
    return json.loads(GRAPHS.read_text())


def converters():
    return {name: metadata.version(name) for name in ("torch", "onnxscript", "onnxsim")}


def digest(steps):
    return hashlib.sha256(repr(steps).encode()).hexdigest()[:16]


class Steps(TorchFunctionMode):
    """Each call that gives a picture or a feature map, with its shape and its plain numbers."""

    def __init__(self):
        super().__init__()
        self.seen = []

    def __torch_function__(self, function, types, arguments=(), keywords=None):
        result = function(*arguments, **(keywords or {}))
        if isinstance(result, torch.Tensor) and result.ndim == 4:
            numbers = [f"{x:.5g}" for x in arguments if isinstance(x, float)]
            self.seen.append((function.__name__.strip("_"), tuple(result.shape), numbers))
        return result


def module_digest(name):
    """Of what the converters are given, whichever releases they are."""
    net = zoo.create(name)
    info = GraphInfo(net.identity, **net.identity.strategy.core())
    job = Job(with_interface(zoo.lower(net), info.io), info)
    inputs = job.example(size=(21, 22))
    with torch.no_grad(), Steps() as steps:
        job.module(*inputs)
    return digest(steps.seen)


def onnx_digest(name):
    graph = onnx.load(cached_graph(resolve(name), "onnx", "fp32")).graph
    shapes = {tensor.name: list(tensor.dims) for tensor in graph.initializer}
    return digest([
        (node.op_type, [shapes.get(name) for name in node.input], sorted(map(str, node.attribute)))
        for node in graph.node
    ])  # fmt: skip


@pytest.mark.parametrize("name", BUNDLED)
def test_every_tag_gives_its_recorded_output(name):
    net = zoo.create(name)
    picture = outputs()[zoo.ARCHITECTURES[name.partition(".")[0]].task]
    assert np.abs(outputs()[name] - np.atleast_3d(picture)).max() > 0.1
    np.testing.assert_allclose(in_torch(net, picture), outputs()[name], atol=1e-4, rtol=1e-3)
    np.testing.assert_allclose(zoo.load(name, "torch")(picture), outputs()[name], atol=2e-3)


@pytest.mark.parametrize("name", zoo.list_models())
def test_a_changed_network_raises_the_exporters_version(name):
    assert graphs()["exporter"] == EXPORTER_VERSION, "run `python tests/test_pins.py`"
    assert module_digest(name) == graphs()["modules"][resolve(name).identity.name], RAISE


@pytest.mark.parametrize("name", QUICK)
def test_a_changed_converter_raises_the_exporters_version(name):
    if graphs()["converters"] != converters():
        pytest.skip("other releases of the converters write other graphs")
    assert onnx_digest(name) == graphs()["onnx"][resolve(name).identity.name], RAISE


def record():
    """It never replaces a tag's output, nor a graph's hash under the same exporter's version."""
    known = {"dehaze": hazy((22, 26), 2), "hdr": expose(scene((22, 26), 2))}
    known |= outputs() if OUTPUTS.exists() else {}
    for name in set(BUNDLED) - known.keys():
        task = zoo.ARCHITECTURES[name.partition(".")[0]].task
        known[name] = in_torch(zoo.create(name), known[task])
    np.savez_compressed(OUTPUTS, **dict(sorted(known.items())))

    pins = {"exporter": EXPORTER_VERSION, "converters": converters(), "modules": {}, "onnx": {}}
    if GRAPHS.exists() and graphs()["exporter"] == EXPORTER_VERSION:
        pins = graphs()
    for name in zoo.list_models():
        tag = resolve(name).identity.name
        pins["modules"].setdefault(tag, module_digest(name))
        if name in QUICK and pins["converters"] == converters():
            pins["onnx"].setdefault(tag, onnx_digest(name))
    GRAPHS.write_text(json.dumps(pins, indent=1) + "\n")


if __name__ == "__main__":
    record()
