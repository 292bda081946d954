"""A question as it was put, and as a model gets it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from cmqr.explain.intervention import Intervention
from cmqr.explain.probe import Probe
from cmqr.video import Source
from cmqr.video.video import Clips

BLANKING_GRID = 7
"""For a model that has no regions of its own."""


@dataclass(frozen=True, eq=False)
class Datapoint[ItsClips: Clips, ItsProbe: Probe]:
    source: Source
    question: str
    options: tuple[str, ...]
    video: ItsClips
    probe: ItsProbe
    grid: int = BLANKING_GRID
    intervention: Intervention = field(default_factory=Intervention)
    borrowed: Mapping[int, Source] = field(default_factory=dict)
    """The clips that were swapped, each with the video that it came from."""
    before: Datapoint[ItsClips, ItsProbe] | None = None
    """The same question with no intervention."""
