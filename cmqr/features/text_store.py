"""Keeps what the encoders made of a data set's texts, which costs as much as its videos do."""

import json
import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path

import torch
from torch import Tensor

from cmqr.errors import CmqrError
from cmqr.features.store import FORMAT, slug

SCHEMA = "CREATE TABLE IF NOT EXISTS vectors (text TEXT PRIMARY KEY, rows INT, data BLOB)"


class TextStore:
    """One SQLite file for each text encoder."""

    def __init__(self, root: Path, encoder: str) -> None:
        self.path = root / f"features-v{FORMAT}" / "text" / f"{slug(encoder)}.sqlite"

    def read(self, texts: Sequence[str]) -> dict[str, bytes]:
        """Those of `texts` that are stored."""
        return {text: data for text, _, data in self._find(texts)}

    def write(self, entries: Mapping[str, bytes]) -> None:
        self._insert([(text, 1, data) for text, data in entries.items()])

    def read_vectors(self, texts: Sequence[str]) -> dict[str, Tensor]:
        return {
            text: torch.frombuffer(bytearray(data), dtype=torch.float16).view(rows, -1)
            for text, rows, data in self._find(texts)
        }

    def write_vectors(self, vectors: Mapping[str, Tensor]) -> None:
        self._insert([(text, len(each), each.numpy().tobytes()) for text, each in vectors.items()])

    def _find(self, texts: Sequence[str]) -> list[tuple[str, int, bytes]]:
        if not texts or not self.path.exists():
            return []
        query = (
            "SELECT text, rows, data FROM vectors WHERE text IN (SELECT value FROM json_each(?))"
        )
        return self._run(query, [(json.dumps(texts),)])

    def _insert(self, rows: Sequence[tuple[str, int, bytes]]) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self._run("INSERT OR IGNORE INTO vectors VALUES (?, ?, ?)", rows)

    def _run(
        self, query: str, values: Sequence[tuple[object, ...]]
    ) -> list[tuple[str, int, bytes]]:
        try:
            with closing(sqlite3.connect(self.path, timeout=60)) as database, database:
                database.execute(SCHEMA)
                return [row for each in values for row in database.execute(query, each)]
        except sqlite3.OperationalError as error:
            raise CmqrError(f"Could not use {self.path}: {error}.") from error
        except sqlite3.DatabaseError:
            # The file is damaged. Without it, the vectors are computed and stored again.
            self.path.unlink(missing_ok=True)
            return []
