import ast
import json
import re
import sysconfig
import tomllib
import venv
import zipfile
from importlib import metadata
from pathlib import Path

import pytest
from helpers import ROOT, counts, expose, hazy_bytes, python, save, scene

import zoo

# Imports may only point toward the start of this list.
ROOMS = [
    "errors", "apart", "files", "overlap", "tables", "conditions", "registry", "media", "strategies", "nets",
    "metrics", "datasets", "runtimes", "export", "restore", "train", "evaluate", "bench", "hub", "demo",
    "cli", "manual", "tasks", "__main__",
]  # fmt: skip
# The registry's rows, and the package's face, which offers one task's function under its first name.
MAY_NAME = [
    "tasks",
    "registry/architectures.py",
    "registry/options.py",
    "registry/tags.py",
    "__init__.py",
]
PIP = ["-m", "pip", "--disable-pip-version-check", "-q"]


def run_time_nodes(node):
    if not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        yield node
        for child in ast.iter_child_nodes(node):
            yield from run_time_nodes(child)


def test_only_tasks_and_rows_name_a_task_or_a_model():
    # High dynamic range is also a kind of photo, and `.hdr` a file format.
    names = "|".join(
        ["(?i:[a-z]*haz[ey])", '(?<=")hdr(?=")', "Hdr", "tasks.hdr", *zoo.list_models()]
    )
    for file in (ROOT / "zoo").rglob("*.py"):
        if not any(file.is_relative_to(ROOT / "zoo" / place) for place in MAY_NAME):
            text = re.sub(r'open\("rb"\)|[ (]rb"', "", file.read_text())
            assert not re.findall(rf"\b(?:{names})(?![a-z])", text), file


def test_imports_point_one_way():
    for file in (ROOT / "zoo").rglob("*.py"):
        parts = file.relative_to(ROOT / "zoo").with_suffix("").parts
        for node in run_time_nodes(ast.parse(file.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module and parts != ("__init__",):
                room = node.module.partition(".")[0]
                assert node.level or room != "zoo", f"{file}: torch.hub needs relative imports"
                assert node.level != len(parts) or ROOMS.index(room) <= ROOMS.index(parts[0]), (
                    file,
                    room,
                )


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    python(*PIP, "wheel", "--no-deps", "--no-build-isolation", "--no-index", "-w", folder, ROOT)
    return next(folder.iterdir())


def environment(folder, source, packages=None):
    """A new environment with the zoo and links to installed packages, so that nothing is downloaded."""
    venv.create(folder)
    site = Path(sysconfig.get_path("purelib", vars={"base": folder}))
    python(
        *PIP, "install", "--no-deps", "--no-build-isolation", "--no-index", "--target", site, source
    )
    wanted = map(metadata.distribution, packages) if packages else metadata.distributions()
    for package in wanted:
        for name in (
            {file.parts[0] for file in package.files} if package.name != "clearshot-zoo" else ()
        ):
            if not (site / name).exists():
                (site / name).symlink_to(package.locate_file(name))
    return folder / "bin" / "python"


def test_the_wheel_holds_only_the_package(wheel):
    names = zipfile.ZipFile(wheel).namelist()
    assert {name.partition("/")[0] for name in names} == {
        "zoo",
        f"clearshot_zoo-{zoo.__version__}.dist-info",
    }
    assert {
        "zoo/py.typed",
        "zoo/data/train/recipes/rb.toml",
        "zoo/tasks/dehaze/page/app.js",
    } <= set(names)


def test_the_device_install_runs_the_edge_models_without_torch(tmp_path):
    project = tomllib.loads((ROOT / "device/pyproject.toml").read_text())["project"]
    main = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert set(project["dependencies"]) < set(main["dependencies"])
    listed = [re.match(r"[\w.-]+", line)[0] for line in project["dependencies"]]
    for name in listed:  # grows as it goes, to take in their own requirements
        needs = (line for line in metadata.requires(name) or [] if ";" not in line)
        listed += {re.match(r"[\w.-]+", line)[0] for line in needs} - set(listed)
    assert not {"torch", "av", "pillow-heif"} & set(listed)
    executable = environment(tmp_path / "env", ROOT / "device", listed)
    save(tmp_path / "a.jpg", hazy_bytes())
    save(tmp_path / "b.png", counts(expose(scene())))

    def run(*arguments):
        settings = {"cwd": tmp_path, "executable": executable, "ZOO_CACHE": tmp_path / "cache"}
        return python("-m", "zoo", *arguments, check=False, **settings)

    for arguments in (
        ["dehaze", "a.jpg"],
        ["hdr", "b.png", "--format", "jpg", "--precision", "auto"],
    ):
        assert (done := run(*arguments)).returncode == 0, done.stderr
    assert (tmp_path / "a-clear.jpg").exists() and (tmp_path / "b-hdr.jpg").exists()
    done = run("bench", "dehaze_lite", "svc_lite", "svc_nano", "--size", "64x64", "--json")
    assert [row["median_ms"] > 0 for row in json.loads(done.stdout)["results"]] == [True] * 3
    assert not (tmp_path / "cache" / "graphs").exists()
    assert "torch is not installed" in run("dehaze", "a.jpg", "-o", "c.jpg", "-m", "dmshn").stderr


def test_the_package_is_under_60_mb(wheel):
    assert sum(entry.file_size for entry in zipfile.ZipFile(wheel).infolist()) < 60e6


@pytest.mark.heavy
@pytest.mark.parametrize("kind", ["wheel", "git"])
def test_an_installed_package_works_offline(kind, wheel, tmp_path):
    executable = environment(tmp_path / "env", wheel if kind == "wheel" else f"git+{ROOT.as_uri()}")
    code = f"""
import zoo, zoo.train.recipe, zoo.evaluate.quality
assert zoo.__file__.startswith({str(tmp_path)!r})
assert all(map(zoo.create, zoo.list_models()))
assert zoo.train.recipe.load_recipe("paper_rb") and zoo.evaluate.quality.published_scores()
"""
    for arguments in (
        ["-c", code],
        ["-m", "zoo", "demo"],
        ["-m", "zoo", "export", "svc3", "-o", "m.onnx"],
    ):
        python(*arguments, cwd=tmp_path, executable=executable, ZOO_CACHE=tmp_path / "cache")
    assert (tmp_path / "m.onnx").exists()
    assert (tmp_path / "zoo-demo" / "hdr.jpg").exists()
