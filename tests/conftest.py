import os
import socket
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

# Before anything reads them. The workers of one run inherit, and so share, the export cache.
if "PYTEST_XDIST_WORKER" not in os.environ:
    _scratch = tempfile.TemporaryDirectory(prefix="zoo-tests-")
    _cache = os.environ.get(
        "ZOO_TEST_CACHE", f"{_scratch.name}/zoo"
    )  # to keep exports between runs
    os.environ |= {"ZOO_CACHE": _cache, "HF_HOME": f"{_scratch.name}/hf"}
for _name in ("ZOO_MIRROR", "HF_TOKEN", "HF_HUB_CACHE"):
    os.environ.pop(_name, None)
os.environ |= {"HF_HUB_OFFLINE": "1", "NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}
os.environ["OMP_NUM_THREADS"] = "1"
if not os.environ.get("ZOO_TEST_GPU"):
    os.environ["CUDA_VISIBLE_DEVICES"] = ""

import torch  # noqa: E402

from zoo.cli import main  # noqa: E402
from zoo.registry import ARCHITECTURES, all_tasks  # noqa: E402


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    lookup = socket.getaddrinfo

    def guarded(host, *args, **keywords):
        assert host in ("127.0.0.1", "localhost"), f"a test tried to reach {host}"
        return lookup(host, *args, **keywords)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)


@pytest.fixture(autouse=True)
def seeded():
    """A test with a tolerance must see the same numbers in every run and every order."""
    torch.manual_seed(0)


@pytest.fixture(autouse=True)
def only_the_zoos_models():
    before = [(table, dict(table)) for table in (ARCHITECTURES, all_tasks())]
    yield
    for table, entries in before:
        table.clear()
        table.update(entries)


@pytest.fixture(scope="session")
def data():
    """Third-party data, which the repository can't carry."""
    folder = Path(os.environ.get("ZOO_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("ZOO_TEST_DATA is not set")
    return folder


@dataclass
class Done:
    code: int
    out: str
    err: str

    @property
    def errors(self):
        return [line for line in self.err.splitlines() if line.startswith("error: ")]


@pytest.fixture
def cli(monkeypatch, capsys):
    """Run the command in this process, and check its exit status."""

    def run(*arguments, code=0):
        monkeypatch.setattr(sys, "argv", ["zoo", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        done = Done(stop.value.code or 0, *capsys.readouterr())
        assert done.code == code, done.err
        return done

    return run
