"""Building networks, and the layers that they share. Tensors in, tensors out."""

import copy
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from torch import nn

from ..errors import ModelError, WeightsError
from ..files import StrPath
from ..registry import ARCHITECTURES, Identity, Source, resolve
from ..registry.late import late
from ..registry.source import fresh_identity, is_name
from .base import Network, is_a, lower
from .own import Own, make_own
from .svc import SVC
from .weights import fill, read, write

__all__ = ["SVC", "Network", "build", "create", "from_source", "lower", "save"]


def build(identity: Identity) -> Network:
    """The network with fresh weights, in eval mode."""
    if isinstance(place := identity.architecture.network, str):
        net = late(place)(identity.options)
    else:
        net = make_own(identity)
    # Not `identity`, which a user's module may have a layer called.
    net.identity = vars(net.bare)["zoo_identity"] = identity
    return net.eval()


def _repeatably(identity: Identity) -> Network:
    """Without disturbing the caller's random sequence."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        return build(identity)


def from_source(source: Source) -> Network:
    files, net = source.files(), _repeatably(source.identity)
    if files:
        fill(net, read(files, source.checkpoint), files[0])
    return net


def fitting_identity(choices: list[Identity], path: Path) -> Identity:
    """The one that a plain state dict fits."""
    tensors, fitting, errors = read([path], "state_dict"), [], []
    for identity in choices:
        try:
            if identity not in fitting:
                fill(_repeatably(identity), tensors, path)
                fitting.append(identity)
        except WeightsError as error:
            errors.append(error)
    if len(fitting) > 1:
        raise WeightsError(
            f"{path} fits {fitting[0].options} and {fitting[1].options}, which give other pictures; "
            "name the tag that it was made from, or load it into its network and use zoo.save"
        )
    if not fitting:
        raise errors[0]
    return fitting[0]


def create(
    model: StrPath,
    pretrained: bool = True,
    *,
    weights: StrPath | None = None,
    tag: str | None = None,
    task: str | None = None,
    **options: Any,
) -> Network:
    """See `zoo.create`, which returns this network's `bare`."""
    if tag is not None:
        if not is_name(model) or "." in str(model):
            raise ModelError(f"tag= goes with a bare model name, not with {model}")
        model = f"{model}.{tag}"
    if not pretrained and weights is None:
        identity = fresh_identity(model, task)
        return build(replace(identity, options=identity.options.updated(options)))
    source = resolve(model, weights, task, options)
    stored = source.identity.options
    if stored.updated(options) != stored:
        raise WeightsError(
            f"{source.identity.name} was trained with {stored}; other options need pretrained=False"
        )
    return from_source(source)


def as_network(module: nn.Module) -> Network:
    """What `zoo.create` returned, or any module of a registered class."""
    if is_a(module, Network):
        return module
    identity = vars(module).get("zoo_identity")
    for entry in ARCHITECTURES.values():
        if identity is None and entry.network in (type(module), module):
            identity = Identity(entry, entry.options, "custom")
    if identity is None:
        raise ModelError(f"{type(module).__name__} is no zoo model; call zoo.register first")
    return Own(copy.deepcopy(module), identity)


def save(net: nn.Module, path: StrPath, *, half: bool = False, tag: str = "custom") -> None:
    """Write a network's weights, architecture and options to a safetensors file."""
    write(as_network(net), Path(path), half, tag)
