"""From a model's name to the model."""

from pathlib import Path

import torch

from cmqr.adapters.function import NAMED, import_model
from cmqr.adapters.network.explainer import NetworkExplainer
from cmqr.explain.explainer import Explainer
from cmqr.inference.checkpoint import DEFAULT, load_checkpoint
from cmqr.support.hardware import best_device

HUB = "hf:"


def is_checkpoint(name: str | Path) -> bool:
    """Whether it names one of cmqr's own networks, and not a function or a transformers model."""
    if isinstance(name, Path) or Path(name).is_dir():
        return True
    return not (name.startswith(HUB) or NAMED.fullmatch(name))


def load(checkpoint: str | Path = DEFAULT, device: str | torch.device | None = None) -> Explainer:
    """Opens a checkpoint (a shipped name, a folder or a Hub id), a transformers vision-language
    model (`hf:HUB_ID`), or a function (`my_module:predict`). Backbones load when first needed.
    """
    chosen = torch.device(device) if device else best_device()
    if is_checkpoint(checkpoint):
        return NetworkExplainer(load_checkpoint(checkpoint, chosen))
    if str(checkpoint).startswith(HUB):
        from cmqr.adapters.pretrained import open_model

        return open_model(str(checkpoint).removeprefix(HUB), chosen)
    return import_model(str(checkpoint))
