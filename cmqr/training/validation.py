"""The two things that are chosen on validation data: the epoch and the temperature."""

import numpy as np
import torch

from cmqr.data.examples import Examples
from cmqr.predictor import Predictor

FEWEST_TO_CALIBRATE = 50
TEMPERATURES = torch.logspace(-1, 1.5, 51, base=2)


def validation_scores(predictor: Predictor, examples: Examples, index: np.ndarray) -> list[float]:
    """Each question's accuracy; or, where all are count questions, minus its squared error."""
    counting = all(question.counting for question in examples.questions)
    scores = []
    for batch in predictor.batches(examples, index):
        for i, answer in zip(
            batch.index, predictor.best(examples, batch, predictor(batch)), strict=True
        ):
            question = examples.questions[i]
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
        trace = predictor(batch)
        answers = zip(batch.index, predictor.best(examples, batch, trace), strict=True)
        right = torch.tensor([examples.questions[i].credit(answer) for i, answer in answers])
        for number, temperature in enumerate(TEMPERATURES.tolist()):
            confidence = (trace.log_probs / temperature).softmax(-1).amax(-1).cpu()
            error[number] += (confidence - right).square().sum()
    return float(TEMPERATURES[error.argmin()])
