"""What a model says to each question of a data set, as plain values."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from cmqr.data.question import Question
from cmqr.video import Source


@dataclass(frozen=True)
class Reply:
    task: str
    prediction: str
    no_video_prediction: str
    confidence: float
    """The prediction's probability."""
    cautions: tuple[str, ...]
    """The kind of each caution that comes with the prediction."""
    duration: float
    trained_on: bool = False


def pack_nothing(folder: Path) -> None:
    """Only a checkpoint can travel with its run."""


@dataclass(frozen=True, eq=False)
class AnswerSheet:
    """`questions` are those that could be asked, and `replies` has one for each."""

    questions: Sequence[Question]
    replies: Sequence[Reply]
    sources: Mapping[str, Source]
    """By each question's `excerpt`."""
    unreadable: Mapping[str, str]
    """The cause for each video that could not be used."""
    set_aside: Sequence[Question]
    listed: Sequence[str] | None
    """The model's open-ended answers, or None if it writes its own."""
    pack: Callable[[Path], None] = pack_nothing
    """Copies into a run's folder whatever would explain its cases on another machine."""
    remarks: Sequence[str] = ()
    """What a reader of the figures must know about how the model was asked."""
