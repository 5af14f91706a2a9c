"""Options that several commands share."""

import dataclasses
import inspect
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ..errors import InputError
from ..registry import ARCHITECTURES, all_tasks
from ..registry.own import is_code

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
Weights = Annotated[
    str | None,
    Option(
        help="With a name or code: a weights file, a plain state dict, a run, or the authors' checkpoint folder."
    ),
]
Out = Annotated[Path, Option("--out", "-o", help="Where to write.", show_default=False)]
OutOrBeside = Annotated[
    Path | None,
    Option(
        "--out", "-o", help="A file or a folder. By default beside the input.", show_default=False
    ),
]
Runtime = Annotated[
    str, Option(help="auto, onnx, tensorrt, openvino, ncnn, torch or torch_compile.")
]
Precision = Annotated[
    str, Option(help="fp32, fp16, bf16, int8, or auto for the fastest that passes its check.")
]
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


def model_option(task: str) -> Any:
    names = ", ".join(name for name, entry in ARCHITECTURES.items() if entry.task == task)
    return Annotated[
        str, Option("--model", "-m", help=f"{names}; or {_MODEL.removeprefix('A name, ')}")
    ]


def weights_by_model(models: Sequence[str], weights: Sequence[str]) -> list[str | None]:
    """Each `--weights` goes to the next model that is code, or else there is one for every model."""
    takers = [index for index, model in enumerate(models) if is_code(model)]
    takers = takers if len(takers) == len(weights) else list(range(len(models)))
    if weights and len(takers) != len(weights):
        raise InputError(
            "give --weights once for each nets.py:MyNet in turn, or once for every model"
        )
    given = dict(zip(takers, weights, strict=False))
    return [given.get(index) for index in range(len(models))]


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
