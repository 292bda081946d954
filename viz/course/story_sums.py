"""The sums of lessons 2 to 4, worked from the terms that `Story.terms` gives."""

from collections.abc import Mapping
from itertools import product
from typing import Any

from viz.course.working import Working

Terms = Mapping[str, Any]

BOTH = (1, 0)
PAIRS = list(product(BOTH, BOTH))
VANS = {1: "speed", 0: "do not speed"}
SEEN, TRUE, ESTIMATE = r"\text{seen effect}", r"\text{true effect}", r"\text{estimate}"


def _all(values: Mapping[str, int]) -> str:
    return ", ".join(f"{name}{{=}}{value}" for name, value in values.items())


def share(**value: int) -> str:
    return f"P({_all(value)})"


def among(v: int, **value: int) -> str:
    return rf"P({_all(value)} \mid V{{=}}{v})"


def near_miss(**given: int) -> str:
    return rf"P(A \mid {_all(given)})"


def forced(v: int) -> str:
    return rf"P(A \mid \mathrm{{do}}(V{{=}}{v}))"


def seeing_and_doing(terms: Terms) -> Working:
    work = Working()
    work.terms("How often it is rush hour", {share(Z=z): terms["z"][z] for z in BOTH})
    work.terms(
        "The same, among vans that speed or do not",
        {among(v, Z=z): terms["z_v"][v][z] for v, z in PAIRS},
    )
    work.terms(
        "The chance of a near miss, by speeding and rush hour",
        {near_miss(V=v, Z=z): terms["a_vz"][v][z] for v, z in PAIRS},
    )
    for v in BOTH:
        say = f"Seeing. Take the vans that {VANS[v]}, and weigh each time of day as they meet it."
        work.weighted(say, near_miss(V=v), [(among(v, Z=z), near_miss(V=v, Z=z)) for z in BOTH])
    work.difference("Subtract.", SEEN, near_miss(V=1), near_miss(V=0))
    for v, order in zip(BOTH, ("Make every van speed", "Let no van speed"), strict=True):
        say = f"Doing. {order}. It is then rush hour just as often as it is for everyone."
        work.weighted(say, forced(v), [(share(Z=z), near_miss(V=v, Z=z)) for z in BOTH])
    work.difference("Subtract.", TRUE, forced(1), forced(0))
    return work


def back_door(terms: Terms) -> Working:
    work = Working()
    work.terms("How often the record says rush hour", {share(W=w): terms["w"][w] for w in BOTH})
    work.terms(
        "The chance of a near miss, by speeding and the record",
        {near_miss(V=v, W=w): terms["a_vw"][v][w] for v, w in PAIRS},
    )
    for v in BOTH:
        say = f"Take the vans that {VANS[v]}, and weigh each record by its share of all vans."
        work.weighted(say, f"B({v})", [(share(W=w), near_miss(V=v, W=w)) for w in BOTH])
    work.difference("Subtract.", ESTIMATE, "B(1)", "B(0)")
    return work


def front_door(terms: Terms, source: str = "The chance") -> Working:
    work = Working()
    work.terms("How often vans speed", {share(V=v): terms["v"][v] for v in BOTH})
    work.terms(
        "How often they brake late, by speeding",
        {among(v, M=m): terms["m_v"][v][m] for v, m in PAIRS},
    )
    work.terms(
        f"{source} of a near miss, by speeding and braking",
        {near_miss(V=v, M=m): terms["a_vm"][v][m] for v, m in PAIRS},
    )
    for m, braking in zip(BOTH, ("late", "in time"), strict=True):
        say = f"The inner sum. For braking {braking}, weigh each speed by its share of all vans."
        work.weighted(say, f"S({m})", [(share(V=v), near_miss(V=v, M=m)) for v in BOTH])
    for v in BOTH:
        say = f"The outer sum. Weigh those two by how vans brake when they {VANS[v]}."
        work.weighted(say, f"F({v})", [(among(v, M=m), f"S({m})") for m in BOTH])
    work.difference("Subtract.", ESTIMATE, "F(1)", "F(0)")
    first, second = r"(V \to M)", r"(M \to A)"
    say = "It is also a chain of two effects. The first is that of speeding on braking late."
    work.difference(say, first, among(1, M=1), among(0, M=1))
    work.difference("The second is that of braking late on a near miss.", second, "S(1)", "S(0)")
    work.weighted("Their product is the same estimate.", r"\text{chain}", [(first, second)])
    return work
