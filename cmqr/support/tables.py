"""Rows of text, which the terminal, the reports and LaTeX each draw in their own way."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Table:
    title: str
    columns: tuple[str, ...]
    rows: Sequence[tuple[str, ...]]
    note: str = ""
    shortened: bool = False


def unreadable_table(unreadable: list[dict[str, Any]]) -> Table:
    return Table(
        "Missing or unreadable", ("video", "cause"), [(e["video"], e["cause"]) for e in unreadable]
    )
