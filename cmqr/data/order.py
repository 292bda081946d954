"""Questions about order, on reels: videos cut together, so that the right shot is known.

These are examples to learn from. The selector is given no rule about any of their words.
"""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace

from cmqr.data.mentions import Mentions
from cmqr.data.question import Question
from cmqr.data.things import KINDS


def _phrases(text: str) -> tuple[str, ...]:
    return tuple(" ".join(phrase.split()) for phrase in text.split(","))


WHEN = {
    "first": _phrases(
        """first, first, at the start, at the beginning, in the beginning, at first, initially,
        in the first scene, in the first shot, in the first clip, in the opening shot, early on,
        at the very start, at the start of the video, at the beginning of the video, first of all,
        when the video starts, as the clip begins, first in the video, in the first part"""
    ),
    "last": _phrases(
        """last, last, at the end, in the end, finally, at the very end, in the last scene,
        in the last shot, in the last clip, in the final scene, in the closing shot, near the end,
        at the end of the video, towards the end, when the video ends, as the clip finishes,
        last of all, last in the video, in the final part, by the end"""
    ),
    "second": _phrases("second, in the second scene, in the second shot, after the first scene"),
    "after": _phrases(
        """after the {}, after the {}, after the {}, right after the {}, just after the {},
        following the {}, after the {} appears, after we see the {}, once the {} is gone,
        next after the {}, after the scene with the {}, after the {} is shown, after a {},
        immediately after the {}, in the shot after the {}, after the {} in the video"""
    ),
    "before": _phrases(
        """before the {}, before the {}, before the {}, right before the {}, just before the {},
        prior to the {}, before the {} appears, before we see the {}, ahead of the {} scene,
        before the scene with the {}, before the {} is shown, before a {}, before the {} shows up,
        immediately before the {}, in the shot before the {}, before the {} in the video"""
    ),
}
WHOLE = {
    "first": _phrases(
        """how does the video start, how does it begin, what does the video open with,
        what is the first thing shown, what is the first scene about, what is the first {kind},
        what is the first thing we see, which {kind} comes first"""
    ),
    "last": _phrases(
        """how does the video end, how does it finish, what does the video end with,
        what is the last thing shown, what is the final scene about, what is the last {kind},
        what is the last thing we see, which {kind} comes last"""
    ),
    "second": ("what is the second thing shown",),
    "after": ("what follows the {}", "what does the video cut to from the {}"),
    "before": ("what precedes the {}", "what leads up to the {}"),
}
WHAT = _phrases(
    """what is shown, what is shown, what do we see, what appears, what comes, what is on screen,
    what can you see, what is there, what does the video show, what is seen, what is in the video,
    what {kind} is shown, which {kind} appears, what {kind} do we see, what {kind} is there"""
)
OTHER = _phrases(
    """what happens, what happens, who is shown, who appears, what are they doing, where are we,
    what is going on, what is he doing, what color is it, how many people are there"""
)
"""Nothing says what their answers are, so they teach the selector alone."""
RELATIONS = ("first", "last", "after", "before") * 5 + ("after", "before") * 2 + ("second",)
ADJECTIVES = ("", "", "", "", "", "", "big ", "little ", "white ", "red ", "black ")
KIND_OF = {name: kind for kind, names in KINDS.items() for name in names}


@dataclass(frozen=True)
class Reel:
    """A question about one shot of several. Its answer is empty where it is not known."""

    question: Question
    videos: tuple[str, ...]
    shot: int


def arrange(
    relation: str, own: str, anchor: str, others: Sequence[str], rng: random.Random
) -> tuple[tuple[str, ...], int]:
    """The shots in an order in which `own` stands in that relation, and its number."""
    block = {"after": [anchor, own], "before": [own, anchor]}.get(relation, [own])
    fixed = {"first": 0, "last": len(others), "second": 1}
    at = fixed.get(relation, rng.randint(0, len(others)))
    return (*others[:at], *block, *others[at:]), at + block.index(own)


def order_questions(
    questions: Sequence[Question], count: int, reels_each: int, seed: int = 0
) -> list[Reel]:
    """`count` questions, each on that many reels. Some are the data set's own, given a time."""
    rng, mentions = random.Random(seed), Mentions(questions)
    about = {question.excerpt: question for question in questions}
    timeless = [q for q in questions if not q.quarters and not q.options and len(q.words) < 12]
    showing: dict[str, list[str]] = {}
    for video, names in mentions.shown.items():
        for name in names:
            showing.setdefault(name, []).append(video)
    reels = []
    for number in range(count if len(about) >= 4 else 0):
        relation, anchor = rng.choice(RELATIONS), rng.choice(list(showing) or [""])
        anchored = relation in ("after", "before")
        free = mentions.lacking(anchor) if anchored else mentions.videos
        if len(free) < 4 or (anchored and not anchor):
            continue
        body = rng.choice(timeless) if timeless and rng.random() < 0.35 else None
        if body is None or body.excerpt not in free:
            body = _about_what_is_shown(about[own := rng.choice(free)], mentions.shown[own], rng)
        text = _timed(body, relation, rng).replace("{}", rng.choice(ADJECTIVES) + anchor)
        question = replace(body, id=f"order-{number}", text=text, type=relation, counting=False)
        for _ in range(reels_each):
            others = [video for video in rng.sample(free, 4) if video != body.excerpt]
            shots = rng.choice((2, 3, 3, 4, 4, 4, 4)) - 1 - anchored
            beside = rng.choice(showing[anchor]) if anchored else ""
            reels.append(
                Reel(question, *arrange(relation, body.excerpt, beside, others[:shots], rng))
            )
    return reels


def _about_what_is_shown(like: Question, shown: Sequence[str], rng: random.Random) -> Question:
    """A question on the same video as `like` that fits any shot, so that only order can find it."""
    if not shown or rng.random() < 0.2:
        return like.reworded(rng.choice(OTHER + WHAT).format(kind="thing"), ())
    template, kind = rng.choice(WHAT), KIND_OF.get(shown[0], "thing")
    answers = [name for name in shown if "{" not in template or KIND_OF.get(name, "thing") == kind]
    return replace(like.reworded(template.format(kind=kind), answers), type=kind)


def _timed(body: Question, relation: str, rng: random.Random) -> str:
    words, when, luck = " ".join(body.words), rng.choice(WHEN[relation]), rng.random()
    if not body.id and luck < 0.15:
        return rng.choice(WHOLE[relation]).replace("{kind}", body.type or "thing")
    return f"{when} {words}" if luck > 0.85 else f"{words} {when}"
