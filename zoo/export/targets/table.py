"""The accelerators. Each has a script of its name in `tools/`, which calls its vendor's tool."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Target:
    name: str
    device: str
    format: str  # of the file that the tool reads
    suffix: str  # of the file that the device loads
    precision: str  # of an edge core
    other_precision: str | None = None  # of any other network; None if it takes none
    package: str
    install: str
    is_compiled: bool = False  # the tool writes the device's file
    executes: bool = True

    @property
    def script(self) -> str:
        return f"run_{self.name.replace('-', '_')}.py"

    @property
    def python_variable(self) -> str:
        """It can name the Python of another environment that has the tool."""
        return f"ZOO_{self.name.replace('-', '_').upper()}_PYTHON"


_ROWS = (
    Target(
        name="qnn",
        device="Qualcomm Hexagon V75",
        format="onnx",
        suffix=".onnx",
        precision="int8",
        other_precision="fp32",  # which Hexagon computes in half precision
        package="onnxruntime_qnn",
        install="pip install '.[qnn]'",
    ),
    Target(
        name="rknn",
        device="Rockchip RK3588",
        format="onnx",
        suffix=".rknn",
        precision="int8",
        package="rknn",
        install="pip install rknn-toolkit2 in an environment of its own, and set ZOO_RKNN_PYTHON to its python",
        is_compiled=True,
    ),
    Target(
        name="ethos-u",
        device="Arm Ethos-U85-256",
        format="litert",
        suffix=".tflite",
        precision="int8",
        package="ethosu",
        install="pip install '.[ethos-u]'",
        is_compiled=True,
        executes=False,
    ),
    Target(
        name="litert-gpu",
        device="LiteRT's GPU",
        format="litert",
        suffix=".tflite",
        precision="fp16",
        other_precision="fp16",
        package="ai_edge_litert",
        install="pip install '.[litert]'",
    ),
    Target(
        name="vulkan",
        device="ncnn on Vulkan",
        format="ncnn",
        suffix=".param",
        precision="fp16",
        other_precision="fp16",
        package="ncnn",
        install="pip install '.[ncnn]'",
    ),
)
TARGETS = {row.name: row for row in _ROWS}
