"""Questions about things that are not there, made by asking them of another video."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from cmqr.data.mentions import Mentions
from cmqr.data.question import Question
from cmqr.data.things import SIGHTS, THINGS

PRESUMING = (
    *("what color is the {}", "what colour is the {}", "what is the {} doing", "where is the {}"),
    *("what kind of {} is it", "what is next to the {}", "is the {} moving", "how big is the {}"),
    *("what is the {} made of", "who is with the {}", "what does the {} look like"),
    *("is the {} white", "what color is the {} in the video", "what is on the {}"),
)
ASKING = ("is there a {}", "can you see a {}", "is this a {}", "does the video show a {}")
RARE = 0.03
"""A word that is spoken of fewer videos than this is taken to be absent from a random one."""
LEADS = frozenset({"the", "this", "that", "his", "her", "their"})


@dataclass(frozen=True)
class Presence:
    """`absent` numbers the words that presume what the question's video lacks."""

    question: Question
    absent: tuple[int, ...] = ()


def presence_questions(questions: Sequence[Question], count: int, seed: int = 0) -> list[Presence]:
    """About `count` pairs. Each "absent" has a "present" in the same words, wherever one exists."""
    rng, mentions = random.Random(seed), Mentions(questions)
    about = {question.excerpt: question for question in questions}
    spread = Counter(word for words in mentions.spoken.values() for word in words)
    rare = {word for word, videos in spread.items() if videos <= max(RARE * len(about), 1)}
    sightings = [(video, name) for video, names in mentions.shown.items() for name in names]
    found: list[Presence] = []

    def elsewhere(text: str, names: Sequence[str], answers: Sequence[str] = ()) -> Question | None:
        videos = mentions.lacking(*names)
        return about[rng.choice(videos)].reworded(text, answers) if videos else None

    for video, name in rng.choices(sightings, k=count // 2) if sightings else ():
        template = rng.choice(PRESUMING + ASKING)
        found.append(Presence(about[video].reworded(template.format(name), ())))
        for missing in (name, *rng.choices(THINGS + SIGHTS, k=rng.random() < 0.4)):
            if other := elsewhere(template.format(missing), [missing]):
                absent = (other.words.index(missing),) * (template in PRESUMING)
                found.append(Presence(other, absent))

    open_ended = [q for q in questions if not q.options and rare.intersection(q.words)]
    for question in rng.sample(open_ended, min(count // 2, len(open_ended))):
        words, presumed = question.words, _presumed(question.words, rare)
        none = ("0",) if words[:2] == ("how", "many") and rare.intersection(words[2:3]) else ()
        asks = question.answer in ("yes", "no") or none
        other = elsewhere(question.text, sorted(rare.intersection(words)), () if presumed else none)
        if other and (presumed or asks):
            found += [Presence(question.reworded(question.text, ())), Presence(other, presumed)]
    return found


def _presumed(words: Sequence[str], rare: set[str]) -> tuple[int, ...]:
    """The rare words that come within two of "the" and its like; in a wh-question, of "a" too."""
    leads = LEADS | ({"a", "an"} if words[0].startswith("wh") else set())
    return tuple(
        number
        for number, word in enumerate(words)
        if word in rare
        and not word.endswith("ing")
        and leads.intersection(words[max(number - 2, 0) : number])
        and (words[number - 1] in leads or words[number - 1] not in ("a", "an"))
    )
