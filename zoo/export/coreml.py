"""Core ML's ML Program package."""

from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..errors import require
from ..registry.identity import METADATA_KEY
from .decomposed import decomposed
from .job import Job

LEVELS, INTEGERS = 127, None


def convert(job: Job, path: Path) -> None:
    tools = require("coremltools", "coreml")
    example, info = job.example(), job.info
    no_alias: dict[Any, Any] = {torch.ops.aten.alias.default: torch.clone}  # the converter lacks it
    model = tools.convert(
        torch.export.export(
            decomposed(job.plan) if job.plan else job.module, example
        ).run_decompositions(no_alias),
        inputs=[
            tools.TensorType(name, tensor.shape, dtype=np.float32)
            for name, tensor in zip(info.input_names, example, strict=True)
        ],
        outputs=[tools.TensorType(info.output_name, dtype=np.float32)],
        compute_precision=tools.precision.FLOAT16
        if info.precision != "fp32"
        else tools.precision.FLOAT32,
        minimum_deployment_target=tools.target.iOS17 if job.plan else tools.target.iOS16,
        skip_model_load=True,
    )
    model.user_defined_metadata[METADATA_KEY] = info.to_json()
    model.save(str(path))
