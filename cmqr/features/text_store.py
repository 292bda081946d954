"""Keeps what the encoders made of a data set's texts, which costs as much as its videos do."""

import json
import sqlite3
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import torch
from torch import Tensor

from cmqr.features.store import FORMAT, slug
from cmqr.support.errors import CmqrError

SCHEMA = (
    "CREATE TABLE IF NOT EXISTS vectors (text TEXT PRIMARY KEY, rows INT, data BLOB, checksum INT)"
)
DAMAGE = (sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)

Row = tuple[str, int, bytes]


class TextStore:
    """One SQLite file for each text encoder. A damaged row counts as missing."""

    version = FORMAT

    def __init__(self, root: Path, encoder: str, cached: bool = False) -> None:
        """A `cached` file is deleted when it cannot be read. A saved run's never is."""
        self.path = root / f"features-v{self.version}" / "text" / f"{slug(encoder)}.sqlite"
        self.cached = cached

    def read(self, texts: Sequence[str]) -> dict[str, bytes]:
        """Those of `texts` that are stored."""
        return {text: data for text, _, data in self._find(texts)}

    def write(self, entries: Mapping[str, bytes]) -> None:
        self.insert([(text, 1, data) for text, data in entries.items()])

    def read_vectors(self, texts: Sequence[str]) -> dict[str, Tensor]:
        return {text: as_vectors(rows, data) for text, rows, data in self._find(texts)}

    def write_vectors(self, vectors: Mapping[str, Tensor]) -> None:
        self.insert([(text, len(each), each.numpy().tobytes()) for text, each in vectors.items()])

    def insert(self, rows: Sequence[Row]) -> None:
        checked = [(*row, _checksum(*row)) for row in rows]
        with self._repairing(), self._connect() as database:
            database.execute(SCHEMA)
            database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?, ?)", checked)

    def _find(self, texts: Sequence[str]) -> list[Row]:
        if texts and self.path.exists():
            query = "SELECT * FROM vectors WHERE text IN (SELECT value FROM json_each(?))"
            with self._repairing(), self._connect() as database:
                # Another process may have made the file, and not yet its table.
                if database.execute("PRAGMA table_info(vectors)").fetchall():
                    found = database.execute(query, [json.dumps(texts)])
                    return [row[:3] for row in found if self._whole(*row)]
        return []

    def _whole(self, text: str, rows: int, data: bytes, checksum: int | None = None) -> bool:
        return isinstance(data, bytes) and checksum == _checksum(text, rows, data)

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self.path, timeout=60)) as database, database:
            database.text_factory = lambda text: text.decode(errors="replace")
            yield database

    @contextmanager
    def _repairing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise CmqrError(f"Could not use {self.path}: {error.strerror}.") from error
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode & 0xFF not in DAMAGE:
                raise CmqrError(f"Could not use {self.path}: {error}.") from error
            if self.cached:
                with suppress(OSError):
                    self.path.unlink()


def as_vectors(rows: int, data: bytes) -> Tensor:
    return torch.frombuffer(bytearray(data), dtype=torch.float16).view(rows, -1)


def _checksum(text: str, rows: int, data: bytes) -> int:
    return zlib.crc32(data, zlib.crc32(f"{rows} {text}".encode()))
