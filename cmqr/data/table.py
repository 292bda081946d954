"""Reads the rows of a question file, however a spreadsheet or an editor saved it."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from cmqr.errors import CmqrError

SEPARATORS = ",;\t|"
HEADER_WITHIN = 30


@dataclass(frozen=True)
class Row:
    place: str
    """Where a person finds it, such as `row 12`."""
    cells: dict[str, Any]

    def __getitem__(self, column: str) -> str:
        """A cell as text. Nothing is guessed: `NA` and `007` stay as they are."""
        value = self.cells.get(column)
        if isinstance(value, bool):
            return "yes" if value else "no"
        if isinstance(value, dict | list):
            raise CmqrError(f"“{column}” must be one value, not a list.")
        if isinstance(value, float) and value.is_integer():
            value = int(value)
        return "" if value is None else str(value).strip()

    def required(self, column: str) -> str:
        if not self[column]:
            raise CmqrError(f"“{column}” is empty.")
        return self[column]


def read_text(path: Path) -> str:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise CmqrError(f"Could not open {path.name}: {error.strerror}.") from error
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise CmqrError(f"{path.name} is not UTF-8 text; save it as “CSV UTF-8” or JSON Lines.")
    return text


def read_json(path: Path) -> Any:
    return _parse(read_text(path), path)


def read_rows(path: Path, known: Callable[[set[str]], bool]) -> list[Row]:
    """The rows under the first header that is `known`, without the empty ones."""
    text = read_text(path)
    if not text.strip():
        raise CmqrError(f"{path.name} is empty.")
    is_json = path.suffix.lower() in (".json", ".jsonl") or re.match(
        r'\s*(\{\s*["}]|\[\s*[\[{"\]])', text
    )
    rows = _json_rows(text, path) if is_json else _table_rows(text, path, known)
    return [row for row in rows if any(str(v).strip() for v in row.cells.values() if v is not None)]


def _column(name: object) -> str:
    return "_".join(str(name).casefold().split())


def _parse(text: str, path: Path, line: int = 1) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        where = f"line {line + error.lineno - 1}"
        raise CmqrError(f"{path.name}, {where}: this is not valid JSON ({error.msg}).") from error


def _json_rows(text: str, path: Path) -> Iterator[Row]:
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if len(lines) > 1 and re.fullmatch(r"\s*(\{.*\}|\[.*\])\s*", lines[0][1]):
        items = [(f"line {number}", _parse(line, path, number)) for number, line in lines]
    else:
        whole = _parse(text, path)
        if isinstance(whole, dict):
            whole = whole.get("annotations") or whole.get("questions") or [whole]
        whole = whole if isinstance(whole, list) else [whole]
        items = [(f"entry {number}", item) for number, item in enumerate(whole, 1)]
    header = items.pop(0)[1] if items and isinstance(items[0][1], list) else None
    for place, item in items:
        if header and isinstance(item, list) and len(item) == len(header):
            item = dict(zip(header, item, strict=True))
        if not isinstance(item, dict):
            raise CmqrError(f"{path.name}, {place}: this is not a question with named fields.")
        yield Row(place, {_column(name): value for name, value in item.items()})


def _table_rows(text: str, path: Path, known: Callable[[set[str]], bool]) -> Iterator[Row]:
    for separator in SEPARATORS:
        for skipped, line in enumerate(islice(io.StringIO(text), HEADER_WITHIN)):
            cells = next(csv.reader([line[:4096]], delimiter=separator, skipinitialspace=True), [])
            header = [_column(cell) for cell in cells]
            if known(set(header)):
                return _rows_below(text, path, separator, skipped + 1, header)
    raise CmqrError(f"{path.name} has no header row with the columns video, question and answer.")


def _rows_below(
    text: str, path: Path, separator: str, top: int, header: list[str]
) -> Iterator[Row]:
    if twice := next((name for name in header if name and header.count(name) > 1), None):
        raise CmqrError(f"{path.name}, row {top}: the column “{twice}” is there twice.")
    lines = islice(io.StringIO(text), top, None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    number = top
    try:
        for number, cells in enumerate(reader, top + 1):
            where = f"{path.name}, row {number}"
            if any(cell.strip() for cell in cells[len(header) :]):
                raise CmqrError(
                    f"{where}: there are more cells than columns; "
                    f"put quotes around text that holds “{separator}”."
                )
            if any(_holds_rows(cell, separator, len(header)) for cell in cells):
                raise CmqrError(f"{where}: a quote is never closed, and swallows the rows below.")
            if [_column(cell) for cell in cells] != header:
                yield Row(f"row {number}", dict(zip(header, cells, strict=False)))
    except csv.Error as error:
        raise CmqrError(f"{path.name}, row {number + 1}: {error}.") from error


def _holds_rows(cell: str, separator: str, columns: int) -> bool:
    return any(line.count(separator) >= columns - 1 for line in cell.split("\n")[1:])
