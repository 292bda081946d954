"""People's own tags and notes on cases."""

import os
import sqlite3
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, NamedTuple

import pandas as pd
import platformdirs

from cmqr.evaluation.keys import Keys, case_key
from cmqr.support.checksum import checksum
from cmqr.support.errors import CmqrError

FORMAT = 2
LONGEST = {"tag": 60, "note": 5000}
UNUSABLE = {
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_READONLY,
}
"""Failures that say nothing about the file's content."""

Kind = Literal["tag", "note"]


class Mark(NamedTuple):
    """A row of the table `marks`."""

    owner: str
    case_key: str
    kind: Kind
    text: str
    video: str
    question: str
    answer: str
    created: str
    id: str
    """Tells a case's marks of one kind apart: a tag's plain spelling, or a name for a note."""


def default_path() -> Path:
    """Apart from the cache, so that clearing that never loses anyone's work."""
    return Path(os.environ.get("CMQR_DATA") or platformdirs.user_data_dir("cmqr")) / "tags.sqlite"


def _tag_id(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


@dataclass(frozen=True)
class Marks:
    """Each mark is changed on its own, so two tabs never lose each other's.

    It belongs to the question and not to a run, and so outlives a new evaluation.
    """

    path: Path
    owner: str = ""
    keys: Keys = field(default_factory=lambda: Keys(()))
    """The data set that is being looked at, which may spell a marked question's video otherwise."""

    def add(self, case: Any, kind: Kind, text: str, name: str = "") -> None:
        """A tag is one tag in any letter case. A note replaces the case's note of that `name`."""
        text = " ".join(text.split()) if kind == "tag" else text
        if not text.strip() or len(text) > LONGEST[kind]:
            raise CmqrError(f"A {kind} must have from 1 to {LONGEST[kind]:,} characters.")
        name = _tag_id(text) if kind == "tag" else name or checksum(text)
        with self._changing() as marks:
            same = [n for n, mark in enumerate(marks) if self._is(mark, case.case, kind, name)]
            if not same:
                now = datetime.now(UTC).strftime("%Y-%m-%d %H:%M:%S")
                about = case.video, case.question, case.answer
                marks.append(Mark(self.owner, case.case, kind, text, *about, now, name))
            elif kind == "note":
                marks[same[0]] = marks[same[0]]._replace(text=text)

    def remove(self, key: str, kind: Kind, name: str) -> None:
        """`name` is a tag's text, or a note's name."""
        name = _tag_id(name) if kind == "tag" else name
        with self._changing() as marks:
            marks[:] = [mark for mark in marks if not self._is(mark, key, kind, name)]

    def read(self) -> list[Mark]:
        """The owner's marks, oldest first. Each tag is spelt as it was the first time."""
        if not self.path.exists():
            return []
        with self._connect("BEGIN") as database:
            stored = _read(database)
        spellings: dict[str, str] = {}
        marks: dict[tuple[str, ...], Mark] = {}
        for mark in (each for each in stored if each.owner == self.owner):
            text = spellings.setdefault(mark.id, mark.text) if mark.kind == "tag" else mark.text
            key = self.keys.find(mark.case_key)
            marks.setdefault((key, mark.kind, mark.id), mark._replace(case_key=key, text=text))
        return list(marks.values())

    def table(self) -> pd.DataFrame:
        columns = ["case_key", "video", "question", "answer", "kind", "text", "created"]
        return pd.DataFrame(self.read(), columns=Mark._fields)[columns]

    def by_case(self, kind: Kind) -> dict[str, list[str]]:
        return texts_by_case(self.read(), kind)

    def _is(self, mark: Mark, key: str, kind: Kind, name: str) -> bool:
        same = (mark.owner, mark.kind, mark.id) == (self.owner, kind, name)
        return same and self.keys.find(mark.case_key) == key

    @contextmanager
    def _changing(self) -> Iterator[list[Mark]]:
        """Yields everyone's marks to edit, and stores them with their checksum in one step."""
        with self._connect("BEGIN IMMEDIATE") as database:
            marks = _read(database)
            yield marks
            for table, columns, rows in (
                ("marks", Mark._fields, marks),
                ("checksum", ("value",), [(checksum(marks),)]),
            ):
                database.execute(f"DROP TABLE IF EXISTS {table}")
                database.execute(f"CREATE TABLE {table} ({' TEXT, '.join(columns)} TEXT)")
                places = ", ".join("?" * len(columns))
                database.executemany(f"INSERT INTO {table} VALUES ({places})", rows)
            database.execute(f"PRAGMA user_version = {FORMAT}")

    @contextmanager
    def _connect(self, begin: str) -> Iterator[sqlite3.Connection]:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.path, timeout=30)) as database, database:
                database.execute(begin)
                if _version(database) > FORMAT:
                    raise CmqrError(
                        f"{self.path} comes from a newer cmqr; upgrade cmqr to open it."
                    )
                yield database
        except (OSError, sqlite3.Error, UnicodeDecodeError) as error:
            if (
                isinstance(error, OSError)
                or getattr(error, "sqlite_errorcode", 0) & 0xFF in UNUSABLE
            ):
                raise CmqrError(f"Could not use the tags in {self.path}: {error}.") from error
            raise CmqrError(
                f"The tags in {self.path} are damaged; restore that file from a copy, "
                "or move it away to start afresh."
            ) from error


def texts_by_case(marks: list[Mark], kind: Kind) -> dict[str, list[str]]:
    found = defaultdict(list)
    for mark in marks:
        if mark.kind == kind:
            found[mark.case_key].append(mark.text)
    return dict(found)


def _version(database: sqlite3.Connection) -> int:
    return database.execute("PRAGMA user_version").fetchone()[0]


def _read(database: sqlite3.Connection) -> list[Mark]:
    tables = database.execute("SELECT name FROM sqlite_master").fetchall()
    if not tables and _version(database) == 0:
        return []
    rows = database.execute("SELECT * FROM marks ORDER BY rowid").fetchall()
    if _version(database) == FORMAT or ("checksum",) in tables:
        if database.execute("SELECT value FROM checksum").fetchall() != [(checksum(rows),)]:
            raise sqlite3.DatabaseError("the marks do not match their checksum")
        return [Mark(*row) for row in rows]
    # Format 1 has no checksum, but its index holds a second copy of every key and text.
    if database.execute("PRAGMA integrity_check").fetchall() != [("ok",)]:
        raise sqlite3.DatabaseError("the marks do not match their index")
    return [_from_v1(Mark._make((*row[:8], ""))) for row in rows]


def _from_v1(mark: Mark) -> Mark:
    name = _tag_id(mark.text) if mark.kind == "tag" else checksum(mark.text)
    return mark._replace(case_key=case_key(mark.case_key, mark.video), id=name)
