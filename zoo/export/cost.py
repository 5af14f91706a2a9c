"""Parameters and multiply-accumulates. Elementwise work and resizing are not counted."""

import copy
import math
from pathlib import Path

import onnx
import onnxsim
import torch
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

from ..runtimes.graph import Cost
from .job import Job

SIDES = (128, 256)  # every network's multiple divides both


def count(module: nn.Module) -> int:
    return sum(parameter.numel() for parameter in module.parameters())


@torch.no_grad()
def operations(job: Job, size: tuple[int, int]) -> int:
    """Of one call at that size, or at the graph's own if it has one."""

    def counted(module: nn.Module, device: str) -> int:
        with FlopCounterMode(display=False) as counter:
            module(*(x.to(device) for x in job.example(size=size)))
        return counter.get_total_flops() // 2

    try:
        return counted(copy.deepcopy(job.module).to("meta"), "meta")
    except (RuntimeError, NotImplementedError):  # a user's module may read values, so it has to run
        return counted(job.module, "cpu")


def cost_of(job: Job, parameters: int) -> Cost:
    """What an exported file keeps, since it may be read where its module can't be built."""
    small, large = (operations(job, (side, side)) for side in SIDES)
    per_pixel = (large - small) / (SIDES[1] ** 2 - SIDES[0] ** 2)
    return Cost(parameters, per_pixel, round(small - per_pixel * SIDES[0] ** 2))


def onnx_counts(path: Path, shape: list[int]) -> tuple[int, int]:
    """The parameters and the multiply-accumulates of anyone's file, whose first input has `shape`."""
    model = onnx.load(path)
    floats = (onnx.TensorProto.FLOAT, onnx.TensorProto.FLOAT16, onnx.TensorProto.DOUBLE)
    weights = {
        name
        for node in model.graph.node
        if node.op_type not in ("Resize", "Clip", "Pad")
        for name in node.input
    }
    parameters = sum(
        math.prod(each.dims)
        for each in model.graph.initializer
        if each.name in weights and each.dims and (each.data_type in floats or len(each.dims) > 1)
    )
    fixed, _ = onnxsim.simplify(model, overwrite_input_shapes={model.graph.input[0].name: shape})
    graph = onnx.shape_inference.infer_shapes(fixed, data_prop=True).graph
    shapes = {each.name: list(each.dims) for each in graph.initializer} | {
        each.name: [side.dim_value for side in each.type.tensor_type.shape.dim]
        for each in (*graph.input, *graph.value_info, *graph.output)
    }
    total = 0
    for node in graph.node:
        first, result = (shapes.get(name, [0]) for name in ([*node.input, ""][0], node.output[0]))
        kernel = (
            node.input[3 if node.op_type == "QLinearConv" else 1] if "Conv" in node.op_type else ""
        )
        taps = math.prod(shapes.get(kernel, [0, 0])[1:])
        if node.op_type in ("Conv", "QLinearConv", "ConvInteger"):
            total += math.prod(result) * taps
        elif node.op_type == "ConvTranspose":
            total += math.prod(first) * taps
        elif node.op_type == "MatMul":
            total += math.prod(result) * first[-1]
        elif node.op_type == "Gemm":
            total += math.prod(first) * result[-1]
    return parameters, total
