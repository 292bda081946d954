"""The two things that are chosen on validation data: the epoch and the temperature."""

from dataclasses import replace

import numpy as np
import torch

from cmqr.data.examples import Examples
from cmqr.inference.predictor import Predictor

FEWEST_TO_CALIBRATE = 50
TEMPERATURES = torch.logspace(-1, 1.5, 51, base=2)


def validation_scores(predictor: Predictor, examples: Examples, index: np.ndarray) -> list[float]:
    """Each question's accuracy; or, where all are count questions, minus its squared error."""
    counting = all(question.counting for question in examples.questions)
    scores = []
    for batch in predictor.batches(examples, index):
        for question, answer in zip(batch.questions, predictor(batch).answers.best, strict=True):
            if counting and batch.task == "count":
                scores.append(-(float(int(answer) - int(question.answer)) ** 2))
            else:
                scores.append(question.credit(answer))
    return scores


def best_temperature(predictor: Predictor, examples: Examples) -> float:
    """Makes the best answer's probability match how often it is right, by Brier score.

    Likelihood would overlook the answers outside the list, which are always wrong.
    """
    if len(examples) < FEWEST_TO_CALIBRATE:
        return 1.0
    error = torch.zeros(len(TEMPERATURES))
    for batch in predictor.batches(examples):
        answers = predictor(batch).answers
        pairs = zip(batch.questions, answers.best, strict=True)
        right = torch.tensor([question.credit(answer) for question, answer in pairs])
        for number, temperature in enumerate(TEMPERATURES.tolist()):
            tempered = replace(answers, columns=(answers.columns / temperature).log_softmax(-1))
            error[number] += (tempered.log_prob(answers.best).exp().cpu() - right).square().sum()
    return float(TEMPERATURES[error.argmin()])
