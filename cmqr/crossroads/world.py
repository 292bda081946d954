"""Seeded sets of crossroads videos, with their questions."""

import random
import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from cmqr.crossroads.drawing import draw_frame
from cmqr.crossroads.drawn import Drawn
from cmqr.crossroads.script import COLOURS, SHOT_SECONDS, SHOTS, Script, Shortcut, write_script
from cmqr.data.question import Question
from cmqr.support.errors import CmqrError
from cmqr.video.picture import Picture

Split = Literal["train", "val", "test", "shifted"]

SIZES: dict[Split, int] = {"train": 400, "val": 100, "test": 200, "shifted": 200}
NAME = re.compile(
    r"(motorbike|weather)-(100|[1-9]?\d)-s(\d{1,6})-(train|val|test|shifted)-(\d{1,6})"
    rf"(?:-({'|'.join(COLOURS)}))?"
)


@dataclass(frozen=True)
class World:
    """In every split but `shifted`, the shortcut goes with the answer at `strength` percent."""

    shortcut: Shortcut = "motorbike"
    strength: int = 98
    seed: int = 0

    def crossings(self, split: Split) -> list[Crossing]:
        return [Crossing(self, split, number) for number in range(SIZES[split])]

    def questions(self, split: Split) -> list[Question]:
        return [question for crossing in self.crossings(split) for question in crossing.questions]


@dataclass(frozen=True)
class Crossing(Drawn):
    """One video. Its name says how to generate it again."""

    world: World
    split: Split
    number: int
    motorbike: str | None = None
    """Repaints the motorbike, and changes nothing else."""

    duration = SHOTS * SHOT_SECONDS

    @property
    def key(self) -> str:
        world = self.world
        name = f"{world.shortcut}-{world.strength}-s{world.seed}-{self.split}-{self.number}"
        return f"{name}-{self.motorbike}" if self.motorbike else name

    @cached_property
    def script(self) -> Script:
        """A shifted video is its test twin in everything but the shortcut."""
        shifted = self.split == "shifted"
        rng = random.Random(f"{self.world.seed}-{'test' if shifted else self.split}-{self.number}")
        script = write_script(rng, self.world.shortcut, 0 if shifted else self.world.strength / 100)
        return replace(script, motorbike=self.motorbike or script.motorbike)

    @cached_property
    def questions(self) -> tuple[Question, Question, Question]:
        """One of each kind, with the incident as the evidence."""
        offender, start = self.script.offender, self.script.incident * SHOT_SECONDS
        about = Question("", self.key, "", "", spans=((start, start + SHOT_SECONDS),))
        names = {shot: f"the {shot.colour} {shot.vehicle}" for shot in self.script.shots}
        asked = (
            ("colour", "what colour was the vehicle that ran the red light?", offender.colour, ()),
            (
                "which",
                "which vehicle ran the red light?",
                names[offender],
                tuple(sorted(names.values())),
            ),
            (
                "count",
                "how many people were waiting at the red light?",
                str(len(offender.waiting)),
                (),
            ),
        )
        first, second, third = (
            replace(
                about,
                id=f"{self.split}-{self.number}-{kind}",
                text=text,
                answer=answer,
                options=options,
                type=kind,
                counting=kind == "count",
            )
            for kind, text, answer, options in asked
        )
        return first, second, third

    def causal_clips(self, clips: int = 8) -> list[int]:
        return [clip for clip in range(clips) if clip * SHOTS // clips == self.script.incident]

    def draw(self, seconds: float, size: int) -> Picture:
        return draw_frame(self.script, seconds, size)


def find_crossing(name: str) -> Crossing:
    """The library of every crossroads video."""
    if (parts := NAME.fullmatch(name)) is None:
        raise CmqrError(f"“{name}” is not the name of a crossroads video.")
    shortcut, strength, seed, split, number, motorbike = parts.groups()
    return Crossing(World(shortcut, int(strength), int(seed)), split, int(number), motorbike)  # type: ignore[arg-type]
