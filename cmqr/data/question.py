"""The one type that every format is read into."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from cmqr.data.folder import without_extension
from cmqr.data.vqa import normalise_vote
from cmqr.support import limits
from cmqr.support.errors import CmqrError
from cmqr.support.text import check_whole, normalise_answer, split_words


def question_words(text: str) -> tuple[str, ...]:
    """A question's words, or a refusal: a question is never silently cut."""
    if len(text) > limits.QUESTION_CHARACTERS:
        most = limits.QUESTION_CHARACTERS
        raise CmqrError(f"The question has {len(text):,} characters, and the limit is {most}.")
    check_whole(text, "The question")
    words = split_words(text)
    if not words:
        raise CmqrError("The question is empty; type one, such as “what is the dog doing?”.")
    if len(words) > limits.QUESTION_WORDS:
        most = limits.QUESTION_WORDS
        raise CmqrError(f"The question has {len(words)} words, and the limit is {most}.")
    return words


def check_options(options: Sequence[str]) -> None:
    """Empty options are allowed, and are never chosen."""
    if len(options) > limits.OPTIONS:
        raise CmqrError(f"There are {len(options)} options, and the limit is {limits.OPTIONS}.")
    if options and sum(bool(option.strip()) for option in options) < 2:
        raise CmqrError("Give at least two options to choose from, or none.")
    if any(len(option) > limits.QUESTION_CHARACTERS for option in options):
        raise CmqrError(f"An option is longer than {limits.QUESTION_CHARACTERS} characters.")
    check_whole("".join(options), "An option")


@dataclass(frozen=True)
class Question:
    id: str
    video: str
    text: str
    answer: str
    """Normalised. For multiple choice, the right option's text."""
    options: tuple[str, ...] = ()
    type: str = ""
    counting: bool = False
    """Whether it is trained by regression and scored by squared error."""
    votes: tuple[str, ...] = ()
    """VQA's ten answers."""
    spans: tuple[tuple[float, float], ...] = ()
    """Where the evidence is, in seconds."""
    benchmark: str = ""
    also_right: tuple[str, ...] = ()
    """Other accepted answers, normalised."""
    quarters: tuple[int, ...] = ()
    """Which quarters of the video, from 0 to 3, show the answer. Empty if that is not known."""
    span: tuple[float, float] | None = None
    """The part of the video that is asked about, in seconds. An open end is infinity."""
    written: tuple[str, ...] = field(default=(), compare=False, repr=False)
    """The answer and options in the file's own spelling, where that differs. `key` is made of
    these, so that a better reading of a cell never parts a case from its tags."""
    listed_as: tuple[str, str] | None = field(default=None, compare=False, repr=False)
    """The video and id in a benchmark's own file, where they differ from those above."""

    @property
    def answers(self) -> tuple[str, ...]:
        """Every accepted answer."""
        return (self.answer, *self.also_right)

    @property
    def excerpt(self) -> str:
        """Names what is watched: the video, or a range of it."""
        return f"{self.video} ({self.span[0]:g} to {self.span[1]:g} s)" if self.span else self.video

    def reworded(self, text: str, answers: Sequence[str]) -> Question:
        """Another question about the same excerpt. With no `answers`, its answer is not known."""
        answer, *others = answers or [""]
        return Question("", self.video, text, answer, also_right=tuple(others), span=self.span)

    @cached_property
    def words(self) -> tuple[str, ...]:
        return split_words(self.text)

    @property
    def key(self) -> str:
        """Names the case by its content, so that its tags outlive a reordering of the file."""
        video = without_extension(self.video)
        parts = (video, " ".join(self.words), *(self.written or (self.answer, *self.options)))
        if self.span:
            parts += (f"{self.span[0]:.3f}-{self.span[1]:.3f}",)
        return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:16]

    def credit(self, prediction: str) -> float:
        """1 or 0; or VQA's min(agreeing / 3, 1), averaged over each nine of the ten votes."""
        if not self.votes:
            return float(normalise_answer(prediction) in self.answers)
        prediction = normalise_vote(prediction)
        agree = self.votes.count(prediction)
        return sum(min((agree - (v == prediction)) / 3, 1) for v in self.votes) / len(self.votes)
