"""A formula worked out step by step, with its numbers, in TeX."""

from collections.abc import Mapping, Sequence
from math import prod
from typing import Any

from cmqr.causal.story import DIGITS


def number(value: float | None) -> str:
    if value is None:
        return r"\text{?}"
    return f"{round(value, 4) + 0.0:.4f}".rstrip("0").rstrip(".")


def factor(value: float) -> str:
    """In brackets if it is negative, to stand after a sign."""
    return f"({number(value)})" if round(value, 4) < 0 else number(value)


def points(effect: float | None) -> str:
    if effect is None:
        return "undefined"
    return f"{round(100 * effect, 1) + 0.0:+.1f} points".replace("-", "−")


class Working:
    """Terms are known by their TeX. One that is None is undefined, and so is whatever uses it."""

    def __init__(self) -> None:
        self.values: dict[str, float | None] = {}
        self._groups: list[dict[str, Any]] = []
        self._steps: list[dict[str, Any]] = []

    def terms(self, meaning: str, values: Mapping[str, float | None]) -> None:
        self.values |= values
        listed = [{"symbol": symbol, "value": number(value)} for symbol, value in values.items()]
        self._groups.append({"meaning": meaning, "terms": listed})

    def step(self, say: str, *lines: str, uses: Sequence[str] = ()) -> None:
        self._steps.append({"say": say, "lines": lines, "uses": uses})

    def weighted(self, say: str, name: str, products: Sequence[Sequence[str]]) -> None:
        """A sum of products of terms, which is then a term itself."""
        rows = [[self.values[symbol] for symbol in each] for each in products]
        known = [[value for value in row if value is not None] for row in rows]
        total = sum(map(prod, known)) if known == rows else None
        symbols = " + ".join(r"\,".join(each) for each in products)
        numbers = " + ".join(r" \times ".join(map(number, row)) for row in rows)
        self._define(say, name, symbols, numbers, total, [s for each in products for s in each])

    def difference(self, say: str, name: str, first: str, second: str) -> None:
        one, other = self.values[first], self.values[second]
        found = None if one is None or other is None else one - other
        numbers = f"{number(one)} - {number(other)}"
        self._define(say, name, f"{first} - {second}", numbers, found, [first, second])

    def reply(self) -> dict[str, Any]:
        return {"groups": self._groups, "steps": self._steps}

    def _define(
        self, say: str, name: str, symbols: str, numbers: str, value: float | None, uses: list[str]
    ) -> None:
        self.values[name] = value = None if value is None else round(value, DIGITS)
        found = r"\text{undefined}" if value is None else rf"\mathbf{{{number(value)}}}"
        self.step(say, f"{name} = {symbols}", f"= {numbers} = {found}", uses=uses)
