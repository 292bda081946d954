"""A key for each row of a question file, which stays the same when the file is reordered.

It is `Question.key`, then whichever of these apply: the video's extension, the time range, and
the row's number among identical rows, as in `7a346cba55c007b4.mov@1.500-3.000~2`.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import PurePosixPath

from cmqr.data.folder import without_extension
from cmqr.data.question import Question

PARTS = re.compile(r"([^.@~]*)([^@~]*)([^~]*)(.*)", re.DOTALL)


@lru_cache(maxsize=4096)
def _extension(video: str) -> str:
    """Any other ending than a video's is in the question's key already."""
    ending = PurePosixPath(video).suffix.lower()
    return "" if without_extension(ending) else ending


def case_key(question_key: str, video: str, span: tuple[float, float] | None = None) -> str:
    return question_key + _extension(video) + (f"@{span[0]:.3f}-{span[1]:.3f}" if span else "")


def number_repeats(keys: Sequence[str], ids: Sequence[str]) -> list[str]:
    """Identical rows are numbered in the order of their ids, and the first keeps its key."""
    if len(set(keys)) == len(keys):
        return list(keys)
    numbered, seen = list(keys), Counter[str]()
    for row in sorted(range(len(keys)), key=lambda row: (len(ids[row]), ids[row])):
        seen[keys[row]] += 1
        if seen[keys[row]] > 1:
            numbered[row] += f"~{seen[keys[row]]}"
    return numbered


def keys_of(questions: Sequence[Question]) -> list[str]:
    keys = [
        case_key((replace(q, span=None) if q.span else q).key, q.video, q.span) for q in questions
    ]
    return number_repeats(keys, [question.id for question in questions])


def _parts(key: str) -> tuple[str, ...]:
    return PARTS.findall(key)[0]


class Keys:
    """The keys of one data set."""

    def __init__(self, keys: Iterable[str]) -> None:
        self.rows = {key: row for row, key in enumerate(keys)}

    def find(self, key: str) -> str:
        """The case that a tag's or a link's key means here; the key itself if there is none.

        The file may have gained or lost the video's extension since, or gained a range. But
        `walk.mov` never means `walk.mp4`, nor one range another.
        """
        if key in self.rows:
            return key
        question, extension, span, repeat = _parts(key)
        for _, its_extension, its_span, its_repeat in self._by_question.get(question, ()):
            same_video = extension == its_extension or "" in (extension, its_extension)
            if same_video and span in ("", its_span) and repeat == its_repeat:
                return question + its_extension + its_span + its_repeat
        return key

    @cached_property
    def _by_question(self) -> dict[str, list[tuple[str, ...]]]:
        grouped = defaultdict(list)
        for parts in map(_parts, sorted(self.rows)):
            grouped[parts[0]].append(parts)
        return grouped
