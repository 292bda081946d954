"""People's own tags and notes on cases."""

import os
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Literal

import pandas as pd
import platformdirs

from cmqr.errors import CmqrError

FORMAT = 1
LONGEST = {"tag": 60, "note": 5000}
SCHEMA = """
    CREATE TABLE IF NOT EXISTS marks (
        owner TEXT, case_key TEXT, kind TEXT, text TEXT,
        video TEXT, question TEXT, answer TEXT, created TEXT DEFAULT CURRENT_TIMESTAMP,
        PRIMARY KEY (owner, case_key, kind, text)
    )
"""

Kind = Literal["tag", "note"]


def default_path() -> Path:
    """Apart from the cache, so that clearing that never loses anyone's work."""
    return Path(os.environ.get("CMQR_DATA") or platformdirs.user_data_dir("cmqr")) / "tags.sqlite"


class Marks:
    """Each mark is a row of its own, so two tabs never overwrite each other.

    It belongs to the question and not to a run, and so outlives a new evaluation.
    """

    def __init__(self, path: Path, owner: str = "") -> None:
        self.path, self.owner = path, owner

    def add(self, case: Any, kind: Kind, text: str) -> None:
        text = " ".join(text.split()) if kind == "tag" else text.strip()
        if not 0 < len(text) <= LONGEST[kind]:
            raise CmqrError(f"A {kind} must have from 1 to {LONGEST[kind]:,} characters.")
        row = self.owner, case.case, kind, text, case.video, case.question, case.answer
        with self._connect() as database:
            database.execute(
                "INSERT OR IGNORE INTO marks VALUES (?, ?, ?, ?, ?, ?, ?, CURRENT_TIMESTAMP)", row
            )

    def remove(self, key: str, kind: Kind, text: str) -> None:
        with self._connect() as database:
            query = "DELETE FROM marks WHERE owner = ? AND case_key = ? AND kind = ? AND text = ?"
            database.execute(query, (self.owner, key, kind, text))

    def table(self) -> pd.DataFrame:
        columns = ["case_key", "video", "question", "answer", "kind", "text", "created"]
        rows = []
        if self.path.exists():
            with self._connect() as database:
                query = f"SELECT {', '.join(columns)} FROM marks WHERE owner = ? ORDER BY rowid"
                rows = database.execute(query, (self.owner,)).fetchall()
        return pd.DataFrame(rows, columns=columns)

    def by_case(self, kind: Kind) -> dict[str, list[str]]:
        found = defaultdict(list)
        for mark in self.table().itertuples():
            if mark.kind == kind:
                found[mark.case_key].append(mark.text)
        return dict(found)

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.path, timeout=30)) as database, database:
                (version,) = database.execute("PRAGMA user_version").fetchone()
                if version > FORMAT:
                    raise CmqrError(
                        f"{self.path} comes from a newer cmqr; upgrade cmqr to open it."
                    )
                if version == 0:
                    database.execute(SCHEMA)
                    database.execute(f"PRAGMA user_version = {FORMAT}")
                yield database
        except (OSError, sqlite3.Error) as error:
            raise CmqrError(f"Could not use the tags in {self.path}: {error}.") from error
