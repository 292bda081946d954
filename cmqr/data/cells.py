"""What one cell holds: some text, a list, or a time."""

import ast
import datetime
import json
import math
import re
import unicodedata
from contextlib import suppress
from functools import lru_cache
from typing import Any

from cmqr.support.errors import CmqrError
from cmqr.support.text import check_whole, normalise_answer

QUOTED = r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
PYTHON_LIST = re.compile(rf"(?:{QUOTED}[\s,]*)+")
SEPARATORS = "|\n;,"
TEXT_FIELDS = ("text", "answer", "choice", "option", "path")
"""Where an object that stands for one value keeps it."""
TIME = re.compile(
    r"(?!\d{1,3},\d{3}$)"  # 1,500 may be a second and a half, or 25 minutes.
    r"(?:(?:(\d{1,4}):)?(\d{1,4}):)?((?:\d+(?:[.,]\d*)?|\.\d+)(?:e[-+]\d+)?) ?(?:s|secs?|seconds?)?"
)


def is_filled(value: Any) -> bool:
    if isinstance(value, str):
        return bool(value.strip())
    return value not in (None, [], {}) and not (isinstance(value, float) and math.isnan(value))


def text_of(value: Any, column: str) -> str:
    """A cell as text. Nothing is guessed: `NA` and `007` stay as they are."""
    if isinstance(value, str) and value.isascii():
        return value.strip()
    if isinstance(value, dict):
        value = next((value[name] for name in TEXT_FIELDS if name in value), value)
    if isinstance(value, str):
        check_whole(value, f"“{column}”")
        return value.strip()
    if not is_filled(value):
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, dict | list | bytes):
        raise CmqrError(f"“{column}” must be one value, not a list.")
    if isinstance(value, datetime.date):
        raise CmqrError(f"“{column}” has been turned into a date; format it as text and retype it.")
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


@lru_cache(maxsize=4096)
def code_of(text: str) -> str:
    """A type or a benchmark's number, less the formatting that a spreadsheet may have added."""
    text = " ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".")
    if re.fullmatch(r"\d{1,3}(([ ,]\d{3})+|(\.\d{3}){2,})", text):
        return re.sub(r"\D", "", text)
    return normalise_answer(text) if text[:1].isdecimal() else text


def list_of(value: Any, column: str, separators: str = SEPARATORS) -> tuple[str, ...]:
    """A real list, one as JSON, pandas or NumPy prints it, or text with any of `separators`."""
    if value is None:
        return ()
    if isinstance(value, str) and value.replace(" ", "").isalnum():
        return (value.strip(),)
    if isinstance(value, dict) and value.keys().isdisjoint(TEXT_FIELDS):
        value = [
            value[label] for label in sorted(value, key=lambda label: (len(str(label)), str(label)))
        ]
    if not isinstance(value, list):
        value = _split(text_of(value, column), column, separators)
    return tuple(text_of(each, column) for each in value)


def _split(text: str, column: str, separators: str) -> list[Any]:
    brackets, inside = text[:1] + text[-1:], text[1:-1].strip()
    if brackets in ("[]", "{}"):
        with suppress(ValueError, RecursionError):
            return list(list_of(json.loads(text), column))
    if brackets in ("[]", "{}") and "{" in text[:2]:
        with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            if isinstance(parsed := ast.literal_eval(text), dict | list):
                return list(list_of(parsed, column))
    # Not parsed as Python, which would join NumPy's ['a' 'b'] into one.
    if brackets in ("[]", "()", "{}") and PYTHON_LIST.fullmatch(inside):
        return [re.sub(r"\\(.)", r"\1", item[1:-1]) for item in re.findall(QUOTED, inside)]
    if brackets == "[]" and "]" not in inside:
        if re.search(r"""(^|,)\s*['"]|[\[{]""", inside):
            raise CmqrError(f"“{column}” is not a well-formed list; separate its items with “|”.")
        text, separators = inside, SEPARATORS
    separator = next((mark for mark in separators if mark in text), None)
    return text.split(separator) if separator else [text] * bool(text)


def seconds_of(text: str, column: str) -> float:
    time = TIME.fullmatch(text.casefold())
    if time is None or not math.isfinite(seconds := float(time[3].replace(",", "."))):
        raise CmqrError(f"“{column}” must be a time such as 2.5 or 1:05, and is “{text[:40]}”.")
    return 3600 * int(time[1] or 0) + 60 * int(time[2] or 0) + seconds
