"""Arrays of any size and type through a runtime."""

from typing import Any

from ..errors import ModelError
from ..files import StrPath
from ..registry import Architecture, find_task
from ..registry.source import is_name, named_architecture
from .sessions import open_session

__all__ = ["load"]


def load(
    model: StrPath,
    runtime: str = "auto",
    precision: str = "fp32",
    device: str = "cpu",
    *,
    weights: StrPath | None = None,
    task: str | None = None,
) -> Any:
    """A function from numpy arrays to restored numpy arrays.

    Args:
        model: an exported file, or anything that `zoo.create` takes. The latter is exported once,
            checked against PyTorch and cached.
        runtime: auto, onnx, tensorrt, openvino, ncnn, torch or torch_compile.
        precision: fp32, fp16, bf16, int8, or auto for the fastest that passes its check. An exported file has its own.
        device: cpu, cuda or cuda:N.
        weights: with a name or code, other weights for it.
        task: for `nets.py:MyNet` or anyone's ONNX file. A model of another task is refused.
    """
    if is_name(model):  # before it is exported
        check_task(model, named_architecture(model), task)
    session = open_session(model, runtime, precision, device, weights, task)
    check_task(model, session.info.identity.architecture, task)
    return session.info.identity.task.restorer(session)


def check_task(model: StrPath, entry: Architecture | None, task: str | None) -> None:
    if task and entry and entry.task != task:
        default = find_task(task).default_model
        remedy = f"try --model {default}" if default else "choose another"
        raise ModelError(f"{model} is for zoo {entry.task}; for zoo {task}, {remedy}")
