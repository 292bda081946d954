"""The lessons' story on film: one shot shows the van's speed, and another how it brakes."""

import random
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cmqr.crossroads.drawing import DARK, LENGTHS, Frame
from cmqr.crossroads.drawn import Drawn
from cmqr.crossroads.script import COLOURS, MOST_WAITING, SHOT_SECONDS, VEHICLES
from cmqr.video.picture import Picture

VAN = "orange"
TAIL = LENGTHS["van"] / 2


@dataclass(frozen=True)
class Nuisance:
    """What varies from shot to shot and causes nothing."""

    oncoming: str
    colour: str
    motorbike: str | None
    waiting: tuple[int, ...]
    lead: float
    """How much further along the van is, in hundredths of the picture."""

    @classmethod
    def drawn_by(cls, rng: random.Random) -> Nuisance:
        return cls(
            rng.choice(VEHICLES),
            rng.choice([colour for colour in COLOURS if colour != VAN]),
            rng.choice([None, *COLOURS]),
            tuple(rng.sample(range(MOST_WAITING), rng.randint(0, MOST_WAITING))),
            rng.uniform(-3, 3),
        )


@dataclass(frozen=True)
class Film(Drawn):
    """Neither shot tells anything of the other, and none shows rush hour or the near miss."""

    speeding: bool
    late: bool
    take: int = 0
    """Seeds the nuisance."""

    duration = 2 * SHOT_SECONDS

    @property
    def key(self) -> str:
        return f"film-{self.speeding:d}{self.late:d}-{self.take}"

    @cached_property
    def _nuisance(self) -> tuple[Nuisance, Nuisance]:
        rng = random.Random(f"film-{self.take}")
        return Nuisance.drawn_by(rng), Nuisance.drawn_by(rng)

    def draw(self, seconds: float, size: int) -> Picture:
        braking = seconds >= SHOT_SECONDS
        nuisance, frame = self._nuisance[int(braking)], Frame(size, red=braking)
        frame.bystanders(nuisance.motorbike, nuisance.waiting)
        shot = self._braking if braking else self._passing
        shot(frame, nuisance, seconds / SHOT_SECONDS - braking)
        return np.asarray(frame.image)

    def _passing(self, frame: Frame, nuisance: Nuisance, done: float) -> None:
        along = 10 + nuisance.lead + (100 if self.speeding else 30) * done
        if self.speeding:
            frame.trails(along - TAIL - 13, along - TAIL - 2, (-2.4, 0, 2.4), "#e8e6df")
        frame.vehicle(nuisance.oncoming, nuisance.colour, False, 10 + 40 * done)
        frame.vehicle("van", VAN, True, along)

    def _braking(self, frame: Frame, nuisance: Nuisance, done: float) -> None:
        """Early, it rolls up to the line. Late, it skids over the crossing."""
        stop = nuisance.lead + (45 if self.late else 16)
        along = stop * (1 - (1 - min(done / 0.7, 1)) ** 2)
        if self.late and along - TAIL > 12:
            frame.trails(12, along - TAIL + 2, (-3, 3), DARK)
        frame.vehicle(
            nuisance.oncoming, nuisance.colour, False, 27 - LENGTHS[nuisance.oncoming] / 2
        )
        frame.vehicle("van", VAN, True, along)


FILMS = {film.key: film for film in (Film(v, m) for v in (False, True) for m in (False, True))}
"""One of each kind, to be shown."""
