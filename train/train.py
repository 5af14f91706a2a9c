"""Train a model: the same as `zoo train`, from a clone that was never installed."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from zoo.cli import main

main("train")
