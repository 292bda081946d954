"""Answers that a person would accept for one another.

A list, because a text tower's cosine puts "man" as near to "woman" as to "guy".
"""

from cmqr.support.text import normalise_answer

GROUPS = [
    set(line.split())
    for line in """
    man guy gentleman male person someone somebody
    woman lady girl female person someone somebody
    man guy boy
    people group crowd audience
    child kid boy toddler
    child kid girl toddler
    baby infant toddler
    talk speak discuss discus explain describe tell say narrate conversation
    show display demonstrate present
    cook prepare
    food dish meal recipe
    sing perform
    song music
    video clip footage scene
    movie film
    cartoon animation
    car vehicle automobile
    bike bicycle
    motorbike motorcycle bike
    plane airplane aeroplane aircraft jet
    boat ship
    road street
    ocean sea
    couch sofa
    television tv
    computer laptop
    phone cellphone smartphone
    cup mug
    dog puppy
    cat kitten
    soccer football
    gray grey
    look watch
    lie lay
    """.splitlines()
]


def near_synonyms(first: str, second: str) -> bool:
    """Also true of two forms of one word, such as "wrestle" and "wrestling"."""
    first, second = normalise_answer(first), normalise_answer(second)
    inflected = first in _forms(second) or second in _forms(first)
    return inflected or any({first, second} <= group for group in GROUPS)


def _forms(word: str) -> set[str]:
    doubled = word + word[-1:]
    return {
        f"{word}s",
        f"{word}es",
        *(f"{stem}ing" for stem in (word, word.removesuffix("e"), doubled)),
    }
