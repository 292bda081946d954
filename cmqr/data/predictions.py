"""Reads another model's answers from a file, and pairs them with the questions."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from cmqr.data.answers import NUMBER, RawQuestion
from cmqr.data.cells import list_of
from cmqr.data.columns import NAMES, quoted
from cmqr.data.folder import without_zeros
from cmqr.data.matching import NAMING, RowMatcher, namings
from cmqr.data.question import Question
from cmqr.data.table import NoHeader, Row, columns_of, keyed_rows, read_rows
from cmqr.support.errors import CmqrError
from cmqr.support.text import normalise_answer, split_words

ROLES = {
    "prediction": "prediction prediction_from_0 prediction_from_1 predictions pred preds predicted "
    "predicted_answer pred_answer prediction_text pred_text model_answer model_prediction "
    "pred_ans pred_label predicted_label pred_idx pred_index predicted_index prediction_idx "
    "prediction_index pred_option predicted_option pred_choice predicted_choice generated_answer "
    "model_output model_response response output generated_text generated generation completion "
    "text answer",
    "confidence": "confidence confidence_score probability prob conf pred_prob pred_confidence",
    "log_confidence": "log_prob log_probability",
    "no_video": "no_video_prediction no_video_answer no_video no_video_pred prediction_no_video "
    "blind_prediction blind_answer blind",
    **{role: NAMES[role] for role in NAMING},
}
"""For each role, its column's names from the likeliest down."""
SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".xlsx", ".parquet")


class FiledAnswer(NamedTuple):
    answer: str
    confidence: float
    """NaN where the file has none."""
    no_video: str | None


@dataclass(frozen=True)
class Predictions:
    by_question: dict[int, FiledAnswer]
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
    if "id" in columns:
        columns["id"] = _id_column(rows, names, questions, path)
    matcher, unmatched = RowMatcher(questions, columns), []
    owners: dict[int, Row] = {}
    found: dict[int, FiledAnswer] = {}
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
    if not any(said.answer for said in found.values()):
        raise CmqrError(f"In {path.name}, “{columns['prediction']}” is empty in every row.")
    if (first := matcher.other_start(rows)) is not None:
        raise CmqrError(
            f"The ids in {path.name} count from {first}, and the questions' from {1 - first}; give "
            "both files the same id column, or add video and question columns."
        )
    found = _with_options(found, questions, columns["prediction"], path)
    unread = tuple(name for name in names if name not in columns.values())
    if copied := _copied(found, questions, columns["prediction"] == "answer" and bool(unread)):
        raise CmqrError(
            f"In {path.name}, “{columns['prediction']}” only repeats the {copied}; name the "
            f"model's column prediction{f' (there is {quoted(unread)})' * bool(unread)}."
        )
    return Predictions(found, unmatched, columns["prediction"], matcher.by)


def _id_column(
    rows: Sequence[Row], names: Sequence[str], questions: Sequence[Question], path: Path
) -> str:
    """Of `id`, `question_id` and the like, the one that names most of the questions."""
    first, *others = columns = _named("id", names)
    if not others:
        return first
    known = {without_zeros(name) for *_, name in namings(questions)}
    ids = {column: [without_zeros(row[column]) for row in rows] for column in columns}
    fits = {column: len(known.intersection(ids[column])) for column in columns}
    best, second, *_ = sorted(columns, key=lambda column: -fits[column])
    decides = not (_named("video", names) and _named("question", names))
    if decides and fits[best] == fits[second] > 0 and ids[best] != ids[second]:
        raise CmqrError(
            f"In {path.name}, both “{best}” and “{second}” could be the questions' ids; "
            "keep one of them."
        )
    return best


def _copied(
    found: dict[int, FiledAnswer], questions: Sequence[Question], may_be_truth: bool
) -> str | None:
    """What the predictions are a copy of, if a column of the question file was taken for them."""
    if all(split_words(said.answer) == questions[n].words for n, said in found.items()):
        return "questions"
    firsts = ((n, re.split(r"[|;\n]", said.answer)[0]) for n, said in found.items())
    if may_be_truth and all(normalise_answer(first) in questions[n].answers for n, first in firsts):
        return "right answers"
    return None


def _named(role: str, names: Sequence[str]) -> list[str]:
    """The columns that could have this role, the likeliest first."""
    present = {name.replace("_", ""): name for name in names}
    # TGIF-QA's vid_id is a question's id.
    known = ROLES[role] + " vid_id" * (role == "id" and "gifname" in present)
    return [present[name] for name in known.replace("_", "").split() if name in present]


def _roles(names: Sequence[str]) -> dict[str, str]:
    return {role: found[0] for role in ROLES if (found := _named(role, names))}


def _fit(names: list[str]) -> int:
    roles = _roles(names)
    named = "id" in roles or ("video" in roles and "question" in roles)
    return len(roles) if named and "prediction" in roles else 0


def _prediction(row: Row, columns: dict[str, str]) -> FiledAnswer:
    confidence = math.nan
    if "confidence" in columns:
        confidence = _probability(row[columns["confidence"]], columns["confidence"], False)
    elif "log_confidence" in columns:
        confidence = _probability(row[columns["log_confidence"]], columns["log_confidence"], True)
    blind = _said(row, columns["no_video"]) if "no_video" in columns else None
    return FiledAnswer(_said(row, columns["prediction"]), confidence, blind or None)


def _said(row: Row, column: str) -> str:
    """Decoding a batch of one gives a list of one answer, and files often keep it so."""
    cell = row.cells.get(column)
    if isinstance(cell, list) or (isinstance(cell, str) and cell.startswith(("['", '["'))):
        with suppress(CmqrError):
            if len(items := list_of(cell, column)) == 1:
                return items[0]
    return row[column]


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
    found: dict[int, FiledAnswer], questions: Sequence[Question], column: str, path: Path
) -> dict[int, FiledAnswer]:
    """An option's letter or number becomes its text. Anything else stays as it was written."""
    entries = {
        n: RawQuestion("", "", questions[n].options, (), "") for n in found if questions[n].options
    }
    given = [
        (entry, normalise_answer(said))
        for n, entry in entries.items()
        for said in (found[n].answer, found[n].no_video)
        if said
    ]
    first = _first_number(given, column, path)

    def option(entry: RawQuestion, said: str) -> str:
        answer = normalise_answer(said)
        numbered = None if first is None else entry.number(answer, first)
        return numbered or entry.text(answer) or entry.letter(answer) or said

    return found | {
        n: FiledAnswer(
            option(entry, found[n].answer),
            found[n].confidence,
            (blind := found[n].no_video) and option(entry, blind),
        )
        for n, entry in entries.items()
    }


def _first_number(given: list[tuple[RawQuestion, str]], column: str, path: Path) -> int | None:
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
