"""Between a model's columns and words: what may be answered, and how likely each answer is."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor

from cmqr.answers.forms import base_form
from cmqr.support.text import normalise_answer

NOT_OFFERED = -1e3
"""A column under this is padding, or an empty option."""


class AnswerList:
    """A model's open-ended answers, a question's options, or the numbers that it counts in.

    With `merge`, the forms of one answer are a family, which is ranked and tested as one.
    """

    def __init__(self, labels: Sequence[str], merge: bool = False, open: bool = False) -> None:
        self.labels, self.open = tuple(labels), open
        self.family_key = base_form if merge else normalise_answer
        self.columns = {label: column for column, label in enumerate(self.labels)}
        self.first_of_family: dict[str, int] = {}
        for column, label in enumerate(self.labels):
            self.first_of_family.setdefault(self.family_key(label), column)
        self.families = np.array([self.family(label) for label in self.labels], int)

    def family(self, answer: str, unlisted: Sequence[str] = ()) -> int | None:
        """The first column that holds a form of the answer, in the list or after it."""
        key, written = self.family_key(answer), [self.family_key(each) for each in unlisted]
        if key in self.first_of_family:
            return self.first_of_family[key]
        return len(self.labels) + written.index(key) if key in written else None


def families_of(
    lists: Sequence[AnswerList], unlisted: Sequence[Sequence[str]], columns: int
) -> Int[Tensor, "batch column"]:
    families = np.tile(np.arange(columns), (len(lists), 1))
    for row, answers, own in zip(families, lists, unlisted, strict=True):
        listed = len(answers.labels)
        row[:listed] = answers.families
        row[listed : listed + len(own)] = np.array([answers.family(each, own) for each in own], int)
    return torch.from_numpy(families)


@dataclass(frozen=True, eq=False)
class Answers:
    """Each row's distribution over answers, by name. The forms of one answer count as one."""

    columns: Float[Tensor, "batch column"]
    """The model's own log-probabilities."""
    lists: Sequence[AnswerList]
    unlisted: Sequence[tuple[str, ...]]
    """Each row's answers in the slots after the list."""

    @classmethod
    def of(
        cls,
        columns: Tensor,
        lists: Sequence[AnswerList],
        unlisted: Sequence[tuple[str, ...]] = ((),),
    ) -> Answers:
        """One list, or one row of `unlisted`, may serve all the rows."""
        rows = range(len(columns))
        return cls(
            columns,
            [lists[i % len(lists)] for i in rows],
            [unlisted[i % len(unlisted)] for i in rows],
        )

    @classmethod
    def joined(cls, parts: Sequence[Answers]) -> Answers:
        return cls(
            torch.cat([part.columns for part in parts]),
            [each for part in parts for each in part.lists],
            [each for part in parts for each in part.unlisted],
        )

    def __getitem__(self, rows: slice) -> Answers:
        return Answers(self.columns[rows], self.lists[rows], self.unlisted[rows])

    def __len__(self) -> int:
        return len(self.columns)

    @cached_property
    def best(self) -> list[str]:
        return [self._label(row, column) for row, column in enumerate(self._best.tolist())]

    @property
    def confidence(self) -> Float[Tensor, " batch"]:
        return self._totals.gather(1, self._best[:, None])[:, 0].exp()

    def top(self, row: int, count: int) -> list[tuple[str, float]]:
        """A row's best answers with their probabilities, each in its likeliest form."""
        scores, columns = self._ranking[row].sort(descending=True, stable=True)
        found = zip(columns[:count].tolist(), scores[:count].double().exp().tolist(), strict=True)
        return [(self._label(row, c), p) for c, p in found if self._shown[row, c]]

    def shown_as(self, answer: str, row: int = 0) -> str | None:
        """An answer in its likeliest form, or None if the row does not offer it."""
        family = self._family(answer, row) if answer.strip() else None
        if family is None:
            return None
        forms = (self._families[row] == family) & self._shown[row]
        return self._label(row, int(forms.int().argmax()) if forms.any() else family)

    def log_prob(self, answers: str | Sequence[str]) -> Float[Tensor, " batch"]:
        """Of one answer, or of one for each row. One that a row does not offer is "any other"."""
        answers = [answers] * len(self) if isinstance(answers, str) else answers
        columns = [self._family(answer, row) for row, answer in enumerate(answers)]
        return self._totals[range(len(self)), [-1 if each is None else each for each in columns]]

    def gives(self, answers: str | Sequence[str]) -> list[bool]:
        """Whether each row's best answer is a form of this one, or of the one for that row."""
        answers = [answers] * len(self) if isinstance(answers, str) else answers
        key = self.lists[0].family_key
        return [key(best) == key(each) for best, each in zip(self.best, answers, strict=True)]

    @cached_property
    def _families(self) -> Int[Tensor, "batch column"]:
        return families_of(self.lists, self.unlisted, self.columns.shape[1]).to(self.columns.device)

    @cached_property
    def _peaks(self) -> Float[Tensor, "batch column"]:
        return self._by_family(self.columns.detach(), "amax")

    @cached_property
    def _totals(self) -> Float[Tensor, "batch column"]:
        return self._peaks + self._by_family((self.columns - self._peaks).exp(), "sum").log()

    @cached_property
    def _shown(self) -> Bool[Tensor, "batch column"]:
        """The likeliest form of each answer that has a name; of equally likely ones the first."""
        places = torch.arange(self.columns.shape[1], device=self.columns.device)
        likeliest = torch.where(self.columns == self._peaks, places, len(places))
        named = [[len(a.labels) + len(b)] for a, b in zip(self.lists, self.unlisted, strict=True)]
        offered = (places < places.new_tensor(named)) & (self.columns > NOT_OFFERED)
        return (self._by_family(likeliest, "amin") == places) & offered

    @cached_property
    def _ranking(self) -> Float[Tensor, "batch column"]:
        return self._totals.detach().masked_fill(~self._shown, -torch.inf)

    @cached_property
    def _best(self) -> Int[Tensor, " batch"]:
        return self._ranking.argmax(1)

    def _by_family(self, values: Tensor, how: str) -> Tensor:
        reduced = values.scatter_reduce(1, self._families, values, how, include_self=False)
        return reduced.gather(1, self._families)

    def _family(self, answer: str, row: int) -> int | None:
        return self.lists[row].family(answer, self.unlisted[row])

    def _label(self, row: int, column: int) -> str:
        labels = self.lists[row].labels
        return labels[column] if column < len(labels) else self.unlisted[row][column - len(labels)]
