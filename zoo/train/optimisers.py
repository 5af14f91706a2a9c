"""Adam, Muon and the learning-rate schedule. No step waits for the device."""

import math
from collections import defaultdict
from typing import Any

import torch
from torch import Tensor, nn

from ..errors import InputError
from .settings import Optimiser

MUON_MIN_CHANNELS = 16


class Muon(torch.optim.Optimizer):
    """Momentum whose update is orthogonalised (Jordan et al. 2024), for convolution kernels.

    torch's own takes matrices only, one at a time. This one batches kernels of equal shape, and
    scales the update to Adam's size so that one rate serves both.
    """

    def __init__(self, groups: list[dict[str, Any]], weight_decay: float) -> None:
        super().__init__(groups, {"weight_decay": weight_decay, "momentum": 0.95})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            by_shape = defaultdict(list)
            for kernel in group["params"]:
                by_shape[kernel.shape].append(kernel)
            for kernels in by_shape.values():
                self._update(kernels, group)

    def _update(self, kernels: list[Tensor], group: dict[str, Any]) -> None:
        gradient = torch.stack([torch.zeros_like(k) if k.grad is None else k.grad for k in kernels])
        state = self.state[kernels[0]]
        if not state:
            state["momentum"] = torch.zeros_like(gradient)
        state["momentum"].lerp_(gradient, 1 - group["momentum"])
        matrices = gradient.lerp(state["momentum"], group["momentum"]).flatten(2)
        update = _orthogonalised(matrices) * (0.2 * math.sqrt(max(matrices.shape[1:])))
        update = update.reshape(gradient.shape) + group["weight_decay"] * torch.stack(kernels)
        # The same memory order as the kernels lets one kernel launch update them all.
        steps = (update * group["lr"]).permute(0, 1, 3, 4, 2).contiguous().permute(0, 1, 4, 2, 3)
        torch._foreach_sub_(kernels, steps.unbind())


def _orthogonalised(matrices: Tensor) -> Tensor:
    """Five Newton–Schulz steps, which bring every singular value near 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalised(matrices.mT).mT
    x = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    x = x.bfloat16() if x.is_cuda else x
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(
            x, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445
        )
    return x.float()


def make_optimisers(net: nn.Module, settings: Optimiser) -> list[torch.optim.Optimizer]:
    """Muon for the wide convolutions if the recipe asks for it, and Adam for everything else."""
    parameters = {name: each for name, each in net.named_parameters() if each.requires_grad}
    if not parameters:
        raise InputError("the network has no parameters to train")
    for prefix in settings.rate_factors:
        if not any(name.startswith(prefix) for name in parameters):
            raise InputError(f"optimiser.rate_factors: no parameter's name starts with {prefix!r}")
    device = next(net.parameters()).device
    members: dict[tuple[bool, float, bool], list[Tensor]] = defaultdict(list)
    for name, parameter in parameters.items():
        wide = parameter.ndim == 4 and min(parameter.shape[:2]) >= MUON_MIN_CHANNELS
        factor = next((f for p, f in settings.rate_factors.items() if name.startswith(p)), 1.0)
        members[wide and settings.kind == "muon", factor, parameter.ndim > 2].append(parameter)

    def groups(muon: bool) -> list[dict[str, Any]]:
        # The rate is a tensor so that a captured CUDA graph sees it change.
        return [
            {
                "params": params,
                "lr": torch.zeros((), device=device),
                "factor": factor,
                "weight_decay": settings.decay if is_kernel else 0.0,
            }
            for (is_muon, factor, is_kernel), params in members.items()
            if is_muon == muon
        ]

    betas = (settings.betas[0], settings.betas[1])
    adam = torch.optim.AdamW(
        groups(False), betas=betas, fused=True, capturable=device.type == "cuda"
    )
    return [adam, Muon(groups(True), settings.decay)] if groups(True) else [adam]


def learning_rate(settings: Optimiser, progress: float) -> float:
    """The rate at `progress`, from 0 to 1, through the run."""
    remaining = (
        (1 + math.cos(math.pi * progress)) / 2 if settings.schedule == "cosine" else 1 - progress
    )
    ramp = min(1.0, 0.01 + progress / settings.warmup) if settings.warmup else 1.0
    return ramp * (settings.final_rate + (settings.rate - settings.final_rate) * remaining)
