"""Derives everyday questions from what a data set's own questions say that a video shows.

Caption-made benchmarks never ask "is there a dog?" or "what animal is this?", and people do.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from cmqr.data.question import Question
from cmqr.data.things import ACTIONS, KINDS, THINGS, things_in
from cmqr.text import split_words

PRESENCE = ("is there a {}", "is this a {}", "can you see a {}", "is there a {} in the video")
DOING = ("is someone {}", "is the person {}", "is the man {}", "is the dog {}", "are they {}")
WHICH = (
    "what {} is this",
    "what {} is shown",
    "what kind of {} is this",
    "which {} is in the video",
)
ANYTHING = ("what is this", "what is shown", "what is in the video", "what object is this")


def mentioned(questions: Sequence[Question]) -> dict[str, Counter[str]]:
    """How often each video's questions and answers speak of each thing or action as being there."""
    verbs = {form.split()[0]: verb for verb, form in ACTIONS.items()}
    found: dict[str, Counter[str]] = defaultdict(Counter)
    for question in questions:
        # "Is this a cat? No" and "how many cats? 0" speak of what is not there.
        if question.answer not in ("no", "0") and "or" not in question.words:
            words = question.words + split_words(question.answer)
            found[question.video].update(things_in(words))
            found[question.video].update(verbs[word] for word in words if word in verbs)
    return found


def everyday_questions(questions: Sequence[Question], seed: int = 0) -> list[Question]:
    """Each "yes" has a "no" with the same words, so that the words alone give nothing away."""
    rng, found = random.Random(seed), mentioned(questions)
    videos = list(found)

    def derive(video: str) -> Iterator[tuple[str, str, str]]:
        best = [name for name, _ in found[video].most_common(2)]
        for name in best:
            forms, filler = (DOING, ACTIONS[name]) if name in ACTIONS else (PRESENCE, name)
            text, other = rng.choice(forms).format(filler), rng.choice(videos)
            if name not in found[other]:
                yield from ((video, text, "yes"), (other, text, "no"))
        for kind, names in KINDS.items():
            shown = [name for name in names if name in found[video]]
            if len(shown) == 1 and kind != "object":
                yield video, rng.choice(WHICH).format(kind), shown[0]
        if best and best[0] in THINGS and found[video][best[0]] > 1:
            yield video, rng.choice(ANYTHING), best[0]

    derived = [row for video in videos for row in derive(video)]
    return [Question(f"everyday-{i}", *row, type="everyday") for i, row in enumerate(derived)]
