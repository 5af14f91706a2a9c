"""Options that several commands share."""

import dataclasses
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ..registry import all_tasks

_MODEL = (
    "A name, name.tag, run folder, weights file, exported file, hf-hub:owner/repo or nets.py:MyNet."
)
Model = Annotated[str, Argument(help=_MODEL, show_default=False)]
Network = Annotated[
    str,
    Argument(
        help="A name, name.tag, run folder, weights file, hf-hub:owner/repo or nets.py:MyNet.",
        show_default=False,
    ),
]
ModelOption = Annotated[str, Option("--model", "-m", help=_MODEL)]
Weights = Annotated[
    str | None,
    Option(
        help="With a name or code: a weights file, a plain state dict, a run, or the authors' checkpoint folder."
    ),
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
Inputs = Annotated[list[str], Argument(help="Files, folders or globs.", show_default=False)]
Task = Annotated[
    str | None, Option(help="What nets.py:MyNet, anyone's ONNX file or a folder of results is for.")
]
SameTask = Annotated[str | None, Option("--task", hidden=True)]
EachWeights = Annotated[
    list[str] | None,
    Option("--weights", help="Once for each nets.py:MyNet in turn, or for every model."),
]


def with_conditions(command: Callable[..., None]) -> Callable[..., None]:
    """`command`, with an option for each of the tasks' conditions. It gets those given as `given`."""
    signature = inspect.signature(command)
    added = {
        field.name: inspect.Parameter(
            field.name,
            inspect.Parameter.KEYWORD_ONLY,
            default=field.default,
            annotation=Annotated[
                field.type,
                Option(
                    f"--{field.name.replace('_', '-')}",
                    rich_help_panel=f"For {task.name}",
                    **field.metadata,
                ),
            ],
        )
        for task in reversed(all_tasks().values())
        for field in dataclasses.fields(task.conditions)
        if field.name not in signature.parameters
    }

    def wrapped(**values: Any) -> None:
        given = {name: values.pop(name) for name in added}
        command(given={name: x for name, x in given.items() if x != added[name].default}, **values)

    own = [each for name, each in signature.parameters.items() if name != "given"]
    wrapped.__signature__ = signature.replace(parameters=[*own, *added.values()])  # type: ignore[attr-defined]
    wrapped.__doc__ = command.__doc__
    return wrapped
