"""Writing an 8-bit plan into ncnn's two files."""

import io
import math
import struct

import numpy as np

from .int8 import Plan

LEVELS = 127
FEW_WEIGHTS = 200  # a core's smallest layers carry the picture, which 127 levels would band
_INT8_TAG = struct.pack("<I", 0x000D4B38)


def to_int8(param: str, weights: bytes, plan: Plan) -> tuple[str, bytes]:
    """The .bin file has no index: each layer's line says how much of it is that layer's."""
    lines, source, parts = param.splitlines(), io.BytesIO(weights), []
    kernels = []
    for number, line in enumerate(lines):
        kind, *words = line.split()
        keys = dict(word.split("=") for word in words if "=" in word)
        if kind == "MemoryData":
            parts.append(source.read(4 * math.prod(int(keys.get(key, 1)) for key in "012")))
        elif kind in ("Convolution", "ConvolutionDepthWise"):
            tag, kernel = source.read(4), source.read(4 * int(keys["6"]))
            bias = source.read(4 * int(keys["0"]) * int(keys["5"]))
            kernels.append(kernel)
            layer = plan.layers.get(kernel)
            if layer and not (plan.ranges and layer.weights.size < FEW_WEIGHTS):
                lines[number] += " 8=1"
                tag, kernel = _INT8_TAG, layer.weights.tobytes() + bytes(-layer.weights.size % 4)
                # It has no zero points, and stores the reciprocals of the scales.
                scales = np.append(1 / layer.scales, LEVELS / np.abs(layer.input_range).max())
                bias += scales.astype("<f4").tobytes()
            parts += [tag, kernel, bias]
    if source.read():
        raise ValueError("it has weights in a kind of layer that can't be quantised")
    plan.check_written(kernels)
    return "\n".join(lines) + "\n", b"".join(parts)
