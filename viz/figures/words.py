"""Which word's map a picture shows."""

import numpy as np

from cmqr import CmqrError, Explanation
from viz.figures.palette import heat


def focus_word(why: Explanation, word: str | int | None = None) -> int | None:
    """The word asked for, or else the one with the hottest region. None if there are no maps."""
    maps = why.coattention and why.coattention.word_to_region
    if not maps:
        return None
    if word is None:
        return int(np.array(maps).reshape(len(maps), -1).max(1).argmax())
    if word in range(len(maps)):
        return int(word)
    if str(word).lower() not in why.words:
        raise CmqrError(f"“{word}” is not one of the question's words.")
    return why.words.index(str(word).lower())


def word_heat(why: Explanation, word: int | None) -> list[np.ndarray] | None:
    """One word's colours for each clip."""
    maps = why.coattention and why.coattention.word_to_region
    if not maps or word is None:
        return None
    regions = sum(not clip.dropped for clip in why.clips) * why.grid**2
    return [heat(np.array(clip), regions) for clip in maps[word]]
