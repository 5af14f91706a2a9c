"""OpenVINO's IR: an .xml file and a .bin file."""

from pathlib import Path

from ..errors import require
from ..registry.identity import METADATA_KEY
from . import onnx
from .job import Job


def convert(job: Job, path: Path) -> None:
    openvino = require("openvino", "openvino")
    int8 = job.info.precision == "int8"
    graph = onnx.in_int8(job, round_outputs=False) if int8 else onnx.simplified(job)
    model = openvino.Core().read_model(graph.SerializeToString())
    model.set_rt_info(job.info.to_json(), [METADATA_KEY])
    # bf16 is a way to run the float32 file, which the runner reads from the metadata.
    openvino.save_model(model, path, compress_to_fp16=job.info.precision == "fp16")
