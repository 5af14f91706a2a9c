"""Writes the cores that come with the package, so that the edge models run without torch or an export."""

import tempfile
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

from ..files import write_bytes
from ..nets import from_source
from ..registry import TAGS, resolve
from .pipeline import export


def compact(model: onnx.ModelProto, stored: list[np.ndarray]) -> bytes:
    """Kernels are kept as the half-precision ones that they came from. Runtimes widen them as they load."""
    graph = model.graph
    for tensor in list(graph.initializer):
        values, name = numpy_helper.to_array(tensor), tensor.name
        if values.dtype != np.float32 or values.ndim != 4 or values.size < 256:
            continue
        for kernel in (values, *(each for each in stored if each.shape == values.shape)):
            half = kernel.astype(np.float16)
            # Lowering may have scaled each output.
            sizes = (
                np.abs(x).max((1, 2, 3), keepdims=True) + np.float32(1e-30) for x in (values, half)
            )
            scale = np.divide(*sizes)
            if np.allclose(half * scale, values, rtol=1e-6, atol=0):
                tensor.CopyFrom(numpy_helper.from_array(half, f"{name}.half"))
                graph.initializer.append(numpy_helper.from_array(scale, f"{name}.scale"))
                graph.node.insert(
                    0, helper.make_node("Mul", [f"{name}.wide", f"{name}.scale"], [name])
                )
                widen = helper.make_node(
                    "Cast", [tensor.name], [f"{name}.wide"], to=onnx.TensorProto.FLOAT
                )
                graph.node.insert(0, widen)
                break
    graph.ClearField("value_info")
    return model.SerializeToString()


def bundle(names: list[str]) -> None:
    for source in map(resolve, names or [name for name, tag in TAGS.items() if tag.graphs]):
        net = from_source(source)
        stored = [tensor.detach().numpy() for tensor in net.stored().values()]
        for precision, path in source.graphs.items():
            with tempfile.TemporaryDirectory() as folder:
                file = Path(folder, "core.onnx")
                export(net, file, precision=precision, core=True)
                write_bytes(path, compact(onnx.load(file), stored))


if __name__ == "__main__":
    import sys

    bundle(sys.argv[1:])
