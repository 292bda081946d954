"""Pairs a row of predictions with the question that it answers."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import lru_cache

from cmqr.data.folder import stem, without_extension, without_zeros
from cmqr.data.question import Question
from cmqr.data.table import Row
from cmqr.support.errors import CmqrError
from cmqr.support.text import split_words

NAMING = ("id", "video", "question")
"""The roles of the columns that say which question a row is about."""


class RowMatcher:
    """Finds the questions that a row could answer.

    A video and a question are surer than an id, which may be only a row's number, so they go first.
    """

    def __init__(self, questions: Sequence[Question], columns: dict[str, str]) -> None:
        self.questions, self.columns = questions, columns
        self._id, self._video, self._question = (columns.get(role, " ") for role in NAMING)
        self.by_text = "video" in columns and "question" in columns
        self.by = "video and question" if self.by_text else "id"
        named = list(namings(questions))
        self._ids = _index((n, without_zeros(name)) for n, _, name in named if "id" in columns)
        self._ids_in_video = _index(
            (n, (_stem(video), without_zeros(name)))
            for n, video, name in (named if "id" in columns and "video" in columns else ())
        )
        self._texts = _index(
            (n, (_stem(video), questions[n].words)) for n, video, _ in named if self.by_text
        )

    def other_start(self, rows: Sequence[Row]) -> int | None:
        """0 or 1, if ids decide, and both files only number their rows, from different starts."""
        count = len(self.questions)
        if self.by_text or not self._ids.keys() <= set(map(str, range(count + 1))):
            return None
        given = {without_zeros(row[self._id]) for row in rows}
        first, last = "0", str(count)
        if first in given and first not in self._ids and last in self._ids:
            return 0
        shifted = last in given and last not in self._ids and first in self._ids
        return 1 if shifted and first not in given else None

    def __call__(self, row: Row) -> list[int]:
        video, text, name = row[self._video], row[self._question], row[self._id]
        found = self._texts.get((_stem(video), split_words(text)), []) if text else []
        if len(found) == 1:
            return found
        if video:
            same_id = self._ids_in_video.get((_stem(video), without_zeros(name)), [])
        else:
            same_id = self._ids.get(without_zeros(name), [])
        same_id = same_id if name else []
        if len(same_id) == 1 and not text:
            return same_id
        if not found and text and not self._holds_question(text, same_id):
            return []
        found = [n for n in found if n in same_id] or found or same_id
        found = [n for n in found if self.questions[n].id == name] or found
        for same in (str, without_extension) if video and len(found) > 1 else ():
            found = [n for n in found if same(self.questions[n].video) == same(video)] or found
        asked = {(q.video, q.words, q.options, q.span) for q in (self.questions[n] for n in found)}
        if len(asked) > 1:
            raise CmqrError(
                f"{self.describe(row)} fits {len(found)} different questions; "
                "give each question an id of its own, in both files."
            )
        return found

    def _holds_question(self, text: str, numbers: list[int]) -> bool:
        """A prompt has more around the question. Other words mean that the id is another's."""
        prompt = " ".join(split_words(text))
        return any(" ".join(self.questions[n].words) in prompt for n in numbers)

    def describe(self, row: Row) -> str:
        roles = [role for role in NAMING if role in self.columns]
        return ", ".join(f"“{row[self.columns[role]][:80]}”" for role in roles)


def namings(questions: Sequence[Question]) -> Iterator[tuple[int, str, str]]:
    """Each question's position with its video and id, and again as its benchmark writes those."""
    for number, question in enumerate(questions):
        yield number, question.video, question.id
        if question.listed_as:
            yield number, question.listed_as[0], question.listed_as[1] or question.id


def _index(keyed: Iterable[tuple[int, Hashable]]) -> dict[Hashable, list[int]]:
    index: dict[Hashable, list[int]] = defaultdict(list)
    for number, key in keyed:
        if number not in index[key][-1:]:
            index[key].append(number)
    return index


@lru_cache(maxsize=2**16)
def _stem(video: str) -> str:
    return without_zeros(stem(video))
