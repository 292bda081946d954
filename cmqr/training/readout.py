"""Trains the readout once the rest is done, and chooses its share on the validation data."""

from functools import partial

import numpy as np
import torch
from torch import Tensor

from cmqr.data.bank import on_device
from cmqr.data.examples import Examples
from cmqr.inference.predictor import Predictor
from cmqr.model.cmqr import Cmqr
from cmqr.support.progress import Progress
from cmqr.training.augment import padded
from cmqr.training.curriculum import Curriculum
from cmqr.training.losses import accepted_loss
from cmqr.training.parts import fit_part
from cmqr.training.presets import TrainingConfig
from cmqr.training.start import right_columns
from cmqr.training.validation import validation_scores

RATE = 1e-3
SHARES = (0.0, 0.3)


def add_readout(
    predictor: Predictor,
    curriculum: Curriculum,
    val: Examples,
    config: TrainingConfig,
    progress: Progress,
) -> None:
    network, examples, scenes = predictor.network, curriculum.examples, curriculum.scenes
    if not isinstance(network, Cmqr) or network.readout is None or scenes is None:
        return
    readout, answers = network.readout, predictor.vocabulary.vectors
    columns = [
        [] if each.options else right_columns(each, "open", predictor.listed)
        for each in examples.questions
    ]

    def loss(index: np.ndarray, _: np.random.Generator) -> Tensor:
        reading = network.centres["reading"](scenes.states(index).to(examples.device))
        sentence = network.centres["sentence"](examples.texts.take(index).sentence)
        log_probs = readout(reading, sentence, answers)
        targets = on_device(padded([columns[i] for i in index]), examples.device)
        right = accepted_loss(log_probs, targets).mean()
        return (1 - config.smoothing) * right - config.smoothing * log_probs.mean()

    if len(usable := np.flatnonzero([len(each) for each in columns])):
        report = partial(progress, "Teaching the readout")
        fit_part(readout, loss, usable, config.part_epochs, config.seed, report, RATE)

    def score(share: float) -> float:
        readout.share.fill_(share)
        return float(np.mean(validation_scores(predictor, val, np.arange(len(val)))))

    with torch.no_grad():
        readout.share.fill_(max(SHARES, key=score))
