import random
from itertools import product

import numpy as np
import pytest
import torch
from helpers import clear, decibels, expose, hazy, in_torch, scene
from torch import nn

import zoo
from zoo.bench.counts import counts
from zoo.registry import ARCHITECTURES
from zoo.runtimes import GraphInfo
from zoo.tasks.hdr.nets.exposure import exposure_mask

NAMES = zoo.list_models()
HDR_NAMES = zoo.list_models("hdr")


def operations(net, *size):
    return counts(GraphInfo(net.identity), size)["macs"]


def count(net):
    return sum(parameter.numel() for parameter in net.parameters())


@pytest.mark.parametrize("name", NAMES)
def test_parameters_and_any_size(name):
    net = zoo.create(name, pretrained=False)
    assert count(net) == ARCHITECTURES[name].parameters
    assert not net.training
    for size in ((1, 1), (2, 3), (15, 14), (37, 6)):
        with torch.no_grad():
            result = net(torch.rand(2, 1 if name in HDR_NAMES else 3, *size))
        assert result.shape == (2, 3, *size)
        assert result.isfinite().all()


@pytest.mark.parametrize(
    ("options", "parameters"),
    [
        ({"first_layer": "opt_2_2"}, 1_221_635),
        ({"first_layer": "opt_4_2"}, 1_224_707),
        ({"first_layer": "opt_4_4"}, 1_237_763),
        ({"first_layer": "opt_rggb"}, 1_229_827),
        ({"guidance": "multiply", "blocks": 25}, 1_885_699),
        ({"guidance": "concatenate", "blocks": 25}, 1_886_275),
        ({"guidance": "egb", "mask": "debevec"}, 1_849_939),
        ({"guidance": "egb", "mask": "robertson"}, 1_849_939),
        ({"log": True, "phase_marks": True}, 1_220_995),
    ],
)
def test_ablations(options, parameters):
    net = zoo.create("rb", pretrained=False, **options)
    assert count(net) == parameters
    assert net(torch.rand(1, 1, 7, 5)).shape == (1, 3, 7, 5)


@pytest.mark.parametrize(
    ("name", "paper"),
    {
        "rb": 2.813,
        "svc_d": 2.816,
        "svc3": 2.813,
        "svc5": 2.816,
        "svc7": 2.819,
        "rb_egb": 4.263,
        "svc_egb": 4.352,
    }.items(),
)
def test_operations_match_the_paper(name, paper):
    assert operations(zoo.create(name, False), 480, 480) == pytest.approx(paper * 1e11, rel=0.005)


@pytest.mark.skipif(not hasattr(torch.jit, "trace"), reason="fvcore needs TorchScript")
@pytest.mark.parametrize("name", NAMES)
def test_fvcore_counts_the_same(name):
    from fvcore.nn import FlopCountAnalysis

    net = zoo.create(name, False)
    example = torch.zeros(1, net.identity.task.channels, 21, 38)
    assert FlopCountAnalysis(zoo.lower(net), example).by_operator()["conv"] == operations(
        net, 21, 38
    )


def test_dmphn_operations():
    assert operations(zoo.create("dmphn_1_2_4", False), 1200, 1600) == 745_536 * 1200 * 1600


@pytest.mark.parametrize("seed", range(12))
def test_svc_is_equation_3(seed):
    draw = random.Random(seed).randint
    period, k = ((4, 2), 5) if seed == 0 else ((draw(1, 4), draw(1, 4)), draw(1, 6))
    layer = zoo.SVC(draw(1, 3), draw(1, 4), k, period, bias=seed != 1).double()
    x = torch.rand(2, layer.weight.shape[2], draw(1, 11), draw(1, 11), dtype=torch.double)
    padded = nn.functional.pad(x, ((k - 1) // 2, k // 2) * 2)
    expected = torch.empty(2, layer.weight.shape[1], *x.shape[2:], dtype=torch.double)
    for row, col in product(*map(range, x.shape[2:])):
        phase = row % period[0] * period[1] + col % period[1]
        window = padded[:, None, :, row : row + k, col : col + k]
        expected[:, :, row, col] = (window * layer.weight[phase]).sum((2, 3, 4))
        expected[:, :, row, col] += 0 if layer.bias is None else layer.bias[phase]
    torch.testing.assert_close(layer(x), expected)
    torch.testing.assert_close(zoo.lower(layer)(x), expected)


def test_masks():
    frame = torch.tensor([0, 0.03, 0.05, 0.5, 0.95, 0.97, 1]).expand(1, 1, 4, 7)
    long = torch.tensor([0.0, 0, 1, 1]).view(4, 1)
    mask = exposure_mask(frame, long, "threshold")[0, 0]
    assert mask[:2].tolist() == [[0, 0, 1, 1, 1, 1, 1]] * 2
    assert mask[2:].tolist() == [[1, 1, 1, 1, 1, 0, 0]] * 2
    for kind in ("debevec", "robertson"):
        assert exposure_mask(frame, long, kind)[0, 0, 0, [0, 3, 6]].tolist() == pytest.approx(
            [0, 1, 0], abs=1e-6
        )


@pytest.mark.parametrize("name", HDR_NAMES)
def test_shipped_hdr_weights_restore_a_scene(name):
    net, truth = zoo.create(name), scene((64, 96))
    for ratio, noise in ((16, 1), (4, 1), (16, 0)):
        result = in_torch(net, expose(truth, ratio=ratio, noise=noise), ratio)
        assert decibels(result, truth, hdr=True) > (21.5 if name == "svc_nano" else 22.5)


@pytest.mark.parametrize("name", HDR_NAMES)
def test_no_stripes_and_neutral_highlights(name):
    net = zoo.create(name)
    for level in (0.01, 0.2, 1.0):
        flat = np.full((48, 48, 3), level, np.float32)
        middle = in_torch(net, expose(flat * (3 if level == 1 else 1), noise=0))[16:32, 16:32]
        assert middle == pytest.approx(flat[16:32, 16:32], rel=0.06)


@pytest.mark.parametrize("name", zoo.list_models("dehaze"))
def test_shipped_dehazers_restore_a_scene(name):
    net, truth, photo = zoo.create(name), clear((160, 160)), hazy((160, 160))
    assert decibels(in_torch(net, photo), truth) > decibels(photo, truth) + 4
    assert decibels(in_torch(net, truth), truth) > 22


@pytest.mark.parametrize("name", ["svc_lite", "svc7", "svc_egb"])
def test_declared_reach(name):
    net = zoo.create(name).double()
    frame = torch.rand(1, 1, 8, 120, dtype=torch.double, requires_grad=True)
    net.train()(frame)[..., 56:60].sum().backward()
    touched = frame.grad.abs().sum((0, 1, 2)).nonzero()
    reach = net.identity.options.reach
    assert 56 - reach <= touched.min() < 30
    assert touched.max() < 60 + reach


@pytest.mark.parametrize("name", ["dmphn_1_2_4", "dmshn"])
def test_authors_weights_match_their_code(name, data, monkeypatch):
    expected = np.load(data / "authors" / "expected.npz")
    folder = next((data / "authors").glob(f"*/{name[:5].upper()}*"))
    monkeypatch.setenv("ZOO_MIRROR", str(data / "authors"))
    for net in (zoo.create(f"{name}.nhhaze"), zoo.create(name, weights=folder)):
        result = in_torch(net, expected["input"] / np.float32(255))
        assert np.abs(result - expected[name]).max() < 1e-4
    assert count(net) == (3_616_262 if name == "dmshn" else 5_424_393)
