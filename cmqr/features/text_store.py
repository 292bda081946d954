"""Keeps the text vectors of data sets, which cost as much to compute as the videos' do."""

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

    def read(self, texts: Sequence[str]) -> dict[str, Tensor]:
        """Those of `texts` that are stored."""
        if not texts or not self.path.exists():
            return {}
        query = (
            "SELECT text, rows, data FROM vectors WHERE text IN (SELECT value FROM json_each(?))"
        )
        return {
            text: torch.frombuffer(bytearray(data), dtype=torch.float16).view(rows, -1)
            for text, rows, data in self._run(query, [(json.dumps(texts),)])
        }

    def write(self, vectors: Mapping[str, Tensor]) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        rows = [(text, len(each), each.numpy().tobytes()) for text, each in vectors.items()]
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
