"""Derives everyday questions from what a data set's own questions say that a video shows.

Caption-made benchmarks never ask "is there a dog?" or "what animal is this?", and people do.
"""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace

from cmqr.data.mentions import mentioned
from cmqr.data.question import Question
from cmqr.data.things import ACTIONS, KINDS, SIGHTS, THINGS

PRESENCE = ("is there a {}", "is this a {}", "can you see a {}", "is there a {} in the video")
DOING = ("is someone {}", "is the person {}", "is the man {}", "is the dog {}", "are they {}")
WHICH = (
    "what {} is this",
    "what {} is shown",
    "what kind of {} is this",
    "which {} is in the video",
)
ANYTHING = ("what is this", "what is shown", "what is in the video", "what object is this")
EITHER = ("is this a {} or a {}", "is it a {} or a {}", "does the video show a {} or a {}")


def everyday_questions(questions: Sequence[Question], seed: int = 0) -> list[Question]:
    """Each "yes" has a "no" with the same words, so that the words alone give nothing away."""
    rng, found = random.Random(seed), mentioned(questions)
    videos = list(found)
    seen = {
        kind: [name for each in found.values() for name in each if name in names]
        for kind, names in KINDS.items()
    }

    def derive(video: str) -> Iterator[tuple[str, str, str]]:
        best = [name for name, _ in found[video].most_common() if name not in SIGHTS][:2]
        for name in best:
            forms, filler = (DOING, ACTIONS[name]) if name in ACTIONS else (PRESENCE, name)
            text, other = rng.choice(forms).format(filler), rng.choice(videos)
            if name not in found[other]:
                yield from ((video, text, "yes"), (other, text, "no"))
        for kind, names in KINDS.items():
            shown = [name for name in names if name in found[video]]
            if len(shown) == 1 and kind != "object":
                yield video, rng.choice(WHICH).format(kind), shown[0]
                # Drawn as often as it is shown, so that the commoner name is no likelier right.
                if others := [name for name in seen[kind] if name not in found[video]]:
                    both = rng.sample([shown[0], rng.choice(others)], 2)
                    yield video, rng.choice(EITHER).format(*both), shown[0]
        if best and best[0] in THINGS and found[video][best[0]] > 1:
            yield video, rng.choice(ANYTHING), best[0]

    derived = [row for video in videos for row in derive(video)]
    about = {question.excerpt: question for question in questions}
    return [
        replace(about[video].reworded(text, [answer]), id=f"everyday-{number}", type="everyday")
        for number, (video, text, answer) in enumerate(derived)
    ]
