"""From a file of questions to `Question`s, or to a message with the row and the cause."""

from dataclasses import replace
from pathlib import Path

from cmqr.data.formats import Companions, reader_for
from cmqr.data.question import Question, check_options, question_words
from cmqr.data.table import read_rows
from cmqr.errors import CmqrError
from cmqr.text import normalise_answer


def read_questions(path: str | Path) -> list[Question]:
    """Reads a user's CSV or JSON Lines file, or a benchmark's file as it is published."""
    path = Path(path)
    rows = read_rows(path, lambda columns: reader_for(columns) is not None)
    if not rows:
        raise CmqrError(f"{path.name} holds no questions.")
    reader = reader_for({column for row in rows for column in row.cells})
    if reader is None:
        raise CmqrError(f"{path.name} needs the fields video, question and answer.")
    beside, questions = Companions(path), []
    for number, row in enumerate(rows, 1):
        try:
            question = _checked(reader(row, beside))
        except CmqrError as error:
            cause = str(error)
            raise CmqrError(f"{path.name}, {row.place}: {cause[0].lower()}{cause[1:]}") from error
        questions.append(question if question.id else replace(question, id=str(number)))
    return questions


def _checked(question: Question) -> Question:
    question_words(question.text)
    check_options(question.options)
    if question.options and question.answer not in map(normalise_answer, question.options):
        raise CmqrError(f"the answer “{question.answer}” must be the text of one of the options.")
    return question
