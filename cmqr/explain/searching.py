"""From how well a long video's frames fit a question, to the stretches worth explaining."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Protocol

import numpy as np
from jaxtyping import Float

from cmqr.explain.explanation import Search, Stretch
from cmqr.video import VideoFile
from cmqr.video.survey import Survey

SHORT = 12.0
"""Seconds. A video that is no longer is read whole."""
LONG = 60.0
"""Seconds. Equal clips of a longer video miss most of it, so a search is the better way."""
LONGEST, SHORTEST = 8.0, 4.0
"""Seconds that a peak lasts. It is shorter than the longest only to stay inside one shot."""
PEAKS = 5
STANDS_OUT = 0.45
"""By how much the best fit must pass the mean of the worse half."""


@dataclass(frozen=True, eq=False)
class Fits:
    survey: Survey
    values: Float[np.ndarray, " stop"]
    """From 0 to 1."""


class Finder(Protocol):
    """A model's optional ability to match a question to any part of a video, cheaply."""

    def skim(self, source: VideoFile) -> object:
        """Does, and remembers, the work that no question affects."""

    def has_skimmed(self, source: VideoFile) -> bool: ...

    def fits(self, source: VideoFile, words: Sequence[str]) -> Fits: ...


def search(fits: Fits) -> Search:
    survey, values = fits.survey, fits.values
    parts = zip(pairwise(_edges(survey)), values, strict=True)
    worse_half = np.sort(values)[: (len(values) + 1) // 2]
    return Search(
        parts=[_stretch(*span, fit) for span, fit in parts],
        peaks=_peaks(fits),
        stands_out=bool(values.max() - worse_half.mean() >= STANDS_OUT),
    ).showing(None)


def _edges(survey: Survey) -> list[float]:
    """Two stops' parts meet halfway between them, or at the cut there that is nearest to that."""
    edges = [survey.start]
    for before, after in pairwise(survey.times):
        first, last = np.searchsorted(survey.cuts, (before, after), side="right")
        middle = (before + after) / 2
        edges.append(min(survey.cuts[first:last], key=lambda t: abs(t - middle), default=middle))
    return [*edges, survey.end]


def _peaks(fits: Fits) -> list[Stretch]:
    """Tops of the curve, best first, so that one long scene is not offered again and again."""
    padded = np.pad(fits.values, 1, constant_values=-1)
    tops = np.flatnonzero((fits.values > padded[:-2]) & (fits.values >= padded[2:]))
    peaks: list[Stretch] = []
    for stop in tops[np.argsort(-fits.values[tops], kind="stable")]:
        # Stops that share a glance are one top, whose middle is the surest to show it.
        alike = int((padded[stop + 1 :] != fits.values[stop]).argmax())
        time = fits.survey.times[stop : stop + alike].mean()
        peak = _stretch(*_around(time, fits.survey), fits.values[stop])
        if all(peak.end <= other.start or other.end <= peak.start for other in peaks):
            peaks.append(peak)
        if len(peaks) == PEAKS:
            break
    return peaks


def _around(time: float, survey: Survey) -> tuple[float, float]:
    """As nearly centred on `time` as its shot allows. A very short shot is itself the centre."""
    shot = np.searchsorted(survey.cuts, time, side="right")
    first, last = np.concatenate([[survey.start], survey.cuts, [survey.end]])[shot : shot + 2]
    half = min(last - first, LONGEST) / 2
    centre, half = min(max(time, first + half), last - half), max(half, SHORTEST / 2)
    centre = min(max(centre, survey.start + half), survey.end - half)
    return centre - half, centre + half


def _stretch(start: float, end: float, fit: float) -> Stretch:
    return Stretch(start=round(max(start, 0), 2), end=round(end, 2), fit=round(fit, 6))
