"""Turns what people type into the words and answers that the model works with."""

import re
import unicodedata

NUMBER_WORDS = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"),
    *("eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen"),
    *("eighteen", "nineteen", "twenty"),
)
_DIGITS = {word: str(number) for number, word in enumerate(NUMBER_WORDS)}
_WORD = re.compile(r"\d+(?:[.,:/]\d+)+|[^\W_]+(?:'[^\W_]+)*")


def split_words(text: str) -> tuple[str, ...]:
    """Lower-case words without punctuation, so that a data set's typing habits carry no signal."""
    text = unicodedata.normalize("NFKC", text).lower().replace("\u2019", "'")
    return tuple(_WORD.findall(text))


def normalise_answer(text: str) -> str:
    """One spelling for each answer: `Two ` and `2` are the same."""
    text = " ".join(unicodedata.normalize("NFKC", text).lower().split())
    # A spreadsheet may write a whole number as 2.0.
    return _DIGITS.get(text) or re.sub(r"^(\d+)\.0+$", r"\1", text)
