"""An ONNX graph in half precision. The layers that carry the picture itself stay float32."""

import onnx
from onnxruntime.transformers.float16 import convert_float_to_float16
from onnxruntime.transformers.onnx_model import OnnxModel

MIN_CHANNELS = 16


def _feature_convs(model: onnx.ModelProto) -> list[onnx.NodeProto]:
    """Convolutions from features to features, in order; not those that read or write pixels."""
    shapes = {tensor.name: tensor.dims for tensor in model.graph.initializer}

    def inner(node: onnx.NodeProto) -> bool:
        outputs, inputs = shapes[node.input[1]][:2]
        grouped = any(a.name == "group" and a.i > 1 for a in node.attribute)
        return outputs >= MIN_CHANNELS and (inputs >= MIN_CHANNELS or grouped)

    return [
        node
        for node in model.graph.node
        if node.op_type in ("Conv", "ConvTranspose") and node.input[1] in shapes and inner(node)
    ]


def to_fp16(model: onnx.ModelProto) -> onnx.ModelProto:
    """Half precision for the feature convolutions and what lies directly between them."""
    half = {node.name for node in _feature_convs(model)}
    features: set[str] = set()
    for node in model.graph.node:
        follows = node.op_type in ("Relu", "LeakyRelu", "Add") and features.intersection(node.input)
        if node.name in half or follows:
            half.add(node.name)
            features.update(node.output)
    kept = [node.name for node in model.graph.node if node.name not in half]
    # The converter's own floor would move every weight that is already zero in float16.
    reduced = convert_float_to_float16(
        model, min_positive_val=6e-8, keep_io_types=True, node_block_list=kept
    )
    # Older converters repeat an input's cast for each float32 node that reads it.
    nodes = list({tuple(node.output): node for node in reduced.graph.node}.values())
    reduced.graph.ClearField("node")
    reduced.graph.node.extend(nodes)
    wrapper = OnnxModel(reduced)
    wrapper.remove_cascaded_cast_nodes()
    wrapper.topological_sort()
    return wrapper.model
