"""LiteRT, through litert-torch and the quantiser that comes with it."""

import re
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import require
from ..registry.identity import METADATA_KEY
from .int8 import Plan
from .job import Job

LEVELS = 127
# Where LiteRT's layouts keep PyTorch's axes.
_TORCH_ORDER = {"CONV_2D": (0, 3, 1, 2), "DEPTHWISE_CONV_2D": (3, 0, 1, 2)}


def _to_fp16(quantizer: Any) -> dict[str, Any]:
    from ai_edge_quantizer.qtyping import TFLOperationName as Operation

    for kind in (*_TORCH_ORDER, "CONV_2D_TRANSPOSE"):
        quantizer.add_weight_only_config(".*", Operation[kind], 16, algorithm_key="float_casting")
    return {}


def _to_int8(quantizer: Any, content: bytes, plan: Plan) -> dict[str, Any]:
    """Select the plan's layers, and return its ranges as the quantiser's calibration."""
    from ai_edge_quantizer.utils import tfl_flatbuffer_utils as flat

    model = flat.read_model(content)
    tensors, inputs, outputs = model.subgraphs[0].tensors, {}, {}
    kernels = []
    for operator in model.subgraphs[0].operators:
        kind = flat.TFL_OP_CODE_TO_NAME.get(model.operatorCodes[operator.opcodeIndex].builtinCode)
        if kind not in _TORCH_ORDER:
            continue
        source, weights, result = (tensors[i] for i in (*operator.inputs[:2], *operator.outputs))
        floats = flat.get_tensor_data(weights, model.buffers).transpose(_TORCH_ORDER[kind])
        kernels.append(floats.tobytes())
        if layer := plan.layers.get(kernels[-1]):
            name = flat.get_tensor_name(result)
            inputs[flat.get_tensor_name(source)], outputs[name] = (
                layer.input_range,
                layer.output_range,
            )
            quantizer.add_static_config(f"^{re.escape(name)};$", kind, 8, 8)
    plan.check_written(kernels)
    # Where the two meet, the next layer's is the one after the activation.
    return {
        name: {
            "min": np.full((1,) * 4, low, np.float32),
            "max": np.full((1,) * 4, high, np.float32),
        }
        for name, (low, high) in (outputs | inputs).items()
    }


def convert(job: Job, path: Path) -> None:
    converter = require("litert_torch", "litert")
    converter.convert(job.module, job.example()).export(str(path))
    if job.info.precision != "fp32":
        content = path.read_bytes()
        quantizer = require("ai_edge_quantizer.quantizer", "litert").Quantizer(content)
        ranges = _to_int8(quantizer, content, job.plan) if job.plan else _to_fp16(quantizer)
        path.write_bytes(quantizer.quantize(ranges).quantized_model)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr(METADATA_KEY, job.info.to_json())
