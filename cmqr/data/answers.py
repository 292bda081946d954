"""What a file's answers mean: their own text, or the letter or number of an option.

One row seldom settles that, so it is decided for the whole file.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from string import ascii_lowercase

from cmqr.data.columns import Columns, quoted
from cmqr.support.errors import CmqrError
from cmqr.support.text import normalise_answer

LETTER = re.compile(r"(?:option |choice )?\(?([a-z])\)?")
NUMBER = re.compile(r"(?:option |choice |a)?(\d{1,2})")
LABELLED = re.compile(r"\(?([A-Za-z])[.):]\s+(\S.*)", re.DOTALL)
ASKS_FOR_NUMBER = re.compile(
    r"\bhow (many|much|old|long|often|far|fast|tall|high)\b|\d\s*[-+*/x]\s*\d|\b(numbers?|count"
    r"|digits?|amount|total|age|score|floor|level|lane|gear|channel|time|times|hour|rating)\b"
)
ASKS_FOR_LETTER = re.compile(r"\b(letters?|grade|note|chord|key|vitamin|initial)\b")
LISTS_OPTIONS = re.compile(r"\ba[.):].*\bb[.):]", re.DOTALL)
POINTER = re.compile(r"(option|choice)[ _]?(\d|[a-h])\.?|\(?([a-e])\)?\.?|([0-5])(?:\.0)?")
STRAY = {"letter": 0.02, "number": 0.5}
"""The share of a file's answers that may look like this and still be answers in their own right."""


@dataclass(frozen=True)
class RawQuestion:
    """A row's question, options and answers, as they are written."""

    question: str
    type: str
    options: tuple[str, ...]
    given: tuple[str, ...]
    cell: str
    """The answer's cell as a whole, which may be an option that has a separator in it."""

    @cached_property
    def choices(self) -> tuple[str, ...]:
        """The options in plain type, without the `A.`, `B.` that they may all start with."""
        if not self.options:
            return ()
        options = tuple(" ".join(each.replace("\u2019", "'").split()) for each in self.options)
        choices = []
        for letter, option in zip(ascii_lowercase, options, strict=False):
            match = LABELLED.fullmatch(option)
            if option and not (match and match[1].lower() == letter):
                return options
            choices.append(match[2] if match else "")
        return tuple(choices)

    @cached_property
    def by_text(self) -> dict[str, str]:
        pairs = [*zip(self.options, self.choices, strict=True)]
        spellings = {text: choice for option, choice in pairs for text in (option, choice) if text}
        return {normalise_answer(text): choice for text, choice in spellings.items()}

    @cached_property
    def answers(self) -> tuple[str, ...]:
        given = [normalise_answer(each) for each in self.given if each]
        if len(given) > 1 and (whole := normalise_answer(self.cell)) in self.by_text:
            return (whole,)
        return tuple(given)

    def spelling(self, answer: str) -> str:
        """How the file writes the first answer: in its cell, or in the option pointed at."""
        pointed = self.options and self.text(self.answers[0]) != answer
        return self.options[self.choices.index(answer)] if pointed else self.cell or self.given[0]

    def at(self, position: int) -> str | None:
        return (self.choices[position] or None) if 0 <= position < len(self.choices) else None

    def text(self, answer: str) -> str | None:
        return self.by_text.get(answer)

    def letter(self, answer: str) -> str | None:
        """`B`, `(b)`, or `B. stick` where that option is `stick`."""
        if match := LETTER.fullmatch(answer):
            return self.at(ascii_lowercase.index(match[1]))
        if match := LABELLED.fullmatch(answer):
            option = self.letter(match[1])
            return option if option and option == self.text(normalise_answer(match[2])) else None
        return None

    def number(self, answer: str, first: int) -> str | None:
        return self.at(int(match[1]) - first) if (match := NUMBER.fullmatch(answer)) else None

    @property
    def pointer(self) -> str | None:
        """`letter` or `number` if the answer looks like an option's, and nothing asks for one."""
        if not (match := POINTER.fullmatch(self.given[0].casefold())):
            return None
        named, _, letter, _ = match.groups()
        about = f"{self.question} {self.type}".casefold()
        if named or LISTS_OPTIONS.search(about):
            return "letter"
        kind, asks = ("letter", ASKS_FOR_LETTER) if letter else ("number", ASKS_FOR_NUMBER)
        return None if asks.search(about) else kind


class AnswerKey:
    """Gives each entry's accepted answers.

    A benchmark may state the number of its `first` option, or that answers are `spelt_out`.
    """

    def __init__(
        self, entries: Sequence[RawQuestion], columns: Columns, first: int | None, spelt_out: bool
    ) -> None:
        self.columns = columns
        self.stated_first = columns.stated_first if first is None else first
        self.spelt_out = spelt_out or columns.answer_is_text
        self.given = [(e, answer) for e in entries if e.options for answer in e.answers]
        all_text = all(entry.text(answer) for entry, answer in self.given)
        self.as_text = self.spelt_out or (all_text and not columns.answer_is_position)
        self.as_letters = not self.as_text and all(LETTER.fullmatch(a) for _, a in self.given)
        numbers = [bool(NUMBER.fullmatch(answer)) for _, answer in self.given]
        stated = self.stated_first is not None and not all_text and any(numbers)
        self.as_numbers = not self.spelt_out and (stated or all(numbers))
        pointers = Counter(entry.pointer for entry in entries if not self.spelt_out)
        self.pointing = {kind for kind in STRAY if pointers[kind] > STRAY[kind] * len(entries)}
        if self.given and self.as_numbers and not all_text:
            self.pointing.add("number")

    def __call__(self, entry: RawQuestion) -> tuple[str, ...]:
        if entry.options:
            return tuple(self._option(entry, answer) for answer in entry.answers)
        if self.columns.answer_is_position or (self.pointing and entry.pointer in self.pointing):
            unknown = self.columns.unknown
            raise CmqrError(
                f"the answer “{entry.given[0][:40]}” looks like an option's letter or number, but "
                f"no options were found{f' in {quoted(unknown)}' * bool(unknown)}; put them in a "
                "column named options or, if it is the answer itself, name its column answer_text."
            )
        return entry.answers

    def _option(self, entry: RawQuestion, answer: str) -> str:
        if self.as_numbers and self._first is not None:
            option = entry.number(answer, self._first)
            rule = f"must number one of the options, from {self._first}"
        elif self.as_letters:
            option, rule = entry.letter(answer), "must be the letter of one of the options"
        else:
            option = entry.text(answer) or entry.letter(answer)
            rule = "must be the text of one of the options"
        if option is None:
            raise CmqrError(f"the answer “{answer[:80]}” {rule}.")
        return option

    @cached_property
    def _first(self) -> int | None:
        """The number of the first option, or None if the numbers are the options' own text."""
        if self.stated_first is not None:
            return self.stated_first
        implied = self.columns.implied_first
        misfits = [sum(not e.number(a, first) for e, a in self.given) for first in (0, 1)]
        if self.as_text:
            differ = any(e.number(a, 0) != e.text(a) for e, a in self.given)
            if implied == 0 and differ and not misfits[0]:
                raise _unclear("an option's text, or its number from 0", "answer_text")
            return None
        if implied == 0:
            return 0
        if not self.columns.answer_is_position and all(
            text.isdecimal() for entry, _ in self.given for text in entry.by_text
        ):
            return None
        if misfits[0] != misfits[1]:
            return misfits.index(min(misfits))
        if implied is None and not misfits[0]:
            raise _unclear("counted from 0 or from 1", "answer_from_1")
        return implied or 0


def _unclear(readings: str, other_name: str) -> CmqrError:
    return CmqrError(
        f"the answers could be {readings}; rename their column answer_from_0 or {other_name}, "
        "or write each as the letter or the text of one of the options."
    )
