"""The weights that a run starts from."""

from dataclasses import replace
from pathlib import Path

import torch

from ..errors import TrainingError
from ..nets import Network, build, create, from_source
from ..registry import Identity
from ..registry.identity import is_plain
from ..registry.source import with_weights
from .settings import Recipe


@torch.no_grad()
def starting_network(recipe: Recipe) -> Network:
    entry = recipe.architecture
    if recipe.start and entry.is_own:
        source = with_weights(entry, None, recipe.start, recipe.options)
        return from_source(replace(source, identity=replace(source.identity, tag="custom")))
    donor, inherited = None, {}
    if recipe.start:
        is_bare = is_plain(Path(recipe.start))
        donor = (
            create(entry.name, weights=recipe.start, **recipe.options)
            if is_bare
            else create(recipe.start)
        )
        origin = donor.identity
        if origin.architecture.network != entry.network:
            raise TrainingError(
                f"{entry.name} can't start from {origin.name}, another kind of network"
            )
        # What the donor's weights were trained with, such as log values, comes along with them.
        inherited = dict(
            origin.options.as_dict().items() - origin.architecture.options.as_dict().items()
        )
    torch.manual_seed(recipe.seed)
    net = build(Identity(entry, entry.options.updated(inherited | recipe.options), "custom"))
    if donor is not None:
        grow(net, donor)
        # Options that the recipe sets are a change on purpose.
        if not recipe.options:
            _check_same_output(net, donor)
    elif recipe.head_start:
        recipe.its_task.training.head_start(net)
    return net


def grow(net: Network, donor: Network) -> None:
    """Copy what `donor` has."""
    given, training = dict(donor.named_parameters()), net.identity.task.training
    for name, tensor in net.named_parameters():
        if name in given:
            value = training.adapted(name, given[name], tensor)
            if value.shape != tensor.shape:
                raise _misfit(net, donor, f"{name} has another shape")
            tensor.copy_(value)


def _check_same_output(net: Network, donor: Network) -> None:
    probe = torch.rand(1, net.identity.task.channels, 32, 32)
    if not torch.allclose(net(probe), donor(probe), rtol=1e-3, atol=1e-4):
        raise _misfit(net, donor, "its layers would give another picture there")


def _misfit(net: Network, donor: Network, cause: str) -> TrainingError:
    name = net.identity.architecture.name
    return TrainingError(
        f"{name} can't start from {donor.identity.name}: {cause}; start from {name}"
    )
