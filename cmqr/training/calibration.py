"""Makes the best answer's probability match how often it is right, on the validation data."""

from dataclasses import replace

import numpy as np
import torch
from jaxtyping import Float
from torch import Tensor

from cmqr.data.examples import Examples
from cmqr.inference.predictor import Predictor
from cmqr.model.cmqr import Cmqr

FEWEST = 50
TEMPERATURES = torch.logspace(-1, 3, 81, base=2)


@torch.no_grad()
def calibrate(predictor: Predictor, examples: Examples) -> None:
    """Sets the temperature. Given a benchmark's questions and others, each kind gets its own."""
    network = predictor.network
    wording = network.wording if isinstance(network, Cmqr) else None
    if len(examples) < FEWEST:
        return
    network.temperature.fill_(1)
    if wording is not None:
        wording.log_factor.zero_()
    errors = _errors(predictor, examples)
    generated = torch.tensor([bool(question.benchmark) for question in examples.questions])
    if wording is None or min(int(generated.sum()), int((~generated).sum())) < FEWEST:
        network.temperature.fill_(_best(errors))
        return
    from sklearn.linear_model import LogisticRegression

    sentences = network.centres["sentence"](examples.texts.take(np.arange(len(examples))).sentence)
    fitted = LogisticRegression(alpha=33, max_iter=300)
    fitted.fit(sentences.cpu().numpy(), generated.numpy())
    wording.weights.copy_(torch.from_numpy(fitted.coef_[0]))
    wording.bias.fill_(float(fitted.intercept_[0]))
    network.temperature.fill_(_best(errors[~generated]))
    wording.log_factor.copy_((_best(errors[generated]) / network.temperature).log())


def _best(errors: Float[Tensor, "question temperature"]) -> float:
    return float(TEMPERATURES[errors.sum(0).argmin()])


def _errors(predictor: Predictor, examples: Examples) -> Float[Tensor, "question temperature"]:
    """Brier scores. Likelihood would overlook the answers that the model cannot give."""
    errors = torch.zeros(len(examples), len(TEMPERATURES))
    for batch in predictor.batches(examples):
        answers = predictor(batch).answers
        pairs = zip(batch.questions, answers.best, strict=True)
        right = torch.tensor([question.credit(answer) for question, answer in pairs])
        for number, temperature in enumerate(TEMPERATURES.tolist()):
            tempered = replace(answers, columns=(answers.columns / temperature).log_softmax(-1))
            errors[batch.index, number] = (tempered.log_prob(answers.best).exp().cpu() - right) ** 2
    return errors
