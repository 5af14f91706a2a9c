"""Running a vendor's tool in a process of its own, which may be another environment's."""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...errors import ExportError, UnavailableError
from ...strategies import Inputs
from .table import Target

_COLOURS = re.compile(r"\x1b\[[\d;]*m")
# Compilers log errors that they then don't return.
_ERROR = re.compile(r"^(E |E\d{4} |ERROR|Error)|\[E:|\[ ?ERROR ?\]|<E>")
NO_DEVICE = 3  # a script's exit status


@dataclass(frozen=True)
class Outcome:
    operators: int
    on_cpu: list[str]
    outputs: list[np.ndarray]
    remark: str = ""


def python_for(target: Target) -> str:
    python = os.environ.get(target.python_variable) or sys.executable
    probe = f"import importlib.util as u; exit(not u.find_spec({target.package!r}))"
    try:
        is_there = not subprocess.run([python, "-P", "-c", probe], capture_output=True).returncode
    except OSError as error:
        raise UnavailableError(f"{target.python_variable} is {python}: {error.strerror}") from error
    if not is_there:
        raise UnavailableError(f"the tool for {target.name} is not installed; run {target.install}")
    return python


def run_tool(
    target: Target, python: str, graph: Path, cases: Sequence[Inputs], compiled: Path | None = None
) -> Outcome:
    """A script reads `cases.npz` in its working folder, and writes `report.json` and `outputs.npz`."""
    with tempfile.TemporaryDirectory(prefix="zoo-") as name:
        folder = Path(name)
        stacks = [np.stack(each) for each in zip(*cases, strict=True)]
        np.savez(folder / "cases.npz", *stacks)
        script = Path(__file__).with_name("tools") / target.script
        done = subprocess.run(
            [python, "-P", script, graph.absolute(), (compiled or folder / "compiled").absolute()],
            cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace",
        )  # fmt: skip
        lines = [
            line.strip() for line in _COLOURS.sub("", done.stdout).splitlines() if line.strip()
        ]
        if done.returncode == NO_DEVICE:
            raise UnavailableError(
                f"{target.name} found no GPU; install a Vulkan driver, or Mesa's lavapipe as in docs/devices.md"
            )
        errors = [line for line in lines if _ERROR.search(line)]
        if done.returncode or errors:
            cause = (
                "; ".join(errors[:3] or lines[-1:])[:400]
                or f"it stopped with status {done.returncode}"
            )
            raise ExportError(f"the tool for {target.name} reports: {cause}")
        report = json.loads((folder / "report.json").read_bytes())
        outputs = list(np.load(folder / "outputs.npz").values()) if cases else []
    return Outcome(outputs=outputs, **report)
