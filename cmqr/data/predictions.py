"""Reads another model's answers from a file, and pairs them with the questions."""

import math
import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from cmqr.data.answers import NUMBER, Entry
from cmqr.data.columns import NAMES, quoted
from cmqr.data.folder import stem, without_extension, without_zeros
from cmqr.data.question import Question
from cmqr.data.table import NoHeader, Row, columns_of, keyed_rows, read_rows
from cmqr.support.errors import CmqrError
from cmqr.support.text import normalise_answer, split_words

NAMING = ("id", "video", "question")
ROLES = {
    "prediction": "prediction prediction_from_0 prediction_from_1 predictions pred preds predicted "
    "predicted_answer pred_answer prediction_text pred_text model_answer model_prediction "
    "model_output model_response response output generated_text generated generation completion "
    "text answer",
    "confidence": "confidence probability prob conf",
    "log_confidence": "log_prob log_probability",
    "no_video": "no_video_prediction no_video_answer no_video no_video_pred prediction_no_video "
    "blind_prediction blind_answer blind",
    **{role: NAMES[role] for role in NAMING},
}
"""For each role, its column's names from the likeliest down."""
SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".xlsx", ".parquet")


class Prediction(NamedTuple):
    answer: str
    confidence: float
    """NaN where the file has none."""
    no_video: str | None


@dataclass(frozen=True)
class Predictions:
    by_question: dict[int, Prediction]
    """By the question's position."""
    unmatched: list[str]
    """Each row that belongs to no question: where it is, and what it names."""
    column: str
    matched_by: str


def read_predictions(path: Path, questions: Sequence[Question]) -> Predictions:
    try:
        rows = keyed_rows(path, _fit, "id", "prediction") or read_rows(path, _fit)
    except NoHeader:
        rows = []
    names = columns_of(rows)
    columns = _roles(names)
    if not _fit(names):
        raise CmqrError(
            f"{path.name} needs rows with a column named prediction, and either an id or a video "
            f"and a question{f'; it has {quoted(tuple(names))}' * bool(names)}."
        )
    matcher, unmatched = Matcher(questions, columns), []
    owners: dict[int, Row] = {}
    found: dict[int, Prediction] = {}
    for row in rows:
        try:
            candidates, said = matcher(row), _prediction(row, columns)
            free = next((each for each in candidates if each not in owners), None)
            if free is not None:
                owners[free], found[free] = row, said
            elif not candidates:
                unmatched.append(f"{row.place}: {matcher.describe(row)}")
            elif all(found[each].answer != said.answer for each in candidates):
                raise CmqrError(
                    f"It answers the same question as {owners[candidates[0]].place}, "
                    "but differently; keep one of them."
                )
        except CmqrError as error:
            raise row.error(path, error) from error
    if not found:
        example = questions[0]
        raise CmqrError(
            f"No row of {path.name} matches a question by {matcher.by}: its first is "
            f"{matcher.describe(rows[0])}, and the first question is “{example.id}”, "
            f"“{example.video}”, “{example.text[:60]}”."
        )
    if matcher.numbered_from_1 and any(row[columns["id"]] == "0" for row in rows):
        raise CmqrError(
            f"The ids in {path.name} count from 0, and the questions' from 1; give both files the "
            "same id column, or add video and question columns."
        )
    found = _with_options(found, questions, columns["prediction"], path)
    return Predictions(found, unmatched, columns["prediction"], matcher.by)


class Matcher:
    """Finds the questions that a row could answer.

    A video and a question are surer than an id, which may be only a row's number, so they go first.
    """

    def __init__(self, questions: Sequence[Question], columns: dict[str, str]) -> None:
        self.questions, self.columns = questions, columns
        self._id, self._video, self._question = (columns.get(role, " ") for role in NAMING)
        self.by_text = "video" in columns and "question" in columns
        self.by = "video and question" if self.by_text else "id"
        self._ids = _index(without_zeros(each.id) for each in questions if "id" in columns)
        self._texts = _index((_stem(each.video), each.words) for each in questions if self.by_text)

    @property
    def numbered_from_1(self) -> bool:
        """Whether ids alone decide, and the questions' are only their rows' numbers."""
        ids = (each.id == str(number) for number, each in enumerate(self.questions, 1))
        return "video" not in self.columns and all(ids)

    def __call__(self, row: Row) -> list[int]:
        video, text, name = row[self._video], row[self._question], row[self._id]
        found = self._texts.get((_stem(video), split_words(text)), []) if text else []
        if len(found) == 1:
            return found
        same_id = self._ids.get(without_zeros(name), [])
        if len(same_id) == 1 and not (video or text):
            return same_id
        same_id = [
            n for n in same_id if not video or _stem(self.questions[n].video) == _stem(video)
        ]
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


def _index(keys: Iterable[Hashable]) -> dict[Hashable, list[int]]:
    index = defaultdict(list)
    for number, key in enumerate(keys):
        index[key].append(number)
    return index


@lru_cache(maxsize=2**16)
def _stem(video: str) -> str:
    return without_zeros(stem(video))


def _roles(names: Sequence[str]) -> dict[str, str]:
    present = {name.replace("_", ""): name for name in names}
    return {
        role: found[0]
        for role, known in ROLES.items()
        if (found := [present[n] for n in known.replace("_", "").split() if n in present])
    }


def _fit(names: list[str]) -> int:
    roles = _roles(names)
    named = "id" in roles or ("video" in roles and "question" in roles)
    return len(roles) if named and "prediction" in roles else 0


def _prediction(row: Row, columns: dict[str, str]) -> Prediction:
    confidence = math.nan
    if "confidence" in columns:
        confidence = _probability(row[columns["confidence"]], columns["confidence"], False)
    elif "log_confidence" in columns:
        confidence = _probability(row[columns["log_confidence"]], columns["log_confidence"], True)
    blind = row[columns["no_video"]] if "no_video" in columns else None
    return Prediction(row[columns["prediction"]], confidence, blind or None)


def _probability(text: str, column: str, logarithm: bool) -> float:
    if text.casefold() in ("", "nan", "na", "n/a", "none", "null"):
        return math.nan
    with suppress(ValueError, OverflowError):
        number = float(text.replace(",", ".").rstrip("% ")) / (100 if text.endswith("%") else 1)
        if 0 <= (number := math.exp(number) if logarithm else number) <= 1 + 1e-4:
            return min(number, 1.0)
    wanted = "a log-probability" if logarithm else "from 0 to 1, or a percentage with its % sign"
    raise CmqrError(f"“{column}” must be {wanted}, and is “{text[:40]}”.")


def _with_options(
    found: dict[int, Prediction], questions: Sequence[Question], column: str, path: Path
) -> dict[int, Prediction]:
    """An option's letter or number becomes its text. Anything else stays as it was written."""
    entries = {
        n: Entry("", "", questions[n].options, (), "") for n in found if questions[n].options
    }
    given = [
        (entry, normalise_answer(said))
        for n, entry in entries.items()
        for said in (found[n].answer, found[n].no_video)
        if said
    ]
    first = _first_number(given, column, path)

    def option(entry: Entry, said: str) -> str:
        answer = normalise_answer(said)
        numbered = None if first is None else entry.number(answer, first)
        return numbered or entry.text(answer) or entry.letter(answer) or said

    return found | {
        n: Prediction(
            option(entry, found[n].answer),
            found[n].confidence,
            (blind := found[n].no_video) and option(entry, blind),
        )
        for n, entry in entries.items()
    }


def _first_number(given: list[tuple[Entry, str]], column: str, path: Path) -> int | None:
    """What the file counts options from, or None if its numbers are answers in their own right."""
    if stated := re.search(r"from_?([01])$", column):
        return int(stated[1])
    numbers = [(entry, answer) for entry, answer in given if NUMBER.fullmatch(answer)]
    pointers = sum(not any(map(str.isdecimal, entry.by_text)) for entry, _ in numbers)
    if 2 * len(numbers) <= len(given) or not (pointers or any(not e.text(a) for e, a in numbers)):
        return None
    misfits = [sum(not entry.number(a, first) for entry, a in numbers) for first in (0, 1)]
    if not pointers and min(misfits):
        return None
    if misfits[0] == misfits[1]:
        raise CmqrError(
            f"The predictions in {path.name} could number the options from 0 or from 1; "
            "name their column prediction_from_0 or prediction_from_1."
        )
    return misfits.index(min(misfits))
