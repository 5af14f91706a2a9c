"""A user's module, given what the zoo's own networks do themselves: any size, and results in range."""

import copy
import inspect
from typing import Any

import torch
from torch import Tensor, nn

from ..errors import ModelError, first_line
from ..registry import Identity
from ..strategies.tiles import find_multiple
from .base import Network, PadTo, crop_like


class Own(Network):
    def __init__(self, net: nn.Module, identity: Identity) -> None:
        super().__init__()
        self.net, self.identity, task = net, identity, identity.task
        self.defaults, self.highest = task.defaults, task.highest
        taken = [
            each.kind
            for each in inspect.signature(net.forward).parameters.values()
            if each.kind not in (each.KEYWORD_ONLY, each.VAR_KEYWORD)
        ]
        self.takes_others = len(taken) > 1 or inspect.Parameter.VAR_POSITIONAL in taken
        self.pad: nn.Module = nn.Identity()
        self.eval()
        multiple = find_multiple(self._probe, identity.architecture.name)
        if multiple > 1:
            self.pad = PadTo(multiple, "replicate")

    @torch.no_grad()
    def _probe(self, height: int, width: int) -> tuple[int, ...]:
        device = next((each.device for each in self.parameters()), None)
        picture = torch.full((1, self.identity.task.channels, height, width), 0.5, device=device)
        result = self._call(picture, self.defaults)
        if not isinstance(result, Tensor):
            raise TypeError(f"it returns a {type(result).__name__}, not one tensor")
        return tuple(result.shape)

    def _call(self, picture: Tensor, others: tuple[Any, ...]) -> Tensor:
        # One shape, whether they come from a graph, a batch or a caller.
        shaped = (
            (x if isinstance(x, Tensor) else picture.new_full((1,), x)).reshape(-1, 1, 1, 1)
            for x in others
        )
        return self.net(picture, *shaped) if self.takes_others else self.net(picture)

    @property
    def bare(self) -> nn.Module:
        return self.net

    def stored(self) -> dict[str, Tensor]:
        return self.net.state_dict()

    def forward(self, picture: Tensor, other: Any = None) -> Tensor:
        others = self.defaults if other is None else (other,)
        result = self._call(self.pad(picture), others).to(picture.dtype)
        if not isinstance(self.pad, nn.Identity):
            result = crop_like(result, picture)
        return result if self.training else result.clamp(0.0, self.highest)


def make_own(identity: Identity) -> Own:
    name, network = identity.architecture.name, identity.architecture.network
    if not callable(network):
        raise ModelError(
            f"these weights are for {name}, a network of your own, and a file never causes an import; "
            "name its code, as in nets.py:MyNet --weights FILE, or call zoo.register first"
        )
    try:
        made = (
            copy.deepcopy(network)
            if isinstance(network, nn.Module)
            else network(**identity.options.as_dict())
        )
    except Exception as error:  # it is the user's code
        raise ModelError(
            f"can't make {name}: {type(error).__name__}: {first_line(error)}"
        ) from error
    if not isinstance(made, nn.Module):
        raise ModelError(f"{name} makes a {type(made).__name__}, not an nn.Module")
    return Own(made, identity)
