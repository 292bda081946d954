"""What a model says to each question of a data set, as plain values."""

from dataclasses import dataclass

from cmqr.data.examples import Examples
from cmqr.explain.explainer import Explainer
from cmqr.model.config import Task
from cmqr.progress import Progress, silent


@dataclass(frozen=True)
class Reply:
    task: Task
    prediction: str
    no_video_prediction: str
    confidence: float
    """The prediction's probability."""
    cautions: tuple[str, ...] = ()
    """The kind of each caution that comes with the prediction."""


def answer_all(model: Explainer, examples: Examples, progress: Progress = silent) -> list[Reply]:
    """Answers every question twice: with its video, and with none."""
    predictor, replies = model.predictor, {}
    for batch in predictor.batches(examples):
        trace = predictor(batch)
        for index, seeing, blind, confidence in zip(
            batch.index.tolist(),
            predictor.best(examples, batch, trace),
            predictor.best(examples, batch, predictor.without_video(batch)),
            trace.log_probs.amax(-1).exp().tolist(),
            strict=True,
        ):
            replies[index] = Reply(batch.task, seeing, blind, confidence)
        progress("Answering", len(replies), len(examples))
    return [replies[index] for index in range(len(examples))]
