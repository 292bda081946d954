"""CSV that a spreadsheet opens as it was written."""

import re

import pandas as pd

from cmqr.support.printable import printable_lines

FORMULA = re.compile(r"\s*[=+\-@]")


def to_csv(table: pd.DataFrame) -> bytes:
    """Text loses its control characters, and gains an apostrophe if it would run as a formula."""

    def as_text(value: object) -> object:
        value = " | ".join(value) if isinstance(value, list) else value
        if not isinstance(value, str):
            return value
        text = value if value.isprintable() else printable_lines(value.replace("\r\n", "\n"))
        return f"'{text}" if FORMULA.match(text) else text

    return table.map(as_text).to_csv(index=False, lineterminator="\r\n").encode("utf-8-sig")


def cases_csv(cases: pd.DataFrame) -> bytes:
    """A range becomes two columns of numbers, as in a question file."""
    start, end = ([span and span[side] for span in cases.span] for side in (0, 1))
    return to_csv(cases.drop(columns="span").assign(start=start, end=end))
