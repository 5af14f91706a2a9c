"""PyTorch: a `torch.export` file, or a network as it is, on the CPU or a GPU."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ..errors import UnavailableError, naming_exhaustion
from ..nets import Network, lower
from ..nets.acceleration import CudaGraph
from ..nets.interfaces import with_interface
from ..registry.identity import METADATA_KEY
from .graph import GraphInfo, Session

DTYPES = {"fp32": torch.float32, "fp16": torch.float16, "bf16": torch.bfloat16}
MAX_GRAPHS = 4  # the sizes of a tiled frame; each graph holds its own working memory
# For all models: compiling, CUDA graphs and cuDNN's precision are each one per process.
_TURN = threading.RLock()


@contextmanager
def _true_float32(device: torch.device) -> Iterator[None]:
    """cuDNN's default, TF32, is not float32. The host program's own choice is put back."""
    if device.type != "cuda":
        yield
        return
    flags: Any = torch.backends.cudnn.conv  # type: ignore[attr-defined]
    before, flags.fp32_precision = flags.fp32_precision, "ieee"
    try:
        yield
    finally:
        flags.fp32_precision = before


def _device(name: str) -> torch.device:
    kind, _, index = name.partition(":")
    if kind != "cpu" and (kind != "cuda" or int(index or 0) >= torch.cuda.device_count()):
        raise UnavailableError(f"PyTorch has no device {name} here; use device cpu")
    return torch.device(name)


def _compiled(module: nn.Module) -> Callable[..., Tensor]:
    """Once for each size. By itself, PyTorch gives up after eight, counted over all models."""
    compiled = torch.compile(module, dynamic=False)

    def forward(*inputs: Tensor) -> Tensor:
        with torch._dynamo.config.patch(recompile_limit=2**20, accumulated_recompile_limit=2**20):
            return compiled(*inputs)

    return forward


class Eager(Session):
    """A module run with PyTorch's defaults: the baseline for every speed-up."""

    def __init__(self, module: nn.Module, info: GraphInfo, device: str) -> None:
        self.info, self.device = info, _device(device)
        self.forward: Callable[..., Tensor] = module.to(self.device)

    @torch.no_grad()
    def __call__(self, *inputs: np.ndarray) -> np.ndarray:
        tensors = [torch.from_numpy(np.require(array, requirements="W")) for array in inputs]
        with _TURN, naming_exhaustion():
            return self.run(*tensors).contiguous().cpu().numpy()

    def run(self, *inputs: Tensor) -> Tensor:
        return self.forward(*(tensor.to(self.device) for tensor in inputs))


class Tuned(Eager):
    """The lowered network, channels-last, at the asked precision, and on a GPU as a CUDA graph."""

    def __init__(self, net: Network, info: GraphInfo, device: str, compiled: bool) -> None:
        module = with_interface(lower(net), info.io)
        # A user's code may need the usual memory order, or wait for the device.
        self.is_ours = not info.identity.architecture.is_own
        if self.is_ours:
            module = module.to(memory_format=torch.channels_last)
        super().__init__(module, info, device)
        if compiled:
            self.forward = _compiled(module)
        self.graphs: dict[torch.Size, tuple[list[Tensor], CudaGraph]] = {}

    def run(self, *inputs: Tensor) -> Tensor:
        dtype = DTYPES[self.info.precision]
        # Its cache of cast weights does not go with CUDA graphs.
        reduced = (
            torch.autocast(self.device.type, dtype, cache_enabled=False)
            if dtype != torch.float32
            else nullcontext()
        )
        with reduced, _true_float32(self.device):
            if self.device.type != "cuda" or not self.is_ours:
                return super().run(*inputs)
            with torch.cuda.device(self.device):
                return self._replay(inputs)

    def _replay(self, inputs: tuple[Tensor, ...]) -> Tensor:
        shape = inputs[0].shape
        if shape not in self.graphs:
            if len(self.graphs) == MAX_GRAPHS:
                del self.graphs[next(iter(self.graphs))]
            fixed = [tensor.to(self.device) for tensor in inputs]
            self.graphs[shape] = fixed, CudaGraph(lambda: self.forward(*fixed).contiguous())
        buffers, replay = self.graphs[shape]
        for buffer, tensor in zip(buffers, inputs, strict=True):
            buffer.copy_(tensor)
        return replay()


class Runner(Eager):
    def __init__(self, path: Path, device: str) -> None:
        import torch.ao.quantization.fx._decomposed  # the operators of int8 files
        from torch.export.passes import move_to_device_pass

        extras = {METADATA_KEY: ""}
        program = move_to_device_pass(torch.export.load(path, extra_files=extras), _device(device))
        super().__init__(program.module(), GraphInfo.from_json(extras[METADATA_KEY]), device)

    def run(self, *inputs: Tensor) -> Tensor:
        with _true_float32(self.device):
            return super().run(*inputs)
