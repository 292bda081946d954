"""Turns what people type into the words and answers that the model works with."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from cmqr.support.errors import CmqrError

NUMBER_WORDS = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"),
    *("eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen"),
    *("eighteen", "nineteen", "twenty"),
)
FUNCTION_WORDS = """
    a an the this that these those it its there is are was were be been being am do does did doing
    has have had can what which who whom whose where when why how many much kind type color colour
    of in on at to for from with by about and or not he she they his her their you i we video shown
""".split()  # noqa: SIM905
_DIGITS = {word: str(number) for number, word in enumerate(NUMBER_WORDS)}
_TRUTHS = {"true": "yes", "false": "no"}
_EXPONENT = re.compile(r"\d(\.\d+)?e\+0\d")
_SURROGATE = re.compile("[\ud800-\udfff]")
_WORD = re.compile(r"\d+(?:[.,:/]\d+)+|[^\W_]+(?:'[^\W_]+)*")


def split_words(text: str) -> tuple[str, ...]:
    """Lower-case words without punctuation, so that a data set's typing habits carry no signal."""
    text = unicodedata.normalize("NFKC", text).lower().replace("\u2019", "'")
    return tuple(_WORD.findall(text))


def reworded(text: str, words: Sequence[str | None]) -> str:
    """`text` with each of its words replaced or, for None, left out. All else stays as typed."""
    if tuple(words) == (old := split_words(text)):
        return text
    text = unicodedata.normalize("NFKC", text).replace("\u2019", "'")
    text = text if len(_WORD.findall(text)) == len(old) else text.lower()
    changes = zip(old, words, strict=True)

    def changed(match: re.Match[str]) -> str:
        was, now = next(changes)
        return match[0] if now == was else now or ""

    return re.sub(r" (?=[?.,!])", "", " ".join(_WORD.sub(changed, text).split()))


@lru_cache(maxsize=2**16)
def plain_answer(text: str) -> str:
    """Without letter case or extra spaces, and with a number in digits.

    Stored tags are filed under this spelling, so it never changes.
    """
    text = " ".join(unicodedata.normalize("NFKC", text).lower().split())
    # A spreadsheet may write a whole number as 2.0.
    return _DIGITS.get(text) or re.sub(r"^(\d+)\.0+$", r"\1", text)


@lru_cache(maxsize=2**16)
def normalise_answer(text: str) -> str:
    """One spelling for each answer: `Two.` and `2` are the same, and so are `TRUE` and `yes`."""
    text = plain_answer(text).replace("\u2019", "'")
    text = plain_answer(text.rstrip(".! ") or text)
    if _EXPONENT.fullmatch(text) and float(text).is_integer():
        return str(int(float(text)))
    return _TRUTHS.get(text, text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def check_whole(text: str, what: str) -> None:
    """JSON and a command line can both hold half a character, which no file can store."""
    if not text.isascii() and (half := _SURROGATE.search(text)):
        raise CmqrError(
            f"{what} holds a broken character (U+{ord(half[0]):04X}); delete it or type it again."
        )
