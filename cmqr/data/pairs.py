"""Joins questions to their answers, where a data set keeps them in two files."""

import re
from pathlib import Path

from cmqr.data.columns import Columns, fit
from cmqr.data.table import Row, columns_of, read_rows
from cmqr.support.errors import CmqrError

HALF = re.compile(
    r"(?<![a-z])(q|questions?|a|ans|answers?|annotations?|openended)(?![a-z])|[^a-z\d]"
)
"""What may differ between the names of the two files."""


def with_other_half(rows: list[Row], path: Path) -> list[Row]:
    """The rows as they are, unless they lack what a file of a matching name has."""
    mine = Columns.among(columns_of(rows))
    asks = "question" in mine.roles
    if asks == mine.has_answer or "id" not in mine.roles:
        return rows
    found = {}
    for other in _namesakes(path):
        others = read_rows(other, fit)
        theirs = Columns.among(columns_of(others))
        if "id" in theirs.roles and (theirs.has_answer if asks else "question" in theirs.roles):
            found[other] = _by_id(others, theirs, other)
    if len(found) != 1:
        raise CmqrError(
            f"{path.name} has no {'answers' if asks else 'questions'}; add a column of them, or "
            "keep the two in one folder with matching names, such as test_q.json and test_a.json."
        )
    ((other, partners),), own = found.items(), _by_id(rows, mine, path)
    lonely = [name for name in own if name not in partners]
    if lonely := lonely or [name for name in partners if not asks and name not in own]:
        raise CmqrError(f"Question {lonely[0]} is in only one of {path.name} and {other.name}.")
    return [Row(row.place, partners[name].cells | row.cells) for name, row in own.items()]


def _namesakes(path: Path) -> list[Path]:
    """In the file's folder or, if none is there, in the one above."""
    path = path.absolute()
    name = HALF.sub("", path.name.casefold())
    for folder in (path.parent, path.parent.parent):
        files = (each for each in folder.glob("[!.]*") if each.name != path.name)
        if found := [each for each in files if HALF.sub("", each.name.casefold()) == name]:
            return found
    return []


def _by_id(rows: list[Row], columns: Columns, path: Path) -> dict[str, Row]:
    column = "question_id" if "question_id" in columns.unknown else columns["id"]
    found: dict[str, Row] = {}
    for row in rows:
        with row.named(path):
            if found.setdefault(row.required(column), row) is not row:
                raise CmqrError(f"the {column} “{row[column]}” is there twice.")
    return found
