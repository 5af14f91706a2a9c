import json

import numpy as np
import pytest
import torch
from helpers import decibels, haze_set, hdr_set, scene

from zoo.evaluate.quality import published_scores
from zoo.media.photos import read_photo
from zoo.metrics import perceptual, pu21
from zoo.tasks.hdr.scoring import cvvdp, pu_scores


def mean(cli, *arguments):
    return json.loads(cli("eval", *arguments, "--json").out)["mean"]


def test_pu21_reference_values():
    assert pu21(torch.tensor([1, 100, 4000.0], dtype=torch.double)).tolist() == pytest.approx(
        [36.5439, 256.3839, 527.4939], abs=1e-3
    )


def test_scores_of_flat_pictures():
    flat = np.ones((16, 16, 3), np.float32)
    assert decibels(flat * 0.5, flat * 0.6) == pytest.approx(20)
    scores, gap = pu_scores(flat * 5, flat / 40), 527.4939 - 256.3839
    assert [scores["pu_mae"], scores["pu_mae_y"], scores["pu_mse"]] == pytest.approx(
        [gap, gap, gap**2], rel=1e-4
    )
    assert scores["pu_psnr"] == pytest.approx(20 * np.log10(256 / gap), abs=1e-3)


def test_colour_video_vdp():
    truth = scene()
    noisy = truth + np.random.default_rng(0).normal(0, 0.02, truth.shape).astype(np.float32)
    assert cvvdp(noisy, truth) < cvvdp(truth, truth) == 10


def test_lpips(monkeypatch):
    lpips = pytest.importorskip("lpips")
    # The trained AlexNet is a download, so this checks the wiring on a random one.
    monkeypatch.setattr(
        perceptual, "_lpips_model", lambda: lpips.LPIPS(pnet_rand=True, verbose=False)
    )
    truth = scene()
    assert perceptual.lpips(1 - truth, truth) > perceptual.lpips(truth, truth) == 0


def test_models_and_baselines_share_the_command(tmp_path, cli):
    photos, scenes = haze_set(tmp_path / "photos"), hdr_set(tmp_path / "scenes")
    untouched = mean(cli, "input", photos)["psnr"]
    assert mean(cli, "dark_channel", photos)["psnr"] > untouched + 2
    assert mean(cli, "dehaze_lite", photos, "--pictures", tmp_path / "seen")["psnr"] > untouched + 2
    assert read_photo(tmp_path / "seen" / "0.png.compare.png").colour.shape == (48, 3 * 64, 3)
    for change in ([], ["--ratio", 4], ["--bits", 10], ["--raw-colours"]):
        assert (
            mean(cli, "svc_lite", scenes, *change)["pu_psnr"]
            > mean(cli, "merge_menon", scenes, *change)["pu_psnr"] + 2
        )
    assert cli("eval", "input", photos).out.splitlines()[-1].split()[:2] == [
        "mean",
        f"{untouched:.3f}",
    ]
    assert "no pairs" in cli("eval", "svc_lite", photos / "hazy", code=1).errors[0]


@pytest.mark.parametrize(
    ("model", "folder", "column"),
    [
        ("input", "haze/sots-outdoor/test", "SOTS outdoor test"),
        ("dehaze_lite.v1", "haze/nh-haze/val", "NH-HAZE val"),
        ("dehaze_lite.v2", "haze/nh-haze/val", "NH-HAZE val"),
        ("dehaze_lite.v2", "fog/test", "Real fog"),
        ("svc_lite.v1", "hdr/test", "HDR test"),
    ],
)
def test_published_scores_reproduce(model, folder, column, data, cli):
    assert mean(cli, model, data / folder, "--runtime", "onnx") == pytest.approx(
        published_scores()[model][column], rel=1e-3
    )


def test_bench(tmp_path, cli):
    arguments = [
        "--size",
        "24x32",
        "--size",
        "2000x3000",
        "--budget",
        0.2,
        "--runtime",
        "ncnn",
        "--precision",
        "fp32",
        "--precision",
        "bf16",
    ]
    done = cli(
        "bench", "svc_lite", *arguments, "--no-baselines", "--json", "--plot", tmp_path / "a.png"
    )
    record = json.loads(done.out)
    (row,) = record["results"]
    assert (row["size"], row["parameters"], row["macs"] // (24 * 32)) == ([24, 32], 396_512, 26_178)
    assert min(row["median_ms"], row["file_bytes"]) > 0
    assert "not bf16" in record["not_run"][0]
    assert read_photo(tmp_path / "a.png").colour.std() > 0


def test_bench_compares_untrained_weights_with_baselines(cli):
    heading, row = cli(
        "bench", "rb", "--untrained", "--size", "16x16", "--runtime", "onnx"
    ).out.splitlines()
    assert "× eager" in heading
    assert row.split()[0] == "rb.untrained"
    assert min(map(float, row.split()[-2:])) > 0


def test_demo(tmp_path, cli):
    lines = cli("demo", "-o", tmp_path).out.splitlines()[1:]
    for line, task in zip(lines, ("dehaze", "hdr"), strict=True):
        before, _, after = line.split()[4:7]
        assert float(after) > float(before) + 4
        assert read_photo(tmp_path / f"{task}.jpg").colour.shape == (400, 1200, 3)
    assert len(cli("list").out.splitlines()) == 13
