"""What a model says to each question of a data set, as plain values."""

from dataclasses import dataclass

from cmqr.cautions import doubts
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
        seeing, blind = predictor(batch), predictor.without_video(batch).answers
        for row, doubt in enumerate(doubts(seeing.answers, blind, seeing.trace)):
            said = seeing.answers.best[row], blind.best[row]
            replies[int(batch.index[row])] = Reply(
                batch.task, *said, doubt.probability, doubt.kinds
            )
        progress("Answering", len(replies), len(examples))
    return [replies[index] for index in range(len(examples))]
