"""OpenVINO's IR: an .xml file and a .bin file."""

from pathlib import Path

from ..errors import require
from ..registry.identity import METADATA_KEY
from . import onnx, onnx_int8, onnx_integer
from .job import Job

LEVELS, INTEGERS = onnx.LEVELS, onnx.INTEGERS


def convert(job: Job, path: Path) -> None:
    openvino = require("openvino", "openvino")
    graph = onnx.simplified(job)
    if job.info.grids:
        graph = onnx_integer.to_integer(graph, job)
    elif job.plan:
        graph = onnx_int8.to_int8(graph, job.plan, round_outputs=False)
    model = openvino.Core().read_model(graph.SerializeToString())
    model.set_rt_info(job.info.to_json(), [METADATA_KEY])
    # bf16 is a way to run the float32 file, which the runner reads from the metadata.
    openvino.save_model(model, path, compress_to_fp16=job.info.precision == "fp16")
