"""The sentences that sum up an answer. Each is computed from the numbers beside it."""

from collections.abc import Sequence

from cmqr.answers.cautions import Doubts, Kind

CLOSE = 0.05
"""Probabilities nearer than this are treated as the same."""


def percent(probability: float) -> str:
    return "under 1%" if probability < 0.005 else f"{probability:.0%}"


def clock(seconds: float) -> str:
    """As a player shows it: 0:07, 12:30 or 1:02:03."""
    minutes, rest = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{rest:02}" if hours else f"{minutes}:{rest:02}"


def describe_search(
    best: tuple[float, float], explained: tuple[float, float] | None, stands_out: bool
) -> str:
    """`explained` is the range that the answer is about, if that is not the `best`."""

    def spelt(span: tuple[float, float]) -> str:
        return " to ".join(map(clock, span))

    found = f"The part from {spelt(best)} fits the question best."
    if not stands_out:
        found = f"No part of the video stands out for this question; the best is {spelt(best)}."
    return f"{found} The answer is about {spelt(explained) if explained else 'that part'} alone."


def summarise(
    best: tuple[str, float],
    runner_up: tuple[str, float] | None,
    blind: str | None,
    blind_probability: float,
) -> str:
    """`blind` is the answer with no video, if another; `blind_probability` is `best`'s then."""
    answer, probability = best
    opening = f"The model answers “{answer}” at {percent(probability)}"
    if runner_up and probability - runner_up[1] < CLOSE:
        opening = (
            f"The model is torn between “{answer}” ({percent(probability)}) and "
            f"“{runner_up[0]}” ({percent(runner_up[1])})"
        )
    if blind is not None:
        return f"{opening}; with no video it would say “{blind}”."
    if abs(probability - blind_probability) < CLOSE:
        return f"{opening}, and the video made no difference: the question alone gives the same."
    moved = "raised" if probability > blind_probability else "lowered"
    return (
        f"{opening}; it is also the best guess with no video, and the video {moved} it "
        f"from {percent(blind_probability)}."
    )


def caution(kind: Kind, doubts: Doubts, answer: str, words: Sequence[str], still: bool) -> str:
    seen = "picture" if still else "video"
    if kind == "absent":
        assert doubts.absent is not None and doubts.absent_word is not None
        return (
            f"The question may be about something that is not there: the model finds nothing in "
            f"the {seen} to match “{words[doubts.absent_word]}”."
        )
    if kind == "unsure":
        return f"The model is unsure: it gives “{answer}” only {percent(doubts.probability)}."
    return (
        f"The {seen} did not help: from the question alone, “{answer}” "
        f"gets {percent(doubts.no_video)}."
    )


def describe_change(before: tuple[str, float], now: float, after: tuple[str, float]) -> str:
    """`now` is the earlier answer's probability after the intervention."""
    (old, was), (new, is_) = before, after
    if new != old:
        return (
            f"The answer changed to “{new}” ({percent(is_)}), "
            f"and “{old}” went from {percent(was)} to {percent(now)}."
        )
    if abs(is_ - was) < 0.01:
        return f"Nothing to speak of changed: the answer is still “{new}”, at {percent(is_)}."
    return (
        f"The answer is still “{new}”, but it {'rose' if is_ > was else 'fell'} "
        f"from {percent(was)} to {percent(is_)}."
    )
