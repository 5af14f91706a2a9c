"""Run the HDR paper's comparison: python eval/ablation.py HDR_DATA RUNS_FOLDER."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from zoo.tasks.hdr.ablation import run

for line in run(Path(sys.argv[1]), Path(sys.argv[2])):
    print(line, flush=True)
