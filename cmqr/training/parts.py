"""Trains the parts that share no weights with the rest: the ordered selector and the absence
detector. They are small, and every process trains its own copy from the same seed."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits
from torch.nn.utils.rnn import pad_sequence

from cmqr.data.bank import on_device
from cmqr.data.examples import Examples
from cmqr.data.order import Reel
from cmqr.data.presence import Presence
from cmqr.data.splicing import hide, reel_rows
from cmqr.model.absence import word_matches
from cmqr.model.cmqr import Cmqr
from cmqr.model.records import Overrides
from cmqr.support.progress import Progress
from cmqr.training.presets import TrainingConfig
from cmqr.training.scenes import Scenes
from cmqr.training.schedule import one_cycle

BATCH, STEPS_AN_EPOCH, RATE = 128, 20, 4e-3
UNSPLICED = 0.15
MOMENT_REPEATS = 6

Loss = Callable[[np.ndarray, np.random.Generator], Tensor]


def fit_part(
    part: nn.Module,
    loss: Loss,
    rows: np.ndarray,
    epochs: int,
    seed: int,
    report: Callable[[int, int], None],
    rate: float = RATE,
) -> None:
    """Leaves the part frozen."""
    rng = np.random.default_rng(seed)
    torch.manual_seed(seed)
    weights = list(part.train().requires_grad_(True).parameters())
    optimizer = torch.optim.AdamW([w for w in weights if w.ndim == 2], weight_decay=0.05)
    optimizer.add_param_group({"params": [w for w in weights if w.ndim != 2], "weight_decay": 0})
    steps = max(len(rows) // BATCH, min(STEPS_AN_EPOCH, len(rows)))
    batches = [each for _ in range(epochs) for each in np.array_split(rng.permutation(rows), steps)]
    for step, batch in enumerate(batches):
        for group in optimizer.param_groups:
            group["lr"] = rate * one_cycle(step / len(batches))
        loss(batch, rng).backward()
        nn.utils.clip_grad_norm_(weights, 2.0)
        optimizer.step()
        optimizer.zero_grad()
        report(step + 1, len(batches))
    part.eval().requires_grad_(False)


def teach_selector(
    network: Cmqr,
    train: Examples,
    reels: Sequence[Reel],
    config: TrainingConfig,
    progress: Progress,
) -> None:
    """Spreads the scores evenly over the clips that are known to be right, and off the others.

    Those are a question's own clips among other videos', its quarters, or its shot of a reel.
    """
    selector, clips, own = network.selector, network.shapes.clips, len(train)
    assert selector is not None
    rows, shots = reel_rows(train, reels, np.random.default_rng(config.seed))
    lessons = train.with_more([reel.question for reel in reels], rows, progress)
    quarter = (4 * np.arange(clips) + 2) // clips
    quarters = [np.isin(quarter, q.quarters) | (not q.quarters) for q in train.questions]
    wanted = np.concatenate([quarters, shots])
    wanted |= ~wanted.any(1, keepdims=True)
    timeless = wanted.sum(1) == clips

    def loss(index: np.ndarray, rng: np.random.Generator) -> Tensor:
        hidden, inside = hide(train.clips.rows, lessons.video_of[index], rng)
        spliced = (timeless[index] & (rng.random(len(index)) > UNSPLICED))[:, None]
        features = train.clips.take(np.where(spliced, hidden, lessons.rows(index)), regions=False)
        target = on_device(np.where(spliced, inside, wanted[index]), train.device).float()
        with torch.no_grad():
            glance = network.glance(features, lessons.texts.take(index))
        log_scores = selector(glance, torch.ones_like(target), Overrides()).logits.log_softmax(-1)
        return -((log_scores * target).sum(1) / target.sum(1)).mean()

    moments = np.flatnonzero(~timeless[:own]).repeat(MOMENT_REPEATS - 1)
    everything = np.concatenate([np.arange(len(lessons)), moments])
    report = partial(progress, "Teaching the selector")
    fit_part(selector, loss, everything, config.part_epochs, config.seed, report)


def teach_absence(
    network: Cmqr,
    examples: Examples,
    lessons: dict[int, Presence],
    scenes: Scenes | None,
    config: TrainingConfig,
    progress: Progress,
) -> None:
    """`lessons` are by their place in `examples`."""
    detector = network.absence
    assert detector is not None

    # Nothing here is learned, and it is nearly all of a step's work, so it is done once.
    matches: dict[int, Tensor] = {}
    for index in np.array_split(list(lessons), -(-len(lessons) // BATCH)):
        with torch.no_grad():
            features = examples.clips.take(examples.rows(index))
            glance = network.glance(features, examples.texts.take(index))
            found = word_matches(glance, torch.ones_like(glance.features.motion[..., 0]))
        by_question = found[glance.text.present].split(glance.text.present.sum(1).tolist())
        matches |= zip(index.tolist(), by_question, strict=True)
        progress("Matching words to clips", len(matches), len(lessons))

    def loss(index: np.ndarray, _: np.random.Generator) -> Tensor:
        text, state = examples.texts.take(index), None
        text = replace(text, words=network.centres["words"](text.words))
        if scenes is not None:
            state = network.centres["reading"](scenes.states(index).to(examples.device))
        logits = detector.judge(text, pad_sequence([matches[i] for i in index], True), state)
        named = [np.isin(np.arange(logits.shape[1]), lessons[i].absent) for i in index]
        absent = on_device(np.array(named), examples.device)
        # A question is flagged by its likeliest word, which should be one of the absent ones.
        counted = torch.where(absent.any(1, keepdim=True), absent, text.present)
        verdicts = torch.where(counted, logits, -1e4).logsumexp(1)
        others = torch.where(text.present & ~counted, logits, -1e4).logsumexp(1)
        flagged = binary_cross_entropy_with_logits(verdicts, absent.any(1).float())
        return flagged + 0.3 * nn.functional.softplus(others).mean()

    report = partial(progress, "Teaching the absence detector")
    fit_part(detector, loss, np.array(list(lessons)), config.part_epochs, config.seed, report)
