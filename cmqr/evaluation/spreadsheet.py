"""CSV that a spreadsheet opens as it was written."""

import re

import pandas as pd

FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")


def to_csv(table: pd.DataFrame) -> bytes:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def as_text(value: object) -> object:
        value = " | ".join(value) if isinstance(value, list) else value
        return f"'{value}" if isinstance(value, str) and FORMULA.match(value) else value

    return table.map(as_text).to_csv(index=False, lineterminator="\r\n").encode("utf-8-sig")


def cases_csv(cases: pd.DataFrame) -> bytes:
    """A range becomes two columns of numbers, as in a question file."""
    start, end = ([span and span[side] for span in cases.span] for side in (0, 1))
    return to_csv(cases.drop(columns="span").assign(start=start, end=end))
