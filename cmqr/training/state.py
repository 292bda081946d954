"""What a run saves after each epoch, so that it can be killed and go on to the same result."""

import json
from collections import defaultdict
from dataclasses import asdict, dataclass, field
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from cmqr.errors import CmqrError
from cmqr.files import replacing

FORMAT = 1


@dataclass
class History:
    recipe: str
    """A digest of the settings and the data. A run resumes only with the same ones."""
    losses: list[float] = field(default_factory=list)
    scores: list[float] = field(default_factory=list)
    """On validation, one for each finished epoch. Higher is better."""

    @property
    def best_epoch(self) -> int:
        """Counted from 1. Of equally good epochs the last, which has settled most."""
        return len(self.scores) - self.scores[::-1].index(max(self.scores))


def save_state(
    path: Path, history: History, modules: dict[str, nn.Module], optimizer: torch.optim.Optimizer
) -> None:
    tensors = dict(nn.ModuleDict(modules).state_dict())
    for number, moments in optimizer.state_dict()["state"].items():
        tensors |= {f"optimizer.{number}.{name}": value for name, value in moments.items()}
    metadata = {"format": str(FORMAT), "history": json.dumps(asdict(history))}
    with replacing(path) as draft:
        draft.write_bytes(save({k: v.cpu().contiguous() for k, v in tensors.items()}, metadata))


def load_state(
    path: Path, recipe: str, modules: dict[str, nn.Module], optimizer: torch.optim.Optimizer
) -> History:
    try:
        with safe_open(path, "pt") as file:
            history = History(**json.loads(file.metadata()["history"]))
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (OSError, SafetensorError) as error:
        raise CmqrError(
            f"{path} is damaged, so the run cannot resume; train into a new folder."
        ) from error
    if history.recipe != recipe:
        raise CmqrError("This run began with other settings or data; resume it with the same ones.")
    moments: dict[int, dict[str, Tensor]] = defaultdict(dict)
    for key in [key for key in tensors if key.startswith("optimizer.")]:
        _, number, name = key.split(".")
        moments[int(number)][name] = tensors.pop(key).clone()
    nn.ModuleDict(modules).load_state_dict(tensors)
    optimizer.load_state_dict(optimizer.state_dict() | {"state": dict(moments)})
    return history
