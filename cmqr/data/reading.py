"""From a file of questions to `Question`s, or to a message with the row and the cause."""

import logging
import math
import re
from dataclasses import replace
from pathlib import Path

from cmqr.data.answers import AnswerKey, RawQuestion
from cmqr.data.cells import SEPARATORS, code_of, list_of, seconds_of
from cmqr.data.columns import Columns, fit, quoted
from cmqr.data.formats import format_of
from cmqr.data.pairs import with_other_half
from cmqr.data.question import Question, check_options, question_words
from cmqr.data.table import Row, columns_of, read_rows
from cmqr.support.bulk import without_collection
from cmqr.support.errors import CmqrError
from cmqr.support.text import normalise_answer, plain_answer

COUNT_DIGITS = 9
NUMBER_DIGITS = 100
SHEET_ERROR = re.compile(r"#(N/A|NAME\?|(REF|VALUE|NUM|NULL|DIV/0)!)")

notices = logging.getLogger("cmqr")
"""Unless a program sets up logging, Python prints these on standard error as they are."""


@without_collection()
def read_questions(path: str | Path) -> list[Question]:
    """Reads a user's table of questions, or a benchmark's file as it is published."""
    path = Path(path)
    rows = read_rows(path, fit)
    if not rows:
        raise CmqrError(f"{path.name} holds no questions.")
    rows = with_other_half(rows, path)
    columns = Columns.among(columns_of(rows))
    columns.check(path.name)
    form = format_of(path, rows, columns)

    entries, separators = [], _answer_separators(path, rows, columns)
    questions = []
    try:
        for row in rows:
            entries.append(_entry(row, columns, separators))
        key = AnswerKey(entries, columns, form.first_option, form.spelt_out)
        for number, (row, entry) in enumerate(zip(rows, entries, strict=True), 1):
            plain = _question(row, columns, entry, key, str(number), form.name)
            question = form.amend(plain, row)
            if (question.video, question.id) != (plain.video, plain.id):
                question = replace(question, listed_as=(plain.video, row[columns["id"]]))
            _check_number(question)
            questions.append(question if question.id else replace(question, id=str(number)))
    except CmqrError as error:
        raise row.error(path, error) from error

    if unknown := tuple(name for name in columns.unknown if name not in form.marks + form.also):
        what = "columns {} are" if len(unknown) > 1 else "column {} is"
        notices.warning(
            "%s: the %s not understood, and left out.", path.name, what.format(quoted(unknown))
        )
    return questions


def _answer_separators(path: Path, rows: list[Row], columns: Columns) -> str:
    """JSON has real lists, so a semicolon in under 1% of its answers is only punctuation."""
    cells = (row.cells.get(columns["answer"]) for row in rows)
    uses = sum(isinstance(cell, str) and ";" in cell for cell in cells)
    return "|\n" if path.suffix.lower().startswith(".json") and 100 * uses < len(rows) else "|\n;"


def _entry(row: Row, columns: Columns, answer_separators: str) -> RawQuestion:
    def listed(role: str, separators: str = SEPARATORS) -> tuple[str, ...]:
        return list_of(row.cells.get(columns[role]), columns[role], separators)

    question = row[columns["question"]]
    question_words(question)
    options = tuple(row[name] for name in columns.option_columns) or listed("options")
    options = options if any(options) else ()
    if options:
        check_options(options)
    given = tuple(filter(None, (*listed("answer", answer_separators), *listed("answers"))))
    if not given:
        raise CmqrError(f"“{columns.roles.get('answer', columns['answers'])}” is empty.")
    for what, cells in (
        ("the question", [question]),
        ("an option", options),
        ("the answer", given),
    ):
        if error := next(filter(SHEET_ERROR.fullmatch, cells), None):
            raise CmqrError(f"{what} is a formula's error, {error}.")
    is_list = isinstance(row.cells.get(columns["answer"]), list | dict)
    cell = "" if is_list else row[columns["answer"]]
    return RawQuestion(question, code_of(row[columns["type"]]), options, given, cell)


def _question(
    row: Row, columns: Columns, entry: RawQuestion, key: AnswerKey, number: str, benchmark: str
) -> Question:
    accepted = key(entry)
    answer, *others = dict.fromkeys(map(normalise_answer, accepted))
    written = plain_answer(entry.spelling(accepted[0])), *entry.options
    return Question(
        row[columns["id"]] or number,
        row.required(columns["video"]),
        entry.question,
        answer,
        entry.choices,
        entry.type,
        counting=entry.type == "count" and answer.isdecimal() and not entry.options,
        benchmark=benchmark,
        also_right=tuple(others),
        quarters=_quarters(row, columns["quarters"]) if "quarters" in columns.roles else (),
        span=_span(row, columns) if columns.has_times else None,
        written=() if written == (answer, *entry.choices) else written,
    )


def _quarters(row: Row, column: str) -> tuple[int, ...]:
    quarters = [plain_answer(each) for each in list_of(row.cells.get(column), column)]
    if not set(quarters) <= set("0123"):
        raise CmqrError(f"“{column}” must list numbers from 0 to 3.")
    return tuple(map(int, quarters))


def _span(row: Row, columns: Columns) -> tuple[float, float] | None:
    """An empty start or end is the video's own."""
    names = columns["start"], columns["end"]
    times = [row[name] for name in names]
    if not any(times):
        names = columns["span"], columns["span"]
        times = list(list_of(row.cells.get(names[0]), names[0]))
        times = re.split(r"\s*(?:[-–]|\bto\b)\s*", times[0]) if len(times) == 1 else times
    if not any(times):
        return None
    if len(times) != 2:
        raise CmqrError(f"“{names[0]}” must be a start and an end, such as 2-4.5.")
    start = seconds_of(times[0], names[0]) if times[0] else 0.0
    end = seconds_of(times[1], names[1]) if times[1] else math.inf
    if start >= end:
        raise CmqrError(f"the time range {start:g}-{end:g} s must end after it starts.")
    return start, end


def _check_number(question: Question) -> None:
    most = COUNT_DIGITS if question.counting else NUMBER_DIGITS
    for answer in question.answers:
        if answer.isdecimal() and len(answer) > most:
            raise CmqrError(f"the answer has {len(answer):,} digits, and the limit is {most}.")
