"""LiteRT, through litert-torch and the quantiser that comes with it."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import ExportError, require
from ..registry.identity import METADATA_KEY
from .int8 import Plan, Range
from .job import Job
from .litert_quirks import ForLiteRT
from .samples import probes

LEVELS, INTEGERS = 127, "int8"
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
    return {name: _ends(ends) for name, ends in (outputs | inputs).items()}


def _to_integer(quantizer: Any, content: bytes, job: Job) -> dict[str, Any]:
    """Select every operator, and return every tensor's range."""
    from ai_edge_litert.interpreter import Interpreter, OpResolverType
    from ai_edge_quantizer import recipe

    assert job.plan and job.plan.ranges
    plain = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    runner = Interpreter(None, content, experimental_op_resolver_type=plain, experimental_preserve_all_tensors=True)  # fmt: skip
    runner.allocate_tensors()
    source = runner.get_input_details()[0]["index"]
    made = {source, *(index for each in runner._get_ops_details() for index in each["outputs"])}
    tensors = {t["name"]: t for t in runner.get_tensor_details() if t["index"] in made}

    def tensors_of(probe: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
        runner.set_tensor(source, probe)
        runner.invoke()
        return ((name, runner.get_tensor(each["index"])) for name, each in tensors.items())

    ranges = job.plan.ranges.matched(probes(job.info), tensors_of)
    if absent := sorted(tensors.keys() - ranges.keys()):
        raise ExportError(f"the converter added a tensor that has no 8-bit range: {absent[0]}")
    quantizer.load_quantization_recipe(recipe.static_wi8_ai8())
    return {name: _ends(ends, len(tensors[name]["shape"])) for name, ends in ranges.items()}


def _ends(ends: Range, rank: int = 4) -> dict[str, np.ndarray]:
    return {
        key: np.full((1,) * rank, x, np.float32)
        for key, x in zip(("min", "max"), ends, strict=True)
    }


def convert(job: Job, path: Path) -> None:
    converter = require("litert_torch", "litert")
    converter.convert(ForLiteRT(job.module).eval(), job.example()).export(str(path))
    if job.info.precision != "fp32":
        content = path.read_bytes()
        quantizer = require("ai_edge_quantizer.quantizer", "litert").Quantizer(content)
        if job.info.grids:
            ranges = _to_integer(quantizer, content, job)
        else:
            ranges = _to_int8(quantizer, content, job.plan) if job.plan else _to_fp16(quantizer)
        path.write_bytes(quantizer.quantize(ranges).quantized_model)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr(METADATA_KEY, job.info.to_json())
