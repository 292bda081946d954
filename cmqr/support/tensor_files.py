"""Safetensors files that carry a checksum, and what can be checked of those that have none."""

import json
import zlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from cmqr.support.files import replacing

HOLE = 256
"""Bytes. Any zeroed disk sector holds a whole block of this size."""
FILLED_BUFFERS = ("answer_vectors", "beginnings")
"""A network builds these as zeros, and training fills them with an encoder's vectors."""


class DamagedError(ValueError):
    """A file's content is not what was written."""


def write_tensors(path: Path, tensors: Mapping[str, Tensor], about: Mapping[str, str]) -> None:
    packed = {name: tensor.cpu().contiguous() for name, tensor in tensors.items()}
    with replacing(path) as draft:
        draft.write_bytes(save(packed, {**about, "checksum": _checksum(packed, about)}))


def read_tensors(path: Path) -> tuple[dict[str, Tensor], dict[str, str], bool]:
    """The tensors, what was written about them, and whether a checksum vouches for both."""
    try:
        with safe_open(path, "pt") as file:
            about = file.metadata() or {}
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (SafetensorError, RuntimeError) as error:
        raise DamagedError(path) from error
    checksum = about.pop("checksum", None)
    if checksum is not None and checksum != _checksum(tensors, about):
        raise DamagedError(path)
    return tensors, about, checksum is not None


def has_hole(tensor: Tensor) -> bool:
    """Whether it holds a long run of zero bytes, as a failed copy or a crash leaves."""
    content = _bytes(tensor)
    return not content[: len(content) // HOLE * HOLE].reshape(-1, HOLE).any(1).all()


def check_weights(stored: Mapping[str, Tensor], built: Mapping[str, Tensor]) -> None:
    """For weights with no checksum. Only those that are `built` with zeros may still have them."""
    for name, weights in built.items():
        never_zero = name.endswith(FILLED_BUFFERS) or not has_hole(weights)
        if (never_zero and has_hole(stored[name])) or stored[name].isnan().any():
            raise DamagedError(name)


def _bytes(tensor: Tensor) -> np.ndarray:
    return tensor.detach().cpu().contiguous().flatten().view(torch.uint8).numpy()


def _checksum(tensors: Mapping[str, Tensor], about: Mapping[str, str]) -> str:
    """A CRC, as training reads gigabytes of these, and only accidents are to be noticed."""
    layout = {name: (str(tensor.dtype), tensor.shape) for name, tensor in tensors.items()}
    crc = zlib.crc32(json.dumps([layout, dict(about)], sort_keys=True).encode())
    for name in sorted(tensors):
        crc = zlib.crc32(_bytes(tensors[name]).data, crc)
    return f"{crc:08x}"
