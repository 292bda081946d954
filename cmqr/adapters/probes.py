"""One question put to a black box, which chooses its answer or writes it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from jaxtyping import Float
from torch import Tensor

from cmqr.adapters.calls import Calls, RawVideo
from cmqr.answers.distribution import AnswerList, Answers
from cmqr.explain.budget import Budget
from cmqr.explain.probe import Probe
from cmqr.support.progress import tracked
from cmqr.support.text import reworded

LEAST = -30.0
"""Log-probabilities stop here, so that one impossible answer does not swamp a Shapley value."""


@dataclass(frozen=True, eq=False)
class ChoosingProbe(Probe):
    """The model scores a list of answers: the question's options, or its own list."""

    calls: Calls
    video: RawVideo
    question: str
    words: tuple[str, ...]
    answer_list: AnswerList
    most_calls: int
    still: bool
    masked: frozenset[int] = frozenset()
    dropped: frozenset[int] = frozenset()

    @property
    def clips(self) -> int:
        return len(self.video.clips)

    @property
    def budget(self) -> Budget:
        return Budget.of(self.most_calls, self.clips)

    @cached_property
    def present(self) -> Float[Tensor, " clip"]:
        return torch.tensor([float(clip not in self.dropped) for clip in range(self.clips)])

    @cached_property
    def answers(self) -> Answers:
        return self.answers_with(self._with_and_without)

    def answers_with(self, kept: Float[Tensor, "row clip"]) -> Answers:
        return self._answers(self._by_clips(kept))

    def answers_to(self, kept: Sequence[Sequence[int]]) -> Answers:
        return self._answers(self._by_words(kept))

    @property
    def _with_and_without(self) -> Float[Tensor, "2 clip"]:
        return torch.stack([self.present, 0 * self.present])

    def _text(self, kept: Sequence[int]) -> str:
        return reworded(self.question, [w if i in kept else None for i, w in enumerate(self.words)])

    def _by_clips(self, kept: Float[Tensor, "row clip"]) -> Iterable[tuple[list[int], str]]:
        text = self._text(self.kept_words)
        rows = [(row.nonzero()[:, 0].tolist(), text) for row in kept * self.present]
        return tracked("Removing clips", rows)

    def _by_words(self, kept: Sequence[Sequence[int]]) -> Iterable[tuple[list[int], str]]:
        clips = self.present.nonzero()[:, 0].tolist()
        return tracked("Removing words", [(clips, self._text(each)) for each in kept])

    def _answers(self, rows: Iterable[tuple[list[int], str]]) -> Answers:
        labels = self.answer_list.labels
        scores = np.array([self.calls("choose", self.video, *row, labels) for row in rows])
        columns = torch.from_numpy(scores).double().log_softmax(1).clamp(min=LEAST).float()
        return Answers.of(columns, [self.answer_list])


class WritingProbe(ChoosingProbe):
    """The model writes its answer. Probabilities are those of writing it, and need no list."""

    def offered(self, answer: str) -> str | None:
        return self.answers.shown_as(answer) or answer.strip() or None

    def log_prob(self, answer: str) -> Float[Tensor, " 2"]:
        return self.log_prob_with(self._with_and_without, answer)

    def log_prob_with(self, kept: Float[Tensor, "row clip"], answer: str) -> Float[Tensor, " row"]:
        return self._scores(self._by_clips(kept), answer)

    def log_prob_to(self, kept: Sequence[Sequence[int]], answer: str) -> Float[Tensor, " row"]:
        return self._scores(self._by_words(kept), answer)

    def log_prob_by_subset(self, answer: str) -> Float[Tensor, " subset"]:
        return self.log_prob_with(self.subsets, answer)

    def _written(self, row: tuple[list[int], str]) -> list[tuple[str, float]]:
        written = self.calls("write", self.video, *row)
        return [(text, self.calls("score", self.video, *row, text)) for text in written]

    def _scores(self, rows: Iterable[tuple[list[int], str]], answer: str) -> Tensor:
        scores = [self.calls("score", self.video, *row, answer) for row in rows]
        return torch.tensor(scores).clamp(min=LEAST)

    def _answers(self, rows: Iterable[tuple[list[int], str]]) -> Answers:
        """Each row has its own list. The last column stands for every answer that it lacks."""
        found = [self._written(row) for row in rows]
        columns = torch.full((len(found), max(map(len, found)) + 1), LEAST)
        for row, written in zip(columns, found, strict=True):
            row[: len(written)] = torch.tensor([score for _, score in written]).clamp(min=LEAST)
        lists = [AnswerList([text for text, _ in written], open=True) for written in found]
        return Answers.of(columns, lists)
