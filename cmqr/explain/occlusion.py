"""Where and in which words an answer lies, found by hiding things and asking again."""

from collections.abc import Callable, Mapping, Sequence
from itertools import product

import torch
from jaxtyping import Bool, Float
from torch import Tensor

from cmqr.explain.describing import listed
from cmqr.explain.editing import Cells
from cmqr.explain.explanation import Occlusion
from cmqr.explain.probe import Probe
from cmqr.explain.trust import as_masks
from cmqr.support.progress import tracked

SIDE = 8
SCALES = (((4, 2), (2, 1)), ((4, 2), (2, 2)), ((2, 2),))
"""The windows' sides and strides in cells, from the finest set to the cheapest."""
MOST_OF_IT = 0.9
ROUNDING = 1e-6
NOTICEABLE = 0.02
"""A map whose windows all cost less probability than this is noise, and is not shown."""

Paint = Callable[[Mapping[int, Cells]], Probe]


def best_scene(probe: Probe, answer: str, shapley: Float[Tensor, " clip"]) -> list[int]:
    """The fewest clips, by falling Shapley value, that give most of what the video adds.

    Either they keep most of the gain in probability when shown alone, as any one of many like
    clips does, or they hold most of the Shapley values that are for the answer.
    """
    full, blind = probe.log_prob(answer).exp().tolist()
    order = [
        c for c in shapley.argsort(descending=True, stable=True).tolist() if shapley[c] > ROUNDING
    ]
    for size in range(1, len(order) + 1) if full - blind >= NOTICEABLE else ():
        scene = order[:size]
        alone = float(probe.log_prob_with(as_masks([tuple(scene)], probe.clips), answer).exp())
        held = float(shapley[scene].sum() / shapley[order].sum())
        if max((alone - blind) / (full - blind), held) >= MOST_OF_IT:
            return scene
    return []


def occlude(
    probe: Probe, answer: str, scene: Sequence[int], paint: Paint | None
) -> tuple[Occlusion, Float[Tensor, "clip row column"] | None]:
    """Leaves out each word, then greys windows of the scene, as far as the budget goes."""
    spare, kept, words = probe.budget.spare, probe.kept_words, None
    if 1 < len(kept) <= spare // 2:
        others = [[each for each in kept if each != word] for word in kept]
        words = torch.zeros(len(probe.words))
        words[kept] = probe.log_prob(answer)[0] - probe.log_prob_to(others, answer)
        spare -= len(kept)
    sets = [[_windows(*each) for each in scales] for scales in SCALES]
    scales = next((s for s in sets if sum(map(len, s)) * len(scene) <= spare), sets[-1])
    mapped = list(scene[: spare // sum(map(len, scales))]) if paint else []
    found = Occlusion(
        scene=sorted(scene),
        mapped=sorted(mapped),
        words=None if words is None else listed(words),
        budget=probe.budget.calls,
    )
    return found, _map(probe, answer, scene, mapped, scales, paint) if paint and mapped else None


def _windows(side: int, stride: int) -> Bool[Tensor, "window row column"]:
    """They overhang the frame, so that as many cover a cell at its edge as one in its middle."""
    corners = list(product(range(stride - side, SIDE, stride), repeat=2))
    windows = torch.zeros(len(corners), SIDE, SIDE, dtype=torch.bool)
    for window, (row, column) in zip(windows, corners, strict=True):
        window[max(row, 0) : row + side, max(column, 0) : column + side] = True
    return windows


def _map(
    probe: Probe,
    answer: str,
    scene: Sequence[int],
    mapped: Sequence[int],
    scales: Sequence[Tensor],
    paint: Paint,
) -> Float[Tensor, "clip row column"] | None:
    """Only the scene is shown, or a thing that other clips show too could be greyed at no cost.

    A cell gets the mean fall in probability over the windows that cover it, summed over scales.
    """
    shown = as_masks([tuple(scene)], probe.clips)
    before, tries = probe.log_prob_with(shown, answer).exp(), product(mapped, torch.cat([*scales]))
    after = [
        paint({clip: window}).log_prob_with(shown, answer).exp()
        for clip, window in tracked("Greying regions", list(tries))
    ]
    falls = (before - torch.cat(after)).clamp(min=0).view(len(mapped), -1)
    if falls.max() < NOTICEABLE:
        return None
    heat = torch.zeros(probe.clips, SIDE, SIDE)
    for windows, each in zip(scales, falls.split([len(s) for s in scales], 1), strict=True):
        heat[list(mapped)] += torch.einsum("cw,wrk->crk", each, windows.float()) / windows.sum(0)
    return heat / heat.sum()
