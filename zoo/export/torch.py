"""`torch.export`'s archive, the input of AOTInductor and ExecuTorch."""

from pathlib import Path

import torch

from ..registry.identity import METADATA_KEY
from .decomposed import decomposed
from .job import Job

LEVELS, INTEGERS = 127, None


def convert(job: Job, path: Path) -> None:
    free = torch.export.Dim.AUTO
    # Without this, PyTorch assumes that no size is ever 1 and guards against small pictures.
    with torch.fx.experimental._config.patch(backed_size_oblivious=True):  # type: ignore[attr-defined]
        program = torch.export.export(
            decomposed(job.plan) if job.plan else job.module,
            job.example(batch=2),
            dynamic_shapes=job.dynamic_shapes(free, free, free),
        )
    program.example_inputs = None
    for node in program.graph.nodes:
        node.meta.pop("stack_trace", None)  # it names local paths
    torch.export.save(program, path, extra_files={METADATA_KEY: job.info.to_json()})
