"""Which answers are forms of one answer: "eat" and "eating", "kitchen" and "in the kitchen"."""

import re
from functools import lru_cache

from cmqr.support.text import normalise_answer

LEADING = re.compile(r"^((in|on|at) (?=\w))?((a|an|the) (?=\w))?")
SPELLINGS = {"grey": "gray"}
WORDS_OF_THEIR_OWN = frozenset(
    {"glasses", "shorts", "news", "pants", "goggles", "clothing", "evening", "earring", "boxing"}
)
"""They look like inflections, and mean something else."""
SHORT_SYLLABLE = re.compile(r"[^aeiou]*[aeiou][^aeiouwxy]")


@lru_cache(maxsize=65536)
def base_form(answer: str) -> str:
    """A key that the forms of one answer share. It need not be a word."""
    return " ".join(map(_stem, LEADING.sub("", normalise_answer(answer)).split()))


def _stem(word: str) -> str:
    word = SPELLINGS.get(word, word)
    if word in WORDS_OF_THEIR_OWN or len(word) < 4 or not word.isalpha():
        return word
    if word.endswith("s") and not word.endswith(("ss", "us", "is")):
        return _stem(word[:-1])
    if word.endswith("ing") and re.search("[aeiouy]", word[:-3]):
        word = word[:-3]
        if re.search(r"([bdgmnpt])\1$", word) and len(word) > 3:
            return word[:-1]
        return word + "e" if SHORT_SYLLABLE.fullmatch(word) else word
    if word.endswith("ie"):
        return word[:-2] + "y"
    # The e of "cape" sets it apart from "cap"; that of "dance" only goes missing in "dancing".
    return word[:-1] if word.endswith("e") and not SHORT_SYLLABLE.fullmatch(word[:-1]) else word
