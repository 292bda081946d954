"""The clips that ship with the app."""

from functools import cache
from typing import Literal

from pydantic import BaseModel, TypeAdapter

from cmqr.support.files import bundled
from cmqr.video import VideoFile


class Suggestion(BaseModel):
    text: str
    options: tuple[str, ...] = ()
    kind: Literal["order", "absent"] | None = None
    """What it tries: the order of events, or a thing that is not in the video."""
    answer: str | None = None
    """The right answer, given only where the shipped model gets it wrong."""


class Example(BaseModel):
    name: str
    title: str
    credit: str
    questions: list[Suggestion]

    @property
    def source(self) -> VideoFile:
        return VideoFile(bundled("examples") / f"{self.name}.mp4")


@cache
def examples() -> dict[str, Example]:
    listed = TypeAdapter(list[Example]).validate_json(
        (bundled("examples") / "examples.json").read_bytes()
    )
    return {example.name: example for example in listed}
