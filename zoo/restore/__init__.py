"""Arrays of any size and type through a runtime."""

from ..errors import ModelError
from ..files import StrPath
from ..registry import ARCHITECTURES, DEFAULT_MODELS, Task
from ..registry.source import is_name
from ..runtimes import Session
from .dehazer import Dehazer
from .hdr import HdrRestorer
from .sessions import open_session

__all__ = ["Dehazer", "HdrRestorer", "load", "open_for", "restorer"]


def load(
    model: StrPath,
    runtime: str = "auto",
    precision: str = "fp32",
    device: str = "cpu",
    *,
    weights: StrPath | None = None,
) -> Dehazer | HdrRestorer:
    """A function from numpy arrays to restored numpy arrays.

    Args:
        model: an exported file, or anything that `zoo.create` takes. The latter is exported once,
            checked against PyTorch and cached.
        runtime: auto, onnx, tensorrt, openvino, ncnn, torch or torch_compile.
        precision: fp32, fp16, bf16 or int8. An exported file has its own.
        device: cpu, cuda or cuda:N.
    """
    return restorer(open_session(model, runtime, precision, device, weights))


def restorer(session: Session) -> Dehazer | HdrRestorer:
    return HdrRestorer(session) if session.info.identity.task == "hdr" else Dehazer(session)


def open_for(
    task: Task, model: str, runtime: str, precision: str, device: str, weights: StrPath | None
) -> Session:
    """A session for `task`. A name of the other task is refused before it is exported."""
    entry = ARCHITECTURES.get(model.partition(".")[0]) if is_name(model) else None
    if entry is None or entry.task == task:
        session = open_session(model, runtime, precision, device, weights)
        entry = session.info.identity.architecture
    if entry.task != task:
        raise ModelError(
            f"{model} is for zoo {entry.task}; for zoo {task}, try --model {DEFAULT_MODELS[task]}"
        )
    return session
