"""Fill `quality.json`: python eval/measure.py DATA ["name.tag [runtime precision]" ...]."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from zoo.evaluate.quality import measure

for finished in measure(Path(sys.argv[1]), sys.argv[2:]):
    print(finished, flush=True)
