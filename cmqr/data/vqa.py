"""VQA's rule for when two people gave the same answer."""

import re
from functools import lru_cache

from cmqr.support.text import plain_answer

ARTICLES = {"a", "an", "the"}


@lru_cache(maxsize=2**16)
def normalise_vote(answer: str) -> str:
    """Drops articles and punctuation, and writes numbers as digits."""
    answer = re.sub(r"(?<=\d),(?=\d)|\.(?!\d)", "", answer.lower())
    words = re.sub(r"""[;/\[\]"{}()=+\\_\-><@`,?!]""", " ", answer).split()
    kept = ["0" if word == "none" else plain_answer(word) for word in words if word not in ARTICLES]
    return " ".join(kept) or answer
