"""What happens at the crossroads: four shots from one camera, in one of which the light is red."""

import random
from dataclasses import dataclass
from typing import Literal

Shortcut = Literal["motorbike", "weather"]

COLOURS = ("blue", "yellow", "purple", "orange")
WEATHERS = ("sun", "rain", "snow", "dusk")
VEHICLES = ("car", "van", "bus")
SHOTS = 4
SHOT_SECONDS = 1.5
MOST_WAITING = 4


@dataclass(frozen=True)
class Shot:
    """One vehicle drives over the crossing."""

    colour: str
    vehicle: str
    eastbound: bool
    lead: float
    """How far along it starts, as a share of the picture."""
    waiting: tuple[int, ...]
    """The places on the pavement where someone stands."""


@dataclass(frozen=True)
class Script:
    shots: tuple[Shot, ...]
    incident: int
    """The shot in which the light is red."""
    motorbike: str | None
    """The colour of the motorbike that is parked in every other shot."""
    weather: str | None
    """What the weather board shows, in every shot."""

    @property
    def offender(self) -> Shot:
        return self.shots[self.incident]


def write_script(rng: random.Random, shortcut: Shortcut, strength: float) -> Script:
    """With probability `strength` the shortcut is tied to the offender's colour, else it is random.

    Every colour drives by once in every video, so only the light tells which is the offender.
    """
    shots = tuple(
        Shot(
            colour,
            rng.choice(VEHICLES),
            rng.random() < 0.5,
            rng.uniform(-0.08, 0.08),
            tuple(rng.sample(range(MOST_WAITING), rng.randint(0, MOST_WAITING))),
        )
        for colour in rng.sample(COLOURS, SHOTS)
    )
    incident, tied, other = (
        rng.randrange(SHOTS),
        rng.random() < strength,
        rng.randrange(len(COLOURS)),
    )
    cue = COLOURS.index(shots[incident].colour) if tied else other
    if shortcut == "weather":
        return Script(shots, incident, None, WEATHERS[cue])
    return Script(shots, incident, COLOURS[cue], None)
