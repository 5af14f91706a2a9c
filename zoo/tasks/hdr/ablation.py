"""The HDR paper's comparison of its variants: each from scratch, on equal steps, without `phase_marks`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...files import project_file, write_bytes
from ...tables import table

RESULTS = "eval/ablation.json"
# Each with its PSNR in the paper's Tables II, III and VII, on VETHDR-Nikon.
PAPER = {
    "rb": 41.38, "opt_4_2": 41.61, "svc_d": 41.84, "svc3": 41.80, "svc5": 41.91, "svc7": 41.87,
    "rb_egb": 41.72, "svc_egb": 42.15,
}  # fmt: skip
REPEATED = "svc5"
# What a GPU changes in the recipe.
FULL = {"options.blocks": 16, "steps": 20_000, "data.patch": [64, 64], "optimiser.rate": 1e-3}


def run(data: Path, out: Path) -> Iterator[str]:
    """Train what `out` lacks, and score it on `data/test`. The table is `out/ablation.json`."""
    import torch

    from ...evaluate.folder import evaluate
    from ...nets import create
    from ...train.loop import train
    from ...train.recipe import load_recipe

    device, rows = "cuda" if torch.cuda.is_available() else "cpu", []
    for name, seed in [*((name, 0) for name in PAPER), (REPEATED, 1)]:
        changes: dict[str, Any] = {"seed": seed} | (FULL if device == "cuda" else {})
        changes |= {"options.first_layer": name} if name.startswith("opt") else {"model": name}
        recipe, folder = (
            load_recipe("ablation", changes),
            out / (f"{name}.seed{seed}" if seed else name),
        )
        train(recipe, data, folder)
        mean = evaluate(str(folder), data / "test", runtime="torch", device=device)["mean"]
        rows.append({
            "variant": name, "seed": seed, "blocks": recipe.options["blocks"], "steps": recipe.steps,
            "parameters": sum(each.numel() for each in create(folder).parameters()),
            **{metric: round(mean[metric], 4) for metric in ("pu_psnr", "pu_ssim")},
        })  # fmt: skip
        yield f"{folder.name}: {mean['pu_psnr']:.2f} dB"
    write_bytes(out / "ablation.json", json.dumps({"format": 1, "rows": rows}, indent=1).encode())
    yield as_table(rows)


def as_table(rows: list[dict[str, Any]]) -> str:
    headings = [
        "Variant",
        "Parameters",
        "PU-PSNR",
        "PU-SSIM",
        "Over `rb`",
        "Paper's PSNR",
        "Paper, over `rb`",
    ]
    return table(headings, (
        [
            f"`{row['variant']}`" + (f", seed {row['seed']}" if row["seed"] else ""),
            f"{row['parameters']:,}", f"{row['pu_psnr']:.2f}", f"{row['pu_ssim']:.3f}",
            f"{row['pu_psnr'] - rows[0]['pu_psnr']:+.2f}",
            f"{PAPER[row['variant']]:.2f}", f"{PAPER[row['variant']] - PAPER['rb']:+.2f}",
        ]
        for row in rows
    ))  # fmt: skip


def published_table() -> str:
    return as_table(json.loads(project_file(RESULTS).read_bytes())["rows"])
