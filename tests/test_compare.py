import csv
import json

import pytest
from helpers import haze_set, hdr_set

import zoo
from zoo.export import export
from zoo.media.photos import read_rgb


def rows(cli, *arguments):
    return json.loads(cli("compare", *arguments, "--json").out)["rows"]


def test_scores_are_those_of_eval(tmp_path, cli):
    sets = [haze_set(tmp_path / "a", 5), haze_set(tmp_path / "b", 2, (40, 40))]
    found = rows(
        cli, "dehaze_lite", "input", "--on", sets[0], "--on", sets[1], "--sheet", tmp_path / "s.png"
    )
    assert [(row["model"], row["data"]) for row in found] == [
        (model, str(data)) for model in ("dehaze_lite", "input") for data in sets
    ]
    for row in found:
        mean = json.loads(cli("eval", row["model"], row["data"], "--json").out)["mean"]
        assert (row["psnr"], row["ssim"]) == (mean["psnr"], mean["ssim"])
    assert [row["parameters"] for row in found[1:3]] == [1_594_241, None]
    assert read_rgb(tmp_path / "s.png").shape == (4 * 52 + 2 * 44, 4 * 64, 3)
    assert (
        "compare one task's"
        in cli("compare", "dehaze_lite", "svc_lite", "--on", sets[0], code=1).err
    )


def test_a_users_names_stay_text(tmp_path, cli, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name = "=SUM(1,2)|<b>"
    haze_set(tmp_path / name)
    heading, row = csv.reader(cli("compare", "input", "--on", name, "--csv").out.splitlines())
    assert dict(zip(heading, row, strict=True))["data"] == f"'{name}"
    assert r"| =SUM\(1,2\)\|&lt;b&gt; |" in cli("compare", "input", "--on", name, "--markdown").out


@pytest.mark.parametrize("ending", ["", "_dehazed"])
def test_a_folder_of_results(ending, tmp_path, cli):
    data, results = haze_set(tmp_path / "set"), tmp_path / "results"
    cli("dehaze", data / "hazy", "-o", results)
    for path in list(results.iterdir()):
        path.rename(path.with_stem(path.stem + ending))
    theirs, ours = rows(cli, results, "dehaze_lite", "--on", data)
    assert theirs["psnr"] == pytest.approx(ours["psnr"], abs=0.02)
    assert json.loads(cli("eval", results, data, "--json").out)["mean"]["psnr"] == theirs["psnr"]
    assert "can't be changed" in cli("eval", results, data, "--clear", code=1).errors[0]
    (results / f"2{ending}.png").unlink()
    assert "no result for 2.png" in cli("eval", results, data, code=1).errors[0]


def test_a_folder_of_hdr_results(tmp_path, cli):
    for path in hdr_set(tmp_path / "scenes", 2).iterdir():
        cli("simulate", path, "-o", tmp_path / "set")
    cli("hdr", tmp_path / "set" / "capture", "-o", tmp_path / "results")
    theirs, ours = rows(cli, tmp_path / "results", "svc_lite", "--on", tmp_path / "set")
    assert theirs["pu_psnr"] == pytest.approx(ours["pu_psnr"], abs=0.3)


def counted(cli, *arguments):
    return json.loads(cli("bench", *arguments, "--no-timing", "--json").out)["results"]


def test_counts_need_no_export_at_any_size(tmp_path, cli, monkeypatch):
    monkeypatch.setenv("ZOO_CACHE", str(tmp_path))
    paper, authors, lite = counted(
        cli, "dmphn_1_2_4", "dmshn.nhhaze", "dehaze_lite", "--size", "12000x16000"
    )
    assert paper["macs"] == 745_536 * 12_000 * 16_000
    assert authors["parameters"] == 3_616_262
    assert lite["macs"] == counted(cli, "dehaze_lite", "--size", "8x8")[0]["macs"]
    assert not list(tmp_path.iterdir())


def test_counts_are_those_of_the_graph_that_runs(tmp_path, cli):
    net = zoo.create("rb", pretrained=False, blocks=2, log=True).requires_grad_(False)
    net.blocks[1][2].weight.zero_()
    for precision in ("fp32", "int8"):
        export(net, tmp_path / f"{precision}.onnx", precision=precision, size=(20, 30))
    whole, pruned = counted(cli, tmp_path / "fp32.onnx", tmp_path / "int8.onnx")
    assert whole["macs"] == 600 * 9 * 64 * (1 + 5 * 64 + 3)
    assert whole["macs"] - pruned["macs"] == 600 * 9 * 64 * 64 * 2
    assert whole["parameters"] - pruned["parameters"] == 2 * (9 * 64 + 1) * 64
