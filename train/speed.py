"""Time the trainer beside a plain float32 loop: python train/speed.py RECIPE DATA."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from zoo.bench.training import TrainingSpeed
from zoo.train.recipe import load_recipe

print(TrainingSpeed(load_recipe(sys.argv[1]), Path(sys.argv[2])).measure())
