"""Tune the dehazer's 8-bit core: python train/integer.py DATA [STEPS]. Then run `make graphs`."""

import sys
from pathlib import Path
from statistics import fmean

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from zoo.train.integer import tune

# The finest levels and the heads, where rounding costs the most.
LAYERS = (
    *(f"net.decoder.{part}.{level}" for part in ("lateral", "scene_bias", "mix", "narrow") for level in range(3)),
    "net.edges", "net.refine", "veil", "shift", "matrix", "flat", "boosted",
)  # fmt: skip

losses = []
for step, loss in enumerate(
    tune("dehaze_lite", Path(sys.argv[1]), int((*sys.argv, 1200)[2]), LAYERS), 1
):
    losses.append(loss)
    if step % 100 == 0:
        print(f"Step {step}: {255 * fmean(losses[-100:]):.2f} levels from float", flush=True)
