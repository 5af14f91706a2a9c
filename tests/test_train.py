import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import DEHAZE, HDR, ROOT, haze_set, hdr_set, python
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import zoo
from zoo.datasets.splits import find_sets
from zoo.errors import InputError, TrainingError
from zoo.tasks.dehaze import haze
from zoo.tasks.dehaze.training import HazeData, HazeLoss
from zoo.tasks.hdr import capture
from zoo.tasks.hdr.training import HdrData
from zoo.train import losses
from zoo.train.loop import train
from zoo.train.pool import fill_pool
from zoo.train.recipe import load_recipe, parse_changes, recipe_files
from zoo.train.run_folder import RunFolder
from zoo.train.start import starting_network
from zoo.train.validation import Validator

TINY = """
model = "svc_lite"
options = { width = 16, blocks = 1 }
steps = 40
precision = "fp32"
checkpoint_seconds = 0
[data]
batch = 4
patch = [32, 32]
zoom = [0.8, 1.3]
vary = 0.5
[loss]
rmse = 1
pu21 = true
[optimiser]
kind = "muon"
rate = 3e-3
[validation]
times = 4
"""


@pytest.fixture
def recipe(tmp_path):
    (tmp_path / "tiny.toml").write_text(TINY)
    return tmp_path / "tiny.toml"


@pytest.fixture
def scenes(tmp_path):
    return hdr_set(tmp_path / "scenes")


def summary(run):
    return json.loads((run / "run.json").read_text())


def test_every_model_has_its_recipes():
    recipes = {name: load_recipe(name) for name in recipe_files()}
    for name in zoo.list_models():
        assert recipes[name].model == name
        assert zoo.ARCHITECTURES[name].stands_in_for or recipes[f"paper_{name}"].model == name


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("batch", "bacth", "unknown key data.bacth"),
        ("batch = 4", "batch = 0", "data.batch"),
        ("rate = 3e-3", 'rate = "fast"', "optimiser.rate"),
        ("rate = 3e-3", "rate = nan", "optimiser.rate"),
        ("svc_lite", "svc_light", "did you mean svc_lite"),
        ("width", "wide", "unknown option 'wide'"),
        ("vary", "patchy", "data.patchy does not apply"),
        ("steps = 40", "", "set steps or minutes"),
        ("rmse = 1", "rmse = 0,5", "line 13"),
    ],
)
def test_bad_recipes_name_the_key(old, new, message, recipe):
    recipe.write_text(TINY.replace(old, new))
    with pytest.raises(InputError, match=message):
        load_recipe(recipe)


def test_a_run_learns_logs_and_loads(recipe, scenes, tmp_path, cli):
    run = tmp_path / "run"
    cli("train", recipe, "--data", scenes, "--out", run)
    log = EventAccumulator(str(run / "logs")).Reload()
    scores = [event.value for event in log.Scalars("validation/scenes")]
    assert scores[-1] > scores[0] + 0.2
    assert summary(run)["best"] == pytest.approx(max(scores))
    assert log.Tags()["images"] == ["scenes"]
    assert zoo.create(run).identity.options.width == 16
    assert json.loads(cli("eval", run, scenes, "--json").out)["mean"]["pu_psnr"] > 15

    before = (run / "checkpoint.pt").read_bytes()
    recipe.write_text(TINY.replace("3e-3", "1e-3"))
    assert (
        "other settings (optimiser)"
        in cli("train", recipe, "--data", scenes, "--out", run, code=1).errors[0]
    )
    assert (run / "checkpoint.pt").read_bytes() == before


@pytest.mark.parametrize("memory", ["", "memory_mb = 1\nrefresh_steps = 7"])
def test_a_killed_run_ends_with_the_same_weights(memory, recipe, tmp_path):
    scenes = hdr_set(tmp_path / "scenes", 60 if memory else 3)
    recipe.write_text(TINY.replace("[data]", f"[data]\n{memory}"))
    run = tmp_path / "killed"
    command = [sys.executable, ROOT / "train/train.py", recipe, "--data", scenes, "--out", run]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not (
            (run / "run.json").exists() and summary(run)["step"] > 11
        ):
            time.sleep(0.005)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    assert summary(run)["step"] < 40
    for out in (run, tmp_path / "straight"):
        train(load_recipe(recipe), scenes, out)
    killed, straight = (torch.load(out / "checkpoint.pt") for out in (run, tmp_path / "straight"))
    torch.testing.assert_close(killed["net"], straight["net"], rtol=0, atol=0)
    assert (run / "weights.safetensors").read_bytes() == (
        tmp_path / "straight/weights.safetensors"
    ).read_bytes()


def test_a_non_finite_loss_keeps_the_last_good_checkpoint(recipe, scenes, tmp_path, monkeypatch):
    factors, original = iter([1] * 14), losses.rmse
    monkeypatch.setattr(losses, "rmse", lambda a, b: original(a, b) * next(factors, torch.nan))
    with pytest.raises(TrainingError, match="not finite at step 15"):
        train(load_recipe(recipe), scenes, tmp_path / "run")
    saved = torch.load(tmp_path / "run" / "checkpoint.pt")
    assert saved["status"]["step"] == 14
    assert all(tensor.isfinite().all() for tensor in saved["net"].values())
    assert zoo.create(tmp_path / "run")


def test_two_processes_on_gloo(recipe, scenes, tmp_path):
    launch = [
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--rdzv-backend=c10d",
        "--rdzv-endpoint=127.0.0.1:0",
        "--local-addr=127.0.0.1",
    ]
    python(
        *launch,
        ROOT / "train/train.py",
        recipe,
        "--data",
        scenes,
        "--out",
        tmp_path / "run",
        "--minutes",
        0.02,
        GLOO_SOCKET_IFNAME="lo",
    )
    assert summary(tmp_path / "run")["hardware"] == "2 × CPU"
    assert summary(tmp_path / "run")["progress"] == 1
    assert zoo.create(tmp_path / "run")


def test_fine_tuning_with_a_teacher(tmp_path):
    recipe = load_recipe("dehaze_lite", steps=2, start="dehaze_lite")
    changes = {
        "data": recipe.data.model_copy(update={"batch": 2, "patch": [32, 40]}),
        "loss": HazeLoss(l1=1, teacher="dmshn"),
    }
    status = train(recipe.model_copy(update=changes), haze_set(tmp_path / "mine"), tmp_path / "run")
    assert status.scores["mine"] > 13
    assert not torch.equal(
        zoo.create(tmp_path / "run").head.weight, zoo.create("dehaze_lite").head.weight
    )


@pytest.mark.parametrize("name", ["svc_d", "svc3", "svc7", "rb_egb", "svc_egb"])
def test_variants_grow_from_rb_unchanged(name):
    frame = torch.rand(1, 1, 12, 10)
    torch.testing.assert_close(
        starting_network(load_recipe(name))(frame), zoo.create("rb")(frame), atol=1e-4, rtol=1e-3
    )


@pytest.mark.parametrize("name", ["dmphn_1_2_4", "dmshn"])
def test_dehazers_start_near_the_identity(name):
    photo = torch.rand(1, 3, 16, 16)
    assert (starting_network(load_recipe(name))(photo) - photo).abs().mean() < 0.03


def test_the_papers_losses(monkeypatch):
    red, green = torch.eye(3)[:2].view(2, 1, 3, 1, 1).expand(2, 1, 3, 16, 16)
    assert losses.Objective(load_recipe("paper_rb").loss)(red, green).item() == pytest.approx(
        2 / 3 + 0.1
    )

    timm = pytest.importorskip("timm")
    vgg = torch.nn.Module()
    vgg.features = timm.models.VGG(timm.models.vgg.cfgs["vgg16"], mlp_ratio=0.01).features
    monkeypatch.setattr(losses, "pretrained", lambda name: vgg)
    objective = losses.Objective(load_recipe("paper_dmshn").loss)
    assert (
        sum(isinstance(layer, torch.nn.Conv2d) for layer in objective.perceptual.features) == 10
    )  # conv4_3
    expected = 0.6 * 2 / 3 + 0.4 * 2 / 3 + 6e-3 * objective.perceptual(red, green)
    assert objective(red, green).item() == pytest.approx(expected.item())
    assert losses.total_variation(
        torch.tensor([[[[0.0, 3], [4, 3]]]]), None
    ).item() == pytest.approx(10**0.5 + 4)


def test_capture_noise_follows_the_model():
    torch.manual_seed(0)
    frame = capture.capture(torch.full((1, 3, 400, 400), 0.02))[0, 0]
    for rows, level in ((frame[1::4], 0.02), (frame[2::4], 0.32)):
        assert rows.mean().item() == pytest.approx(level, rel=0.01)
        assert rows.var().item() == pytest.approx(1e-4 * level + 9e-8, rel=0.05)
    torch.testing.assert_close(frame * 4095, (frame * 4095).round())


def test_haze_is_measured_from_a_pair():
    clear = torch.rand(1, 3, 128, 128)
    transmission, veil = haze.measured_haze(clear * 0.4 + 0.5, clear)
    assert (transmission - 0.4).abs().max() < 0.01
    assert (veil - 0.5).abs().max() < 0.01


def test_recorded_captures_keep_their_phase(scenes, tmp_path, cli):
    for scene in scenes.iterdir():
        cli("simulate", scene, "-o", tmp_path / "set", "--ratio", 4)
    for patch in ([16, 24], [64, 100]):
        data = HdrData(batch=32, patch=patch, turn=1, vary=1, zoom=[0.5, 2])
        (frame, ratio), truth = HDR.training.batch(
            fill_pool(find_sets(tmp_path / "set", HDR.examples, []), HDR.training.pooled, data, ""),
            data,
        )
        assert ratio.unique().tolist() == [4]
        assert (frame - capture.capture(truth, 4, noise=0)).abs().max() < 0.06


def test_sets_are_mixed_by_weight_within_the_memory_budget(tmp_path):
    haze_set(tmp_path / "pairs", 12, (200, 200))
    for path in (haze_set(tmp_path / "photos", 3) / "hazy").iterdir():
        path.unlink()
    (tmp_path / "photos" / "hazy").rmdir()
    data = HazeData(batch=64, patch=[16, 16], memory_mb=1, weights={"pairs": 3})
    pool = fill_pool(find_sets(tmp_path, DEHAZE.examples, []), DEHAZE.training.pooled, data, "")
    assert pool.pixels.nbytes <= 2**20
    assert not pool.complete
    shares = pool.cumulative_share.diff(prepend=torch.zeros(1))
    assert shares[pool.recorded > 0].sum().item() == pytest.approx(0.75)
    (hazy,), clear = DEHAZE.training.batch(pool, data)
    assert (hazy - clear).abs().amax((1, 2, 3)).min() > 0  # clear photos got synthetic haze


@pytest.mark.parametrize(
    ("model", "start"),
    [("svc_egb", "rb_egb"), ("svc3", "svc7"), ("rb", "svc_egb"), ("svc5", "svc_egb")],
)
def test_a_start_that_would_change_the_output_is_refused(model, start):
    with pytest.raises(TrainingError, match=f"{model} can't start from {start}"):
        starting_network(load_recipe(model, start=start))


def test_validation_uses_the_recipes_ratio(recipe, scenes):
    recipe.write_text(TINY.replace("[data]", "[data]\nratio = 4"))
    validator = Validator(find_sets(scenes, HDR.examples, []), load_recipe(recipe))
    (_, example), *_ = validator.cases
    frame, truth, (ratio,) = example.input, example.truth, example.others
    red = np.s_[2::4, ::2, 0]  # of the long rows
    assert ratio == 4
    assert frame[red] == pytest.approx((4 * truth[red]).clip(0, 1), abs=0.04)


@pytest.mark.parametrize("name", ["checkpoint.pt", "tfevents"])
def test_a_full_disk_is_one_line(name, recipe, scenes, tmp_path, cli, monkeypatch):
    opener = Path.open

    def full(path, mode="r", *others, **keywords):
        is_hit = path.suffix == ".pt" if name == "checkpoint.pt" else name in path.name
        return opener(
            Path("/dev/full") if is_hit and mode in ("wb", "ab") else path,
            mode,
            *others,
            **keywords,
        )

    monkeypatch.setattr(Path, "open", full)
    (line,) = cli("train", recipe, "--data", scenes, "--out", tmp_path / "run", code=1).errors
    assert name in line
    assert "No space left" in line


def test_a_run_from_the_first_release_resumes_under_its_recipes_name(tmp_path, cli):
    data, run = haze_set(tmp_path / "set"), tmp_path / "run"
    recipe = load_recipe("dehaze_lite.v1", steps=1, start="dehaze_lite.v1", gentle=False)
    folder = RunFolder(
        run, recipe.model_copy(update={"options": {}}), find_sets(data, DEHAZE.examples, [])
    )
    net = zoo.create("dehaze_lite.v1")
    folder.save({
        "identity": net.identity.as_dict() | {"options": {}}, "net": net.state_dict(), "average": net.state_dict(),
        "optimisers": [{}, {}], "scaler": None, "status": {"step": 1, "best": 1.0},
    })  # fmt: skip
    cli(
        "train",
        "dehaze_lite",
        "--start",
        "dehaze_lite.v1",
        "--data",
        data,
        "--out",
        run,
        "--steps",
        2,
    )
    assert summary(run)["step"] == 2
    assert zoo.create(run).identity.options.revision == 1


def test_fine_tuning_can_be_judged(tmp_path, cli):
    data, run = haze_set(tmp_path / "mine"), tmp_path / "run"
    small = ["--set", "data.batch=2", "--set", "data.patch=[32, 32]", "--steps", 2]
    done = cli("train", "dehaze_lite", "--start", "dehaze_lite", "--data", data, "-o", run, *small)
    record = summary(run)
    assert f"Before the first step: mine {record['first_scores']['mine']:.2f} dB" in done.err
    assert "not trained on" not in done.err
    assert record["best"] == record["best_scores"]["mine"] != record["best_scores"]["clear photos"]
    assert record["recipe"]["data"]["patch"] == [32, 32]
    assert record["recipe"]["optimiser"]["rate"] == pytest.approx(1e-4)
    assert done.out.splitlines()[2].split()[0] == "mine"


def test_only_a_rate_meant_for_fresh_weights_is_lowered(recipe):
    def rate(*arguments, **flags):
        return load_recipe(*arguments, **flags).optimiser.rate

    assert rate("svc_egb") == 8e-4 > rate("svc_egb", start="svc_egb")
    assert rate("rb", {"optimiser.rate": 1e-3}, start="rb") == 1e-3
    assert rate(recipe, start="svc_lite") == 3e-3


def test_any_key_can_be_set(recipe):
    texts = ["options.blocks=2", "optimiser.kind=adam", "loss.pu21=False", "data.weights.my.set=2"]
    changed = load_recipe(recipe, parse_changes(texts))
    assert (changed.options, changed.optimiser.kind) == ({"width": 16, "blocks": 2}, "adam")
    assert not changed.loss.pu21
    assert changed.notes(["other"]) == ["In data.weights, but not trained on: my.set"]
    for text, message in (
        ("data.bacth=1", "unknown key"),
        ("steps", "key=value"),
        ("steps.a=1", "not a table"),
    ):
        with pytest.raises(InputError, match=message):
            load_recipe(recipe, parse_changes([text]))


def test_another_tasks_key_at_its_default_is_passed_over(recipe):
    assert load_recipe(recipe, {"data.clear": 0, "loss.judge": 0}) == load_recipe(recipe)
