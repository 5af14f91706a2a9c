"""What this machine's hardware offers PyTorch: reduced precision and CUDA graphs."""

from collections.abc import Callable

import torch
from torch import Tensor


def has_bfloat16(device: torch.device) -> bool:
    """Whether bfloat16 runs in hardware. Emulated, it is several times slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


class CudaGraph:
    """Runs `work` as one CUDA graph, after a few ordinary calls that let libraries set up.

    `work` must read fixed tensors and never wait for the device. Its result is overwritten by the
    next call.
    """

    WARMUP_CALLS = 3

    def __init__(self, work: Callable[[], Tensor]) -> None:
        self.work, self.calls = work, 0
        self.stream, self.graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()

    def __call__(self) -> Tensor:
        self.calls += 1
        if self.calls <= self.WARMUP_CALLS:
            self.stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self.stream):
                self.result = self.work()
            torch.cuda.synchronize()
            return self.result
        if self.calls == self.WARMUP_CALLS + 1:
            with torch.cuda.graph(
                self.graph, stream=self.stream, capture_error_mode="thread_local"
            ):
                self.result = self.work()
        self.graph.replay()
        return self.result
