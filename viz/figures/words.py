"""Which word's map a picture shows."""

import numpy as np

from cmqr import CmqrError, Explanation
from cmqr.support.text import FUNCTION_WORDS


def focus_word(why: Explanation, word: str | int | None = None) -> int | None:
    """The word asked for, or else the content word with the hottest region. None with no maps."""
    maps = why.coattention and why.coattention.word_to_region
    if not maps:
        return None
    if word is None:
        peaks = np.array(maps).reshape(len(maps), -1).max(1)
        return int(
            (peaks + (peaks > 0) * [each not in FUNCTION_WORDS for each in why.words]).argmax()
        )
    if word in range(len(maps)):
        return int(word)
    if str(word).lower() not in why.words:
        raise CmqrError(f"“{word}” is not one of the question's words.")
    return why.words.index(str(word).lower())
