"""Trains a model in one world, and tests it before and after the shift."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from cmqr.crossroads.world import Split, World, find_crossing
from cmqr.data.examples import Examples
from cmqr.features.backbone import Backbone
from cmqr.inference.checkpoint import Checkpoint
from cmqr.inference.predictor import Predictor
from cmqr.support.progress import Progress, silent
from cmqr.training.presets import Preset, load_preset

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


def main(name: str, out: str) -> None:
    """Trains the plain and the causal model in the world of the video `name`.

    It prints its progress, then the results, as JSON Lines. The app runs it as a process of its
    own, since training seeds the global random numbers and should yield to visitors' questions.
    """
    world, results = find_crossing(name).world, {}
    for variant in ("plain", "causal"):

        def report(stage: str, done: int, total: int, variant: str = variant) -> None:
            print(json.dumps([f"{stage}: the {variant} model", done, total]), flush=True)

        checkpoint = train_in(
            world, variant_preset(variant, world.seed), Path(out) / variant, report
        )
        results[variant] = shift_test(checkpoint, world)
    print(json.dumps(results))


if __name__ == "__main__":
    main(*sys.argv[1:])
