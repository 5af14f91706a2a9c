"""Export each edge model for each accelerator, and fill `targets.json`: python export/targets.py [MODEL[:TARGET] ...]."""

import json
import sys
import tempfile
from itertools import product
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import zoo
from zoo.export.targets import TARGETS, export_for

# The papers' networks are checked on the CPU too, which takes minutes at 1080p.
SIZES = dict.fromkeys(("dehaze_lite", "svc_lite", "svc_nano")) | dict.fromkeys(
    ("dmphn_1_2_4", "svc_egb"), (96, 128)
)
RESULTS = Path(__file__).with_suffix(".json")

for model, _, only in (word.partition(":") for word in sys.argv[1:] or SIZES):
    net, rows = zoo.create(model), []
    for name, target in TARGETS.items():
        if only in ("", name) and (net.identity.options.has_edge_core or target.other_precision):
            with tempfile.TemporaryDirectory() as folder:
                report = export_for(net, name, Path(folder, "model"), size=SIZES[model])
            is_half = report.info.precision != "int8"
            rows.append({
                "model": net.identity.name, "target": name, "precision": "fp16" if is_half else "int8",
                "size": report.info.size, "operators": report.operators, "distance": round(report.distance, 1),
                "emulated": report.emulated, "bytes": report.bytes, "remark": report.remark,
            })  # fmt: skip
            print(rows[-1], flush=True)
    known = json.loads(RESULTS.read_text())["rows"] if RESULTS.exists() else []
    latest = {(row["model"].partition(".")[0], row["target"]): row for row in known + rows}
    rows = [latest[pair] for pair in product(SIZES, TARGETS) if pair in latest]
    RESULTS.write_text(json.dumps({"format": 1, "rows": rows}, indent=1) + "\n")
