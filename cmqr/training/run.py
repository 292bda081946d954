"""A training run from start to finish: data in, checkpoint out."""

import hashlib
import json
import os
from collections.abc import Sequence
from contextlib import nullcontext
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from accelerate import (
    Accelerator,
    AutocastKwargs,
    DistributedDataParallelKwargs,
    InitProcessGroupKwargs,
)
from accelerate.utils import broadcast_object_list

from cmqr.data.everyday import everyday_questions
from cmqr.data.examples import Examples, under_one_name
from cmqr.data.folder import Library
from cmqr.data.locating import locate
from cmqr.data.question import Question
from cmqr.features.backbone import Backbone
from cmqr.features.extraction import extract
from cmqr.features.lineup import pinned
from cmqr.inference.checkpoint import Checkpoint, CheckpointConfig, TrainedOn, views_of
from cmqr.inference.predictor import Predictor
from cmqr.model import Network
from cmqr.model.config import route
from cmqr.support.errors import CmqrError
from cmqr.support.hardware import claim_device, fast_dtype
from cmqr.support.memory import reuse_freed_memory
from cmqr.support.processes import PATIENCE, my_share
from cmqr.support.progress import Progress, silent
from cmqr.training.calibration import calibrate
from cmqr.training.card import model_card
from cmqr.training.curriculum import prepare
from cmqr.training.loop import Trainer
from cmqr.training.out_folder import STATE, claimed
from cmqr.training.presets import Preset
from cmqr.training.readout import add_readout
from cmqr.training.start import start_network
from cmqr.training.validation import validation_scores

WORTH_MIXING = 64
"""A network narrower than this gains no speed from mixed precision."""


@dataclass(frozen=True)
class Splits:
    train: Sequence[Question]
    val: Sequence[Question]
    library: Library


def make_accelerator(preset: Preset) -> Accelerator:
    """Mixed precision where the hardware has bf16, unless `accelerate launch` asks for another."""
    device, asked = claim_device(), os.environ.get("ACCELERATE_MIXED_PRECISION", "no")
    return Accelerator(
        cpu=device.type == "cpu",
        mixed_precision="bf16" if asked == "no" and fast_dtype(device) == torch.bfloat16 else asked,
        kwargs_handlers=[
            # A batch holds one task, so the other tasks' heads rest.
            DistributedDataParallelKwargs(find_unused_parameters=True),
            AutocastKwargs(enabled=preset.model.width >= WORTH_MIXING),
            InitProcessGroupKwargs(timeout=PATIENCE),
        ],
    )


def train(
    preset: Preset,
    data: Splits,
    out: Path,
    *,
    resume: bool = False,
    parent: Checkpoint | None = None,
    progress: Progress = silent,
) -> Checkpoint:
    """Trains into `out`, which becomes a checkpoint once the last epoch is over."""
    if parent:
        preset = _on_backbone_of(parent, preset)
    reuse_freed_memory()
    accelerator = make_accelerator(preset)
    main = accelerator.is_main_process
    with claimed(out, resume) if main else nullcontext():
        # Machines may have downloaded different revisions, and all must use the same.
        (backbone,) = broadcast_object_list([pinned(preset.backbone) if main else None])
        preset = preset.model_copy(update={"backbone": backbone})
        return _train(preset, data, out, parent, accelerator, progress if main else silent)


def _train(
    preset: Preset,
    data: Splits,
    out: Path,
    parent: Checkpoint | None,
    accelerator: Accelerator,
    progress: Progress,
) -> Checkpoint:
    backbone = Backbone(preset.backbone, accelerator.device)
    given = under_one_name(data.train, data.library)
    questions = given + (everyday_questions(given) if preset.training.everyday else [])

    extract(my_share(locate([*questions, *data.val], data.library)[0]), backbone, progress)
    accelerator.wait_for_everyone()
    with accelerator.local_main_process_first():
        examples = Examples(questions, data.library, backbone, progress)
        val = Examples(data.val, data.library, backbone, progress)
        network, answers = start_network(preset, examples, parent, progress)
    # A question that the network has no head for should stop the run now, not after an epoch.
    next(Predictor(network, answers).batches(val))

    given = [question for question in given if question.excerpt in examples.sources]
    curriculum = prepare(
        network, examples, given, preset.training, accelerator, progress, fresh=parent is None
    )
    trainer = Trainer(network, answers, curriculum, preset.training, accelerator)
    start = _untouched(parent, network, val) if parent else None
    history = trainer.fit(val, out / STATE, _recipe(preset, examples, val, parent), progress, start)
    if parent and history.best_epoch == 0:
        answers = list(parent.answers)
    else:
        add_readout(Predictor(trainer.best, answers), curriculum, val, preset.training, progress)

    # Rounded as it will be saved, so that the figures below are the checkpoint's own.
    best = trainer.best.half().float()
    calibrate(Predictor(best, answers), val)
    scores = validation_scores(Predictor(best.half().float(), answers), val, np.arange(len(val)))
    regressed = "count" in best.shapes.tasks and all(q.counting for q in val.questions)
    seen = parent.config.trained_on if parent else TrainedOn()
    record = {
        "settings": preset.training.model_dump(),
        "parent": parent.name if parent else None,
        "processes": accelerator.num_processes,
        "questions": len(examples),
        "videos": len(examples.videos),
        "unreadable": examples.unreadable | val.unreadable,
        "validation_questions": len(val),
        "validation_videos_also_trained_on": len(
            {v.key for v in val.videos} & {v.key for v in examples.videos}
        ),
        "validation_metric": "mse" if regressed else "accuracy",
        "validation": abs(float(np.mean(scores))),
        "validation_by_epoch": [abs(round(score, 4)) for score in history.scores],
        "validation_at_start": None if history.start is None else abs(round(history.start, 4)),
        "best_epoch": history.best_epoch,
    }
    config = CheckpointConfig(
        backbone=preset.backbone,
        model=best.config,
        shapes=best.shapes,
        views=views_of(preset.model, best.shapes),
        training=record,
        trained_on=seen.plus(examples.questions, examples.sources) if history.best_epoch else seen,
    )
    checkpoint = Checkpoint(config, best, tuple(answers), folder=out)
    checkpoint = replace(checkpoint, card=model_card(checkpoint))
    if accelerator.is_main_process:
        checkpoint.save(out)
        (out / STATE / "state.safetensors").unlink()
    accelerator.wait_for_everyone()
    return checkpoint


def _on_backbone_of(parent: Checkpoint, preset: Preset) -> Preset:
    free = {
        "backbone": {"revisions"},
        "model": {"dropout", "feature_dropout", "k", "scene_share", "selection_gradient"},
    }
    for part, settings in free.items():
        ours, theirs = (getattr(each, part) for each in (preset, parent.config))
        if ours.model_dump(exclude=settings) != theirs.model_dump(exclude=settings):
            raise CmqrError(
                "Fine-tuning keeps the backbone and the network; only these may change: "
                f"{', '.join(sorted(free['model']))}."
            )
    return preset.model_copy(update={"backbone": parent.config.backbone})


def _untouched(parent: Checkpoint, network: Network, val: Examples) -> Predictor | None:
    """The parent as it is, without the new answers; None if it cannot be scored as epochs are."""
    start = Predictor(deepcopy(parent.network).to(val.device).eval(), parent.answers)
    try:
        before = [start.task(q.words, q.options) for q in val.questions]
    except CmqrError:
        return None
    # Counts are scored by their error if a count head gives them, and otherwise by accuracy.
    after = [route(q.words, q.options, network.shapes.tasks) for q in val.questions]
    return None if before != after and all(q.counting for q in val.questions) else start


def _recipe(preset: Preset, train: Examples, val: Examples, parent: Checkpoint | None) -> str:
    cases = [[(q.key, each.source_of(q).key) for q in each.questions] for each in (train, val)]
    settings = preset.model_dump()
    revisions = json.dumps(settings["backbone"].pop("revisions"), sort_keys=True)
    parts = [settings, cases, parent and parent.fingerprint]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest() + revisions
