"""The sentences that sum up an answer. Each is computed from the numbers beside it."""

UNSURE_BELOW = 0.2
CLOSE = 0.05
"""Probabilities nearer than this are treated as the same."""


def percent(probability: float) -> str:
    return "under 1%" if probability < 0.005 else f"{probability:.0%}"


def summarise(
    best: tuple[str, float],
    runner_up: tuple[str, float] | None,
    blind: str,
    blind_probability: float,
) -> str:
    """`blind` is the answer with no video, and `blind_probability` is `best`'s probability then."""
    answer, probability = best
    if runner_up and probability - runner_up[1] < CLOSE:
        opening = (
            f"The model is torn between “{answer}” ({percent(probability)}) and "
            f"“{runner_up[0]}” ({percent(runner_up[1])})"
        )
    elif probability < UNSURE_BELOW:
        opening = f"The model is unsure, with “{answer}” ahead at only {percent(probability)}"
    else:
        opening = f"The model answers “{answer}” at {percent(probability)}"
    if blind != answer:
        return f"{opening}; with no video it would say “{blind}”."
    if abs(probability - blind_probability) < CLOSE:
        return f"{opening}, and the video made no difference: the question alone gives the same."
    moved = "only made it surer" if probability > blind_probability else "made it less sure"
    return (
        f"{opening}; the question alone gives the same at {percent(blind_probability)}, "
        f"so the video {moved}."
    )


def describe_change(before: tuple[str, float], now: float | None, after: tuple[str, float]) -> str:
    """`now` is the earlier answer's probability after the intervention."""
    (old, was), (new, is_) = before, after
    if new != old:
        fell = "" if now is None else f", and “{old}” went from {percent(was)} to {percent(now)}"
        return f"The answer changed to “{new}” ({percent(is_)}){fell}."
    if abs(is_ - was) < 0.01:
        return f"Nothing to speak of changed: the answer is still “{new}”, at {percent(is_)}."
    return (
        f"The answer is still “{new}”, but it {'rose' if is_ > was else 'fell'} "
        f"from {percent(was)} to {percent(is_)}."
    )
