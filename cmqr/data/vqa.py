"""VQA's rule for when two people gave the same answer."""

import re

from cmqr.text import normalise_answer

ARTICLES = {"a", "an", "the"}


def normalise_vote(answer: str) -> str:
    """Drops articles and punctuation, and writes numbers as digits."""
    answer = re.sub(r"(?<=\d),(?=\d)|\.(?!\d)", "", answer.lower())
    words = re.sub(r"""[;/\[\]"{}()=+\\_\-><@`,?!]""", " ", answer).split()
    kept = [
        "0" if word == "none" else normalise_answer(word) for word in words if word not in ARTICLES
    ]
    return " ".join(kept) or answer
