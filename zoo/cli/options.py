"""Options that several commands share."""

import re
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..errors import InputError

_MODEL = "A name, name.tag, run folder, weights file, exported file or hf-hub:owner/repo."
Model = Annotated[str, Argument(help=_MODEL, show_default=False)]
ModelOption = Annotated[str, Option("--model", "-m", help=_MODEL)]
Weights = Annotated[
    str | None, Option(help="With a name: a weights file, or the authors' checkpoint folder.")
]
Out = Annotated[Path, Option("--out", "-o", help="Where to write.", show_default=False)]
Runtime = Annotated[
    str, Option(help="auto, onnx, tensorrt, openvino, ncnn, torch or torch_compile.")
]
Precision = Annotated[str, Option(help="fp32, fp16, bf16 or int8.")]
Device = Annotated[str, Option(help="cpu, cuda or cuda:N.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace outputs that exist.")]
Untrained = Annotated[bool, Option("--untrained", help="Use fresh weights, and mark the result.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Ratio = Annotated[float | None, Option(help="Long exposure over short.")]
Bits = Annotated[int | None, Option(min=8, max=16, help="The simulated sensor's bit depth.")]
Response = Annotated[
    str | None, Option(help="For 8-bit input: linear, srgb, or a bracket's folder.")
]


def parse_size(text: str) -> tuple[int, int]:
    from ..media.pixels import check_size

    match = re.fullmatch(r"\s*(\d{1,9})\s*[xX×]\s*(\d{1,9})\s*", text)
    if not match:
        raise InputError(f"a size is height x width, like 1080x1920, not {text!r}")
    height, width = int(match[1]), int(match[2])
    check_size((height, width), "the size")
    return height, width
