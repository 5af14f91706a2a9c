"""Every command and every public function, from their own help and docstrings."""

import inspect
import re
import sys
from typing import Any

import typer

from ..cli import make_app
from ..registry import all_tasks
from ..tables import table


def _option(parameter: Any) -> list[str]:
    is_option = parameter.param_type_name == "option"
    names = (*parameter.opts, *parameter.secondary_opts) if is_option else [parameter.name.upper()]
    default = "" if parameter.default in (None, False) else f"`{parameter.default}`"
    meaning = getattr(parameter, "help", "") or ""
    return [
        ", ".join(f"`{name}`" for name in names),
        "required" if parameter.required else default,
        meaning,
    ]


def commands() -> str:
    group: Any = typer.main.get_command(make_app())
    parts = []
    for name, command in group.commands.items():
        rows = [_option(each) for each in command.params if not getattr(each, "hidden", False)]
        parts += [
            f"### `zoo {name}`",
            command.help,
            *([table(["", "Default", "Meaning"], rows)] if rows else []),
        ]
    return "\n\n".join(parts)


def _entry(name: str, thing: Any) -> str:
    heading, text = name, inspect.getdoc(thing) or ""
    if callable(thing) and not (isinstance(thing, type) and "__init__" not in vars(thing)):
        signature = inspect.signature(thing)
        plain = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
        heading += str(inspect.Signature([each for each in plain if each.name != "self"]))
    text = re.sub(r"^    (\w+): ", r"- `\1`: ", text.replace("Args:\n", ""), flags=re.MULTILINE)
    return f"### `{name}`\n\n```text\n{heading}\n```\n\n{re.sub(r'(?m)^ {8}', '  ', text)}"


def library() -> str:
    package = sys.modules[__name__.partition(".")[0]]
    entries = [
        _entry(f"zoo.{name}", getattr(package, name))
        for name in sorted(package.__all__, key=str.lower)
    ]
    for task in all_tasks().values():
        if task.default_model:
            kind, name = (
                type(package.load(task.default_model, "onnx")),
                f'zoo.load("{task.default_model}")',
            )
            entries.append(_entry(name, kind.__call__))
            if hasattr(kind, "stream"):
                entries.append(_entry(f"{name}.stream", kind.stream))
                entries.append(_entry("stream", kind.stream_kind.__call__))
                entries += [
                    _entry(f"stream.{part}", getattr(kind.stream_kind, part))
                    for part in dir(kind.stream_kind)
                    if not part.startswith("_") and part != "restore"
                ]
    return "\n\n".join(entries)
