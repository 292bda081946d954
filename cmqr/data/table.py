"""Reads the rows of a question file, however a spreadsheet or an editor saved it."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

from cmqr.data.cells import is_filled, text_of
from cmqr.data.workbook import read_parquet, read_sheets
from cmqr.support.errors import CmqrError
from cmqr.support.files import opening

SEPARATORS = ",;\t|"
HEADER_WITHIN = 30
JSON_START = r'\s*(\{\s*["}]|\[\s*[\[{"\]])'

Fit = Callable[[list[str]], int]
"""How much some names look like the wanted header: 0 if not at all."""


@dataclass(slots=True)
class Row:
    place: str
    """Where a person finds it, such as `row 12`."""
    cells: dict[str, Any]

    def __getitem__(self, column: str) -> str:
        value = self.cells.get(column)
        return "" if value is None else text_of(value, column)

    def required(self, column: str) -> str:
        if not (text := self[column]):
            raise CmqrError(f"“{column}” is empty.")
        return text

    def error(self, path: Path, error: CmqrError) -> CmqrError:
        """The error, with the file and the row added to its message."""
        cause = str(error)
        return CmqrError(f"{path.name}, {self.place}: {cause[0].lower()}{cause[1:]}")

    @contextmanager
    def named(self, path: Path) -> Iterator[None]:
        try:
            yield
        except CmqrError as error:
            raise self.error(path, error) from error


class NoHeader(CmqrError):
    """No row of the file looks like the wanted header."""


def columns_of(rows: list[Row]) -> list[str]:
    return list(dict.fromkeys(chain.from_iterable(row.cells for row in rows)))


def read_text(path: Path) -> str:
    try:
        with opening(path):
            text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise CmqrError(f"{path.name} is not UTF-8 text; save it as “CSV UTF-8” or JSON Lines.")
    return text


def read_json(path: Path) -> Any:
    return _parse(read_text(path), path)


def read_rows(path: Path, fit: Fit) -> list[Row]:
    """The rows under the header that fits best, without the empty ones."""
    with opening(path), path.open("rb") as file:
        mark = file.read(4)
    if mark == b"PK\3\4":
        rows = _workbook_rows(path, fit)
    elif mark == b"PAR1":
        rows = _named_rows(_numbered("row", read_parquet(path)), path)
    elif mark == b"\xd0\xcf\x11\xe0":
        raise CmqrError(f"{path.name} is an old or locked workbook; save it as plain .xlsx or CSV.")
    elif not (text := read_text(path)).strip():
        raise CmqrError(f"{path.name} is empty.")
    elif path.suffix.lower() in (".json", ".jsonl") or re.match(JSON_START, text):
        rows = _named_rows(_json_items(text, path, fit), path)
    else:
        rows = _text_rows(text, path, fit)
    return [row for row in rows if any(map(is_filled, row.cells.values()))]


def keyed_rows(path: Path, fit: Fit, key: str, value: str) -> list[Row]:
    """The rows of a JSON object from each row's `key` to its `value`, or to its other fields.

    Empty if the file is not one.
    """
    whole = None
    if path.suffix.lower() == ".json" and (text := read_text(path)).lstrip().startswith("{"):
        with suppress(CmqrError):  # It may be JSON Lines.
            whole = _parse(text, path)
    if not isinstance(whole, dict) or fit(_header(whole)):
        return []
    if any(isinstance(each, list) for each in whole.values()):
        return []
    items = [
        (f"entry “{name[:40]}”", {key: name} | (each if isinstance(each, dict) else {value: each}))
        for name, each in whole.items()
    ]
    return list(_named_rows(items, path))


@lru_cache(maxsize=4096)
def _column(name: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", name.casefold()))


def _header(cells: Iterable[object]) -> list[str]:
    return [_column(str(cell)) if isinstance(cell, str | int) else "" for cell in cells]


def _twice(header: list[str], where: str) -> None:
    counts = Counter(filter(None, header))
    if twice := next((name for name, count in counts.items() if count > 1), None):
        raise CmqrError(f"{where}: the column “{twice}” is there twice.")


def _no_header(path: Path) -> CmqrError:
    return NoHeader(f"{path.name} has no header row with the columns video, question and answer.")


def _parse(text: str, path: Path, line: int = 1) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        where = f"line {line + error.lineno - 1}"
        raise CmqrError(f"{path.name}, {where}: this is not valid JSON ({error.msg}).") from error
    except RecursionError as error:
        raise CmqrError(f"{path.name} nests its lists or objects too deeply to be read.") from error
    except ValueError as error:
        raise CmqrError(f"{path.name} holds a number with thousands of digits.") from error


def _numbered(word: str, items: Iterable[Any]) -> list[tuple[str, Any]]:
    return [(f"{word} {number}", item) for number, item in enumerate(items, 1)]


def _json_items(text: str, path: Path, fit: Fit) -> list[tuple[str, Any]]:
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if len(lines) > 1 and re.fullmatch(r"\s*(\{.*\}|\[.*\])\s*", lines[0][1]):
        return [(f"line {number}", _parse(line, path, number)) for number, line in lines]
    whole = _parse(text, path)
    return _numbered("entry", whole if isinstance(whole, list) else _unwrapped(whole, path, fit))


def _unwrapped(whole: Any, path: Path, fit: Fit) -> list[Any]:
    """The entries of a JSON object: a list inside it, its columns, its values, or itself."""
    if not isinstance(whole, dict) or not whole:
        return [whole]
    if isinstance(whole.get("columns"), list) and isinstance(whole.get("data"), list):
        return [whole["columns"], *whole["data"]]
    values = list(whole.values())
    if fit(_header(whole)):
        if all(isinstance(each, list) and len(each) == len(values[0]) for each in values):
            return [list(whole), *map(list, zip(*values, strict=True))]
        if all(isinstance(each, dict) for each in values):
            return [list(whole), *([each.get(row) for each in values] for row in values[0])]
        return [whole]

    def is_entry(item: Any) -> bool:
        return isinstance(item, dict) and bool(fit(_header(item)))

    lists = {k: v for k, v in whole.items() if isinstance(v, list) and any(map(is_entry, v))}
    if len(lists) > 1:
        first, second, *_ = _header(lists)
        raise CmqrError(
            f"{path.name} has questions under both “{first}” and “{second}”; "
            "save each list as a file of its own."
        )
    return next(iter(lists.values()), values if any(map(is_entry, values)) else [whole])


def _named_rows(items: list[tuple[str, Any]], path: Path) -> Iterator[Row]:
    """Each item has named fields, or else the first is a header for the rest."""
    header = _header(items.pop(0)[1]) if items and isinstance(items[0][1], list) else None
    for place, item in items:
        if isinstance(item, dict):
            names, item = _header(item), list(item.values())
        elif header and isinstance(item, list) and len(item) == len(header):
            names = header
        else:
            raise CmqrError(f"{path.name}, {place}: this is not a question with named fields.")
        cells = dict(zip(names, item, strict=True))
        if len(cells) < len(names):
            _twice(names, f"{path.name}, {place}")
        yield Row(place, cells)


def _workbook_rows(path: Path, fit: Fit) -> Iterator[Row]:
    found = {}
    for title, grid in read_sheets(path).items():
        fits = [fit(_header(cells)) for cells in grid[:HEADER_WITHIN]]
        if any(fits):
            found[title] = max(fits), fits.index(max(fits)), grid
    if not found:
        raise _no_header(path)
    best = max(score for score, _, _ in found.values())
    first, *others = (title for title in found if found[title][0] == best)
    if others:
        raise CmqrError(
            f"{path.name} has questions on both “{first}” and “{others[0]}”; "
            "save each sheet as a file of its own."
        )
    _, top, grid = found[first]
    return _rows_below(iter(grid[top:]), path, top + 1)


def _text_rows(text: str, path: Path, fit: Fit) -> Iterator[Row]:
    def cells(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
        return csv.reader(lines, delimiter=separator, skipinitialspace=True)

    first_lines = list(islice(io.StringIO(text), HEADER_WITHIN))
    fits = {
        (separator, top): fit(_header(next(cells([line[:4096]], separator), [])))
        for separator in SEPARATORS
        for top, line in enumerate(first_lines)
    }
    separator, top = max(fits, key=lambda place: fits[place])
    if not fits[separator, top]:
        raise _no_header(path)
    lines = cells(islice(io.StringIO(text), top, None), separator)
    return _rows_below(lines, path, top + 1, separator)


def _rows_below(
    lines: Iterator[list[Any]], path: Path, top: int, separator: str = ""
) -> Iterator[Row]:
    """The first of `lines` is the header, and is row `top`."""
    number = top - 1
    try:
        header, number = _header(next(lines)), top
        _twice(header, f"{path.name}, row {top}")
        width = max(place for place, name in enumerate(header, 1) if name)
        for number, cells in enumerate(lines, top + 1):
            if separator and len(cells) > len(header) and any(map(is_filled, cells[len(header) :])):
                raise CmqrError(
                    f"{path.name}, row {number}: there are more cells than columns; "
                    f"put quotes around text that holds “{separator}”."
                )
            broken = separator and "\n" in "".join(cells)
            if broken and any(_holds_rows(cell, separator, width) for cell in cells):
                raise CmqrError(
                    f"{path.name}, row {number}: "
                    "a quote is never closed, and swallows the rows below."
                )
            # One cell nearly always shows that a row is not the header again.
            last = cells[width - 1 : width]
            if (
                _header(last) != header[width - 1 : width]
                or _header(cells[:width]) != header[:width]
            ):
                yield Row(f"row {number}", dict(zip(header, cells, strict=False)))
    except csv.Error as error:
        raise CmqrError(f"{path.name}, row {number + 1}: {error}.") from error


def _holds_rows(cell: str, separator: str, columns: int) -> bool:
    return any(line.count(separator) >= columns - 1 for line in cell.split("\n")[1:])
