"""Moving tensors between networks and files, strictly."""

import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor

from ..errors import WeightsError
from ..files import write_bytes
from ..registry.identity import METADATA_KEY
from ..registry.tags import Checkpoint
from .base import Network

# Where training scripts keep the state dict in their checkpoints.
_NESTS = ("params_ema", "params", "state_dict", "model_state_dict", "model", "net")


def write(net: Network, path: Path, half: bool, tag: str) -> None:
    dtype = torch.float16 if half else torch.float32
    # Copies, since safetensors refuses tensors that share memory, as tied weights do.
    tensors = {
        key: value.detach()
        .to("cpu", dtype if value.is_floating_point() else value.dtype, copy=True)
        .contiguous()
        for key, value in net.stored().items()
    }
    _check_finite(net, tensors, path)
    record = json.dumps(replace(net.identity, tag=tag).as_dict())
    write_bytes(path, safetensors.torch.save(tensors, {METADATA_KEY: record}))


def read(files: list[Path], checkpoint: Checkpoint) -> dict[str, Tensor]:
    if checkpoint == "parts":
        return _read_parts(files)
    if checkpoint == "state_dict":
        return _read_state_dict(files[0])
    return safetensors.torch.load_file(files[0])


def fill(net: Network, tensors: dict[str, Tensor], path: Path) -> None:
    """Every tensor must fit."""
    known = net.bare.state_dict()
    if not tensors.keys() & known.keys():  # saved through DataParallel or torch.compile
        tensors = {re.sub(r"^(module\.|_orig_mod\.)+", "", key): x for key, x in tensors.items()}
    wanted = {key: x.shape for key, x in known.items() if key in tensors}
    wanted |= {key: x.shape for key, x in net.stored().items()}
    found = {key: x.shape for key, x in tensors.items()}
    if wrong := sorted({key for key, _ in wanted.items() ^ found.items()}):
        raise WeightsError(
            f"{path} does not fit {net.identity.architecture.name}: "
            f"{len(wrong)} tensors are missing, extra or misshapen, such as {wrong[0]}"
        )
    _check_finite(net, tensors, path)
    net.bare.load_state_dict(tensors)


def _read_parts(files: list[Path]) -> dict[str, Tensor]:
    tensors: dict[str, Tensor] = {}
    for file in files:
        part = "_".join(file.stem.split("_")[-2:])  # ep130_encoder_lv2 → encoder_lv2
        # Their checksums are pinned. From 2.16, torch opens files this old only as trusted.
        state = torch.load(file, map_location="cpu", weights_only=torch.__version__ < "2.16")
        tensors |= {f"{part}.{key}": value for key, value in state.items()}
    return tensors


def _read_state_dict(path: Path) -> dict[str, Tensor]:
    refusal = WeightsError(
        f"{path} is damaged, or holds more than tensors and plain values; "
        "write it with torch.save(net.state_dict(), path)"
    )
    state: Any
    try:
        if path.suffix == ".safetensors":
            state = safetensors.torch.load_file(path)
        else:
            state = torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:  # unpickling raises nearly anything
        raise refusal from error
    if not isinstance(state, dict):
        raise refusal
    nest = next((key for key in _NESTS if isinstance(state.get(key), dict)), None)
    tensors = state[nest] if nest else state
    if not all(isinstance(key, str) and isinstance(x, Tensor) for key, x in tensors.items()):
        raise refusal
    return tensors


def _check_finite(net: Network, tensors: dict[str, Tensor], path: Path) -> None:
    for key, _ in net.bare.named_parameters():  # a buffer may be a mask of infinities
        if not tensors[key].isfinite().all():
            raise WeightsError(f"{path}: tensor {key} is not finite")
