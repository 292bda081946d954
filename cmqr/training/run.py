"""A training run from start to finish: data in, checkpoint out."""

import hashlib
import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator, AutocastKwargs, DistributedDataParallelKwargs

from cmqr.checkpoint import Checkpoint, CheckpointConfig, TrainedOn, views_of
from cmqr.data.everyday import everyday_questions
from cmqr.data.examples import Examples, locate, under_one_name
from cmqr.data.folder import Library
from cmqr.data.question import Question
from cmqr.errors import CmqrError
from cmqr.features.backbone import Backbone
from cmqr.features.extraction import extract
from cmqr.files import check_free
from cmqr.hardware import claim_device, fast_dtype, reuse_freed_memory
from cmqr.model import ModelConfig
from cmqr.predictor import Predictor
from cmqr.progress import Progress, silent
from cmqr.training.card import model_card
from cmqr.training.curriculum import prepare
from cmqr.training.loop import Trainer
from cmqr.training.presets import Preset
from cmqr.training.start import start_network
from cmqr.training.validation import best_temperature, validation_scores

STATE = "training"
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
    _refuse_to_overwrite(out, resume)
    if parent and (preset.backbone, _layout(preset.model)) != (
        parent.config.backbone,
        _layout(parent.config.model),
    ):
        raise CmqrError(
            "Fine-tuning keeps the backbone and the network; only dropout and k may change."
        )
    reuse_freed_memory()
    accelerator = make_accelerator(preset)
    progress = progress if accelerator.is_main_process else silent
    backbone = Backbone(preset.backbone, accelerator.device)
    given = under_one_name(data.train, data.library)
    questions = given + (everyday_questions(given) if preset.training.everyday else [])

    sources = list(locate([*questions, *data.val], data.library)[0].items())
    extract(
        dict(sources[accelerator.process_index :: accelerator.num_processes]), backbone, progress
    )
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
    history = trainer.fit(val, out / STATE, _recipe(preset, examples, val, parent), progress)

    # Rounded as it will be saved, so that the figures below are the checkpoint's own.
    best = trainer.best.half().float()
    best.temperature.fill_(best_temperature(Predictor(best, answers), val))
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
        "best_epoch": history.best_epoch,
    }
    config = CheckpointConfig(
        backbone=preset.backbone,
        model=preset.model,
        shapes=best.shapes,
        views=views_of(preset.model, best.shapes),
        training=record,
        trained_on=seen.plus(examples.questions, examples.sources),
    )
    checkpoint = Checkpoint(config, best, tuple(answers), folder=out)
    checkpoint = replace(checkpoint, card=model_card(checkpoint))
    if accelerator.is_main_process:
        checkpoint.save(out)
        (out / STATE / "state.safetensors").unlink()
    accelerator.wait_for_everyone()
    return checkpoint


def _layout(model: ModelConfig) -> dict[str, object]:
    return model.model_dump(
        exclude={"dropout", "feature_dropout", "k", "scene_share", "selection_gradient"}
    )


def _refuse_to_overwrite(out: Path, resume: bool) -> None:
    if (out / "config.json").exists():
        raise CmqrError(f"{out} already holds a finished model; choose another folder.")
    if (out / STATE).exists() and not resume:
        raise CmqrError(f"{out} holds an unfinished run; add --resume, or choose another folder.")
    if not (out / STATE).exists():
        check_free(out)


def _recipe(preset: Preset, train: Examples, val: Examples, parent: Checkpoint | None) -> str:
    cases = [[(q.key, each.source_of(q).key) for q in each.questions] for each in (train, val)]
    parts = [preset.model_dump(), cases, parent and parent.fingerprint]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()
