"""Arm's Vela compiler, which can't execute.

It runs in the tool's environment, as `vendor.run_tool` describes, and so imports nothing of the zoo.
"""

import csv
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path


def main(graph: str, compiled: str) -> None:
    command = [sys.executable, "-m", "ethosu.vela", graph, "--accelerator-config", "ethos-u85-256"]
    done = subprocess.run(
        [*command, "--show-cpu-operations", "--output-dir", "out"],
        stdout=subprocess.PIPE,
        text=True,
    )
    print(done.stdout)
    if done.returncode:
        sys.exit(done.returncode)
    counts = dict(re.findall(r"^(CPU|NPU) operators = (\d+)", done.stdout, re.MULTILINE))
    named = re.findall(r"^\s+CPU: (\w+)", done.stdout, re.MULTILINE)
    shutil.move(next(Path("out").glob("*.tflite")), compiled)
    with next(Path("out").glob("*summary*.csv")).open() as file:
        cycles = float(next(csv.DictReader(file))["cycles_total"])
    report = {
        "operators": sum(map(int, counts.values())),
        "on_cpu": named or ["unnamed"] * int(counts["CPU"]),
        "remark": f"Vela estimates {cycles / 1e6:.1f} million cycles",
    }
    Path("report.json").write_text(json.dumps(report))


if __name__ == "__main__":
    main(*sys.argv[1:])
