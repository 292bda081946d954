"""Chooses the frames that stand for a long video, so that few others need decoding."""

import math
from dataclasses import dataclass

import numpy as np
from jaxtyping import Bool, Float, Int

from cmqr.video.timeline import Timeline

WIDEST_GAP, NARROWEST_GAP = 8.01, 2.0
"""Seconds between two stops. At 29.97 frames a second, key frames are 8.008 s apart and not 8."""
GAPS = 36
"""A video is crossed in this many, where those limits allow."""
STOPS_A_GAP = 4 / 3
OFF_BEAT = 0.1
"""Seconds by which a key frame may miss the beat, as a camera's do."""

Seconds = Float[np.ndarray, " _"]


@dataclass(frozen=True, eq=False)
class Survey:
    """Stops along a video from `start` to `end`, each at the frame that is then on screen."""

    start: float
    end: float
    times: Float[np.ndarray, " stop"]
    frames: Int[np.ndarray, " stop"]
    cuts: Float[np.ndarray, " cut"]
    """Where a new shot is known to begin. Many files tell of none."""


def survey(timeline: Timeline, span: tuple[float, float] | None = None) -> Survey:
    """First enough stops to leave no wide gap, then more wherever a key frame offers one."""
    start, end = timeline.span(span)
    gap = min(max((end - start) / GAPS, NARROWEST_GAP), WIDEST_GAP)
    inside = (start <= timeline.times) & (timeline.times < end)
    # A folder of pictures marks no key frames, and any of its frames is as cheap as another.
    keys = timeline.times[inside & (timeline.is_key | ~timeline.is_key.any())]
    cuts = timeline.times[inside & _is_cut(timeline)]
    times = _cover(keys, start, end, gap)
    spare = math.ceil(STOPS_A_GAP * (end - start) / gap) - len(times)
    times = np.union1d(times, _most_telling(keys, cuts, times, end)[: max(spare, 0)])
    return Survey(start, end, times, timeline.shown_at(times), cuts)


def _is_cut(timeline: Timeline) -> Bool[np.ndarray, " frame"]:
    """An encoder writes key frames at a steady beat, and breaks it where the picture changes.

    Where the frame rate varies, as a phone's does with the light, the beat is in frames or in time.
    """
    keys, is_cut = np.flatnonzero(timeline.is_key), np.zeros_like(timeline.is_key)
    if len(steps := np.diff(keys)):
        lengths, counts = np.unique(steps, return_counts=True)
        on_beat = steps == lengths[(lengths * counts).argmax()]
        seconds = np.diff(timeline.times[keys])
        is_cut[keys[1:]] = ~on_beat & (np.abs(seconds - np.median(seconds[on_beat])) > OFF_BEAT)
    return is_cut


def _cover(keys: Seconds, start: float, end: float, gap: float) -> Seconds:
    """The fewest stops. One that is no key frame comes early, as it is decoded from the last."""
    goals, at, stops = np.append(keys, end + gap / 2), start - gap / 2, []
    while (beyond := np.searchsorted(goals, at + gap + 1e-6)) < len(goals):
        earliest = goals[beyond] - gap * math.floor((goals[beyond] - at - 1e-6) / gap)
        if beyond and goals[beyond - 1] >= earliest:
            at = goals[beyond - 1]
        else:
            at = min(max(earliest, at + gap / 4, start), end)
        stops.append(at)
    return np.array(stops or [start])


def _most_telling(keys: Seconds, cuts: Seconds, stops: Seconds, end: float) -> Seconds:
    """The best key frame of each gap, best first: a long shot with no stop, or far from any."""
    edges = np.concatenate([[-np.inf], stops, [np.inf]])
    gaps = np.searchsorted(stops, keys)
    before, after = keys - edges[gaps], edges[gaps + 1] - keys
    shot = np.append(cuts, end)[np.searchsorted(cuts, keys, side="right")] - keys
    unseen = np.isin(keys, cuts) & (shot <= after)
    worth = np.where(unseen, 2 * shot, np.minimum(before, after))
    order = np.argsort(-worth, kind="stable")[: (worth >= NARROWEST_GAP / 2).sum()]
    return keys[order[np.sort(np.unique(gaps[order], return_index=True)[1])]]
