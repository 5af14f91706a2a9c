"""An older opset for older toolchains. ONNX's own converter lacks the steps down for these operators."""

import onnx
from onnx import helper, numpy_helper

from ..errors import ExportError

NEWEST = 21
OLDEST = 13  # the first with 8-bit weights scaled by channel
# Attributes that came after it, and the values at which they change nothing.
_IDLE = {
    "antialias": 0, "keep_aspect_ratio_policy": b"stretch", "allowzero": None, "num_outputs": None,
    "noop_with_empty_axes": 0,
}  # fmt: skip
_AXES_WERE_ATTRIBUTES = ("ReduceMean", "ReduceMax", "ReduceMin")


def lowered(model: onnx.ModelProto, opset: int) -> onnx.ModelProto:
    """The parity check proves the result."""
    constants = {tensor.name: tensor for tensor in model.graph.initializer}
    for node in model.graph.node:
        kept = [
            each
            for each in node.attribute
            if each.name not in _IDLE
            or _IDLE[each.name] not in (None, helper.get_attribute_value(each))
        ]
        if node.op_type in _AXES_WERE_ATTRIBUTES and node.input[1:]:
            axes = numpy_helper.to_array(constants[node.input.pop()])
            kept.append(helper.make_attribute("axes", axes.tolist()))
        node.ClearField("attribute")
        node.attribute.extend(kept)
    used = {name for node in model.graph.node for name in node.input}
    model.graph.ClearField("initializer")
    model.graph.initializer.extend(tensor for name, tensor in constants.items() if name in used)
    model.ClearField("opset_import")
    model.opset_import.append(helper.make_opsetid("", opset))
    model.ir_version = helper.find_min_ir_version_for(model.opset_import)
    try:
        onnx.checker.check_model(model)
    except onnx.checker.ValidationError as error:
        cause = str(error).splitlines()[0]
        raise ExportError(
            f"opset {opset} can't hold this graph ({cause}); try a fixed --size"
        ) from error
    return model
