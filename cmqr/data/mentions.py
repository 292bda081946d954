"""What a data set's own questions and answers say that each of its videos shows."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

from cmqr.data.question import Question
from cmqr.data.things import ACTIONS, SIGHTS, THINGS, things_in
from cmqr.support.recent import Recent
from cmqr.support.text import split_words

MENTIONS, QUESTIONS_A_MENTION = 3, 4


def once_each(questions: Sequence[Question]) -> list[Question]:
    """A file that is given twice, to weigh more in training, says nothing more."""
    return list({(q.excerpt, q.id, q.text): q for q in questions}.values())


def mentioned(questions: Sequence[Question]) -> dict[str, Counter[str]]:
    """How often each video's questions and answers speak of each thing or action as being there."""
    verbs = {form.split()[0]: verb for verb, form in ACTIONS.items()}
    found: dict[str, Counter[str]] = defaultdict(Counter)
    for question in questions:
        # "Is this a cat? No" and "how many cats? 0" speak of what is not there.
        if question.answer not in ("no", "0") and "or" not in question.words:
            words = question.words + split_words(question.answer)
            found[question.excerpt].update(things_in(words))
            found[question.excerpt].update(verbs[word] for word in words if word in verbs)
    return found


class Mentions:
    """`shown` is what a video surely shows. What is not `spoken` of it is taken as absent."""

    def __init__(
        self, questions: Sequence[Question], names: Sequence[str] = THINGS + SIGHTS
    ) -> None:
        questions = once_each(questions)
        self.spoken: dict[str, set[str]] = defaultdict(set)
        for question in questions:
            self.spoken[question.excerpt].update(question.words, question.answer.split())
        for words in self.spoken.values():
            words.update(things_in(tuple(words)))
        self.shown: dict[str, list[str]] = {video: [] for video in self.spoken}
        asked = Counter(question.excerpt for question in questions)
        for video, counts in mentioned(questions).items():
            # Among many questions, a passing mention is usually of something out of sight.
            enough = min(MENTIONS, math.ceil(asked[video] / QUESTIONS_A_MENTION))
            self.shown[video] = [
                n for n, count in counts.most_common() if n in names and count >= enough
            ]
        self.videos = list(self.spoken)
        self._lacking = Recent[list[str]](512)

    def lacking(self, *words: str) -> list[str]:
        return self._lacking.get(
            words, lambda: [each for each in self.videos if self.spoken[each].isdisjoint(words)]
        )
