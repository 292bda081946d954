"""What a run saves after each epoch, so that it can be killed and go on to the same result."""

import json
from collections import defaultdict
from dataclasses import asdict, dataclass, field
from pathlib import Path

import torch
from torch import Tensor, nn

from cmqr.support.errors import CmqrError
from cmqr.support.tensor_files import DamagedError, check_weights, read_tensors, write_tensors

FORMAT = 2
"""Version 2 added a checksum, the revisions and the start's score."""


@dataclass
class History:
    recipe: str
    """A digest of the settings and the data. A run resumes only with the same ones."""
    losses: list[float] = field(default_factory=list)
    scores: list[float] = field(default_factory=list)
    """On validation, one for each finished epoch. Higher is better."""
    start: float | None = None
    """The score of the model that is being fine-tuned, untouched."""

    @property
    def best_epoch(self) -> int:
        """Counted from 1, with 0 for the start. Of equals the last, which has settled most."""
        if self.start is not None and self.start > max(self.scores):
            return 0
        return len(self.scores) - self.scores[::-1].index(max(self.scores))


def save_state(
    path: Path, history: History, modules: dict[str, nn.Module], optimizer: torch.optim.Optimizer
) -> None:
    tensors = dict(nn.ModuleDict(modules).state_dict())
    for number, moments in optimizer.state_dict()["state"].items():
        tensors |= {f"optimizer.{number}.{name}": value for name, value in moments.items()}
    write_tensors(path, tensors, {"format": str(FORMAT), "history": json.dumps(asdict(history))})


def load_state(
    path: Path, recipe: str, modules: dict[str, nn.Module], optimizer: torch.optim.Optimizer
) -> History:
    try:
        tensors, about, checked = read_tensors(path)
        if int(about["format"]) > FORMAT:
            raise CmqrError(f"{path} comes from a newer cmqr; upgrade cmqr to resume it.")
        history = History(**json.loads(about["history"]))
        # A recipe ends with the backbones' revisions, which version 1 left out.
        if not recipe.startswith(history.recipe):
            raise CmqrError(
                "This run began with other settings, data or backbones; "
                "resume it with the same ones."
            )
        if not checked:
            if about["format"] != "1":
                raise DamagedError(path)
            check_weights(tensors, nn.ModuleDict(modules).state_dict())
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise CmqrError(
            f"{path} is damaged, so the run cannot resume; train into a new folder."
        ) from error
    moments: dict[int, dict[str, Tensor]] = defaultdict(dict)
    for key in [key for key in tensors if key.startswith("optimizer.")]:
        _, number, name = key.split(".")
        moments[int(number)][name] = tensors.pop(key).clone()
    nn.ModuleDict(modules).load_state_dict(tensors)
    optimizer.load_state_dict(optimizer.state_dict() | {"state": dict(moments)})
    return history
