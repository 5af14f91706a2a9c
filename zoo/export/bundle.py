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


def compact(model: onnx.ModelProto) -> bytes:
    """Weights that half precision holds exactly are stored so. Runtimes widen them as they load."""
    for tensor in model.graph.initializer:
        values = numpy_helper.to_array(tensor)
        if (
            values.dtype == np.float32
            and values.size > 256
            and (values == np.float16(values)).all()
        ):
            name = tensor.name
            tensor.CopyFrom(numpy_helper.from_array(values.astype(np.float16), f"{name}.half"))
            widen = helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT)
            model.graph.node.insert(0, widen)
    model.graph.ClearField("value_info")
    return model.SerializeToString()


def bundle(names: list[str]) -> None:
    for source in map(resolve, names or [name for name, tag in TAGS.items() if tag.graphs]):
        for precision, path in source.graphs.items():
            with tempfile.TemporaryDirectory() as folder:
                file = Path(folder, "core.onnx")
                export(from_source(source), file, precision=precision, core=True)
                write_bytes(path, compact(onnx.load(file)))


if __name__ == "__main__":
    import sys

    bundle(sys.argv[1:])
