"""The score by which an epoch is chosen."""

import numpy as np

from cmqr.data.examples import Examples
from cmqr.inference.predictor import Predictor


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
