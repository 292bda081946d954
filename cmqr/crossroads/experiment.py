"""Trains a model in one world, and tests it before and after the shift."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from cmqr.crossroads.averaging import adjusted_chances, chances, encoded
from cmqr.crossroads.world import Split, World, find_crossing
from cmqr.data.examples import Examples
from cmqr.features.backbone import Backbone
from cmqr.inference.checkpoint import Checkpoint
from cmqr.inference.predictor import Predictor
from cmqr.model import Overrides
from cmqr.support.progress import Progress, silent
from cmqr.training.presets import Preset, load_preset

DONORS = 64
NO_FRONT_DOOR, SWAPS = "model.front_door=false", "training.swap=rejected"
AS_IN_THE_PAPER = "training.reward=0", "model.selection_gradient=1"
VARIANTS = {
    "plain": ("crossroads-plain", ()),
    "random swaps": ("crossroads-plain", ("training.swap=random",)),
    "front door": ("crossroads-plain", ("model.front_door=true",)),
    "selection, straight-through": ("crossroads-causal", (NO_FRONT_DOOR, *AS_IN_THE_PAPER)),
    "selection": ("crossroads-causal", (NO_FRONT_DOOR,)),
    "selection, swaps": ("crossroads-causal", (NO_FRONT_DOOR, SWAPS)),
    "causal": ("crossroads-causal", ()),
    "causal, swaps": ("crossroads-causal", (SWAPS,)),
}


def variant_preset(variant: str, seed: int = 0) -> Preset:
    name, settings = VARIANTS[variant]
    return load_preset(name).changed([*settings, f"training.seed={seed}"])


def train_in(world: World, preset: Preset, out: Path, progress: Progress = silent) -> Checkpoint:
    """The generator's causal clips take no part in it."""
    from cmqr.training.run import Splits, train

    data = Splits(world.questions("train"), world.questions("val"), find_crossing)
    return train(preset, data, out, resume=True, progress=progress)


def shift_test(
    checkpoint: Checkpoint, world: World, splits: Sequence[Split] = ("test", "shifted")
) -> dict[str, dict[str, float | None]]:
    """Accuracy in each split, overall and by kind, and how often the picks are the causal clips."""
    predictor = Predictor(checkpoint.network, checkpoint.answers)
    backbone = Backbone(checkpoint.config.backbone, checkpoint.network.temperature.device)
    results: dict[str, dict[str, float | None]] = {}
    for split in splits:
        examples = Examples(world.questions(split), find_crossing, backbone)
        right: dict[str, list[float]] = {"accuracy": []}
        found = []
        for batch in predictor.batches(examples):
            prediction = predictor(batch)
            trace = prediction.trace
            for row, answer in enumerate(prediction.answers.best):
                question = batch.questions[row]
                for group in ("accuracy", question.type):
                    right.setdefault(group, []).append(question.credit(answer))
                if trace.selection is not None:
                    picks = trace.selection.mask[row]
                    found.append(
                        float(
                            picks[find_crossing(question.video).causal_clips()].sum() / picks.sum()
                        )
                    )
        results[split] = {group: float(np.mean(each)) for group, each in right.items()}
        results[split]["causal_picks"] = float(np.mean(found)) if found else None
    return results


def run_experiment(world: World, out: Path, progress: Progress = silent) -> dict[str, Any]:
    """Trains the plain and the causal model, and tests each before and after the shift."""
    results = {}
    for variant in ("plain", "causal"):

        def report(stage: str, done: int, total: int, variant: str = variant) -> None:
            progress(f"{stage}: the {variant} model", done, total)

        preset = variant_preset(variant, world.seed)
        results[variant] = shift_test(train_in(world, preset, out / variant, report), world)
    return results


def rescue_test(checkpoint: Checkpoint, world: World) -> dict[str, float]:
    """Accuracy on the colour question after the shift, and what the front door makes of it.

    `adjusted` keeps the clips with the red light and averages over training videos. `scene_alone`
    shows only those clips.
    """
    network, device = checkpoint.network, checkpoint.network.temperature.device
    asked, donors = world.crossings("shifted"), world.crossings("train")[:DONORS]
    backbone = Backbone(checkpoint.config.backbone, device)
    clips, question = encoded(backbone, [*asked, *donors], asked[0].questions[0].text)
    rows = torch.arange(len(clips.motion), device=device).view(len(asked) + DONORS, -1)
    videos, kept = rows[: len(asked)], torch.zeros_like(rows[: len(asked)], dtype=torch.bool)
    for mask, crossing in zip(kept, asked, strict=True):
        mask[crossing.causal_clips(len(mask))] = True
    with torch.no_grad():
        alone = network.forward(clips[videos], question, None, Overrides(clips=kept.float()))
    found = {
        "as_it_is": chances(network, question, clips, videos),
        "adjusted": adjusted_chances(network, question, clips, videos, kept, rows[None, -DONORS:]),
        "scene_alone": alone.log_probs,
    }
    right = torch.tensor([checkpoint.answers.index(c.script.offender.colour) for c in asked])
    return {
        name: int((each.argmax(1).cpu() == right).sum()) / len(asked)
        for name, each in found.items()
    }
