"""What quantisation-aware training found for a tag's 8-bit core: its ranges, and new values for some layers."""

import hashlib
import json
from pathlib import Path

import safetensors.torch
from safetensors import safe_open
from torch import Tensor, nn

from ..files import write_bytes
from ..nets import Network
from ..registry.source import GRAPHS
from .int8 import Range


def _path(net: Network) -> Path:
    return (
        GRAPHS / f"{net.identity.architecture.name}.{net.identity.architecture.default_tag}.tuning"
    )


def _digest(net: Network) -> str:
    """By content, since a network that was trained further may still carry the tag's name."""
    digest = hashlib.sha256()
    for tensor in net.stored().values():
        digest.update(tensor.detach().cpu().float().contiguous().numpy().tobytes())
    return digest.hexdigest()


def save(net: Network, tensors: dict[str, Tensor], ranges: dict[str, Range]) -> None:
    record = json.dumps({"weights": _digest(net), "ranges": ranges})
    write_bytes(_path(net), safetensors.torch.save(tensors, {"record": record}))


def load_into(core: nn.Module, net: Network) -> dict[str, Range] | None:
    """The ranges by their tensors' names, or None if these weights were not tuned."""
    if not _path(net).exists():
        return None
    with safe_open(_path(net), "pt") as file:
        record = json.loads(file.metadata()["record"])
    if record["weights"] != _digest(net):
        return None
    for name, tensor in safetensors.torch.load_file(_path(net)).items():
        core.get_parameter(name).data = tensor.float()
    return {name: (low, high) for name, (low, high) in record["ranges"].items()}
