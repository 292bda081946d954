"""What a lesson declares. Its page, its requests and their replies all follow from this."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from itertools import product
from typing import Any

import numpy as np

from cmqr import CmqrError, Explainer
from cmqr.causal.story import DIGITS

Models = Callable[[str], Explainer]
Settings = dict[str, Any]
Reply = dict[str, Any]


def steps(first: float, last: float, step: float = 1) -> tuple[float, ...]:
    """Whole numbers stay integers, so that JSON spells each value as a browser does."""
    values = np.arange(first, last + step / 2, step).round(DIGITS).tolist()
    return tuple(int(value) if value == int(value) else value for value in values)


@dataclass(frozen=True)
class Setting:
    label: str
    default: Any
    values: Sequence[Any]
    coarse: Sequence[Any] = ()
    """The fewer values that are offered where results are computed ahead. Empty means all."""
    sent: bool = True
    """False if it only chooses what is shown of a result."""


STEP = Setting("Steps shown", 0, steps(0, 9), sent=False)


@dataclass(frozen=True)
class Outcome:
    right: int
    reason: str


@dataclass(frozen=True)
class Prediction:
    """`outcome` is given the models, or for a lesson that trains, the run with these `settings`."""

    question: str
    choices: Sequence[str]
    outcome: Callable[[Any], Outcome]
    settings: Settings = field(default_factory=dict)
    """Those at which the lesson shows the outcome, where they differ from its defaults."""


@dataclass(frozen=True)
class Lesson:
    name: str
    title: str
    settings: dict[str, Setting]
    result: Callable[[Any, Settings], Reply]
    """From the models, or the run if it `trains`. Its `summary` goes into the student's file."""
    prediction: Prediction
    given: Callable[[Models], Reply] | None = None
    """What is the same for all settings, such as pictures."""
    coarse_videos: Sequence[str] = ()
    """What its page plays at the coarse values."""
    totals: Sequence[Sequence[str]] = ()
    """Settings that add up to 1 at most. The later ones give way to the earlier."""
    runs_models: bool = False
    trains: bool = False

    def checked(self, asked: Mapping[str, Any]) -> Settings:
        """The settings that are sent, in order, with a default for any that is left out."""
        if unknown := asked.keys() - self._sent.keys():
            raise CmqrError(f"This lesson has no setting “{min(unknown)}”.")
        settings = {}
        for name, setting in self._sent.items():
            if (value := asked.get(name, setting.default)) not in setting.values:
                raise CmqrError(f"This lesson's {name} cannot be {value!r}.")
            settings[name] = setting.values[setting.values.index(value)]
        return settings

    def coarse_settings(self) -> Iterator[Settings]:
        """Every request body that its page can send while it keeps to the coarse values."""
        for values in product(*(each.coarse or each.values for each in self._sent.values())):
            settings = dict(zip(self._sent, values, strict=True))
            if all(round(sum(map(settings.__getitem__, t)), DIGITS) <= 1 for t in self.totals):
                yield settings

    def declared(self) -> Reply:
        """For its page's script."""
        prediction = self.prediction
        return {
            "name": self.name,
            "settings": [{"name": name, **asdict(each)} for name, each in self.settings.items()],
            "totals": self.totals,
            "given": self.given is not None,
            "trains": self.trains,
            "prediction": {
                "question": prediction.question,
                "choices": prediction.choices,
                "settings": self.checked(prediction.settings),
                "shows": bool(prediction.settings),
            },
        }

    @property
    def _sent(self) -> dict[str, Setting]:
        return {name: each for name, each in self.settings.items() if each.sent}
