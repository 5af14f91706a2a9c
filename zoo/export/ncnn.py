"""ncnn, through pnnx: a .param file, a .bin file and our metadata."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import torch

from ..errors import ExportError, require
from ..runtimes.ncnn import metadata_path, weights_path
from .job import Job


def convert(job: Job, path: Path) -> None:
    pnnx = require("pnnx", "ncnn")
    # pnnx keeps a size open if it differs between two examples.
    examples = [job.example()] if job.info.size else [job.example(), job.example(size=(121, 87))]
    shapes = [
        ",".join(str(list(x.shape)).replace(" ", "") for x in example) for example in examples
    ]
    arguments = [
        f"{key}={value}" for key, value in zip(("inputshape", "inputshape2"), shapes, strict=False)
    ]
    with tempfile.TemporaryDirectory() as folder:
        torch.jit.trace(job.module, examples[0], check_trace=False).save(f"{folder}/net.pt")
        # Its Python wrapper ignores failures and leaves files in the working folder.
        command = [
            pnnx.EXEC_PATH,
            "net.pt",
            *arguments,
            f"fp16={int(job.info.precision == 'fp16')}",
        ]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        if done.returncode:
            raise ExportError(f"pnnx failed: {' '.join(done.stderr.splitlines()[-2:])}")
        shutil.move(f"{folder}/net.ncnn.param", path)
        shutil.move(f"{folder}/net.ncnn.bin", weights_path(path))
    metadata_path(path).write_text(job.info.to_json())
