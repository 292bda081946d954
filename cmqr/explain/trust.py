"""The verdict: whether the causal scene shows why the model gave an answer.

It says nothing of whether the answer is right. That is for the cautions.
"""

import math
import random
from dataclasses import dataclass
from itertools import combinations

import torch
from jaxtyping import Float
from torch import Tensor

from cmqr.explain.explanation import Level, Trust
from cmqr.explain.probe import Probe
from cmqr.explain.wording import CLOSE, percent

TOO_UNLIKELY = 0.1
ENOUGH = 0.5
"""A scene suffices if, alone, it keeps this share of what the video adds."""
NEEDED = 0.25
"""A scene is needed if removing it loses this share of what the video adds."""
BEATS_RANDOM = 2.0
MOST_BEATEN = 0.1


@dataclass(frozen=True)
class SceneTests:
    """The answer's probability for the causal scene, then for each other scene of its size."""

    removed: Float[Tensor, " scene"]
    alone: Float[Tensor, " scene"]

    @property
    def beaten_by(self) -> int:
        """How many other scenes cost the answer clearly more when they are removed."""
        return int((self.removed[1:] < self.removed[0] - CLOSE).sum())


def scenes_of(present: Float[Tensor, " clip"], size: int, most: int) -> list[tuple[int, ...]]:
    """Every choice of `size` clips that are present or, past `most`, a seeded sample of them."""
    clips = present.nonzero()[:, 0].tolist()
    if math.comb(len(clips), size) <= most:
        return list(combinations(clips, size))
    rng, found = random.Random(0), dict[tuple[int, ...], None]()
    while len(found) < most:
        found[tuple(sorted(rng.sample(clips, size)))] = None
    return list(found)


def as_masks(scenes: list[tuple[int, ...]], clips: int) -> Float[Tensor, "scene clip"]:
    return torch.tensor([[float(clip in scene) for clip in range(clips)] for scene in scenes])


def assess(probe: Probe, answer: str, best: list[int] | None = None) -> Trust:
    """Tests the causal scene or, if one is given, the `best` scene."""
    full, blind = probe.log_prob(answer).exp().tolist()
    scene = probe.scene if best is None else as_masks([tuple(best)], probe.clips)[0]
    tests = _test_scenes(probe, answer, scene)
    found = _without_scene(answer, full, blind) or (
        _with_scene(answer, full, blind, tests, "causal scene" if best is None else "best scene")
        if tests
        else _untested(probe, scene, answer, full, blind)
    )
    return Trust(
        probability=full,
        no_video=blind,
        scene_removed=float(tests.removed[0]) if tests else None,
        scene_only=float(tests.alone[0]) if tests else None,
        random_removed=float(tests.removed.mean()) if tests else None,
        random_only=float(tests.alone.mean()) if tests else None,
        scenes=len(tests.removed) if tests else None,
        rank=1 + tests.beaten_by if tests else None,
        agreement={},
        level=found[0],
        verdict=found[1],
    )


def _test_scenes(probe: Probe, answer: str, scene: Tensor | None) -> SceneTests | None:
    present, budget = probe.present, probe.budget
    if scene is None or not 0 < scene.sum() < present.sum():
        return None
    exact, own = probe.clips <= budget.exact_clips, tuple(scene.nonzero()[:, 0].tolist())
    others = scenes_of(present, len(own), 2**probe.clips if exact else budget.rivals)
    scenes = as_masks([own, *(each for each in others if each != own)], probe.clips)
    kept = torch.cat([present - scenes, scenes])
    return SceneTests(*probe.log_prob_among_subsets(kept, answer).exp().chunk(2))


def _without_scene(answer: str, full: float, blind: float) -> tuple[Level, str] | None:
    """The findings that leave no support for a scene to explain."""
    both = f"{percent(blind)} with no video and {percent(full)} with it"
    if blind - full >= CLOSE:
        return "against", f"The video counts against “{answer}”, which gets {both}."
    if full < TOO_UNLIKELY:
        return "unlikely", f"“{answer}” gets {both}: too little for there to be a reason to test."
    if full - blind < CLOSE:
        return "no-effect", (
            f"The video makes no difference to “{answer}”, which gets {both}. "
            "The pictures show where the model looked, and not why."
        )
    return None


def _untested(
    probe: Probe, scene: Tensor | None, answer: str, full: float, blind: float
) -> tuple[Level, str]:
    seen, why = "video", "the scene is all of it, so there is no other to compare with"
    if probe.still:
        seen, why = "picture", "with one picture there is no scene to test"
    elif scene is None:
        why = "this model selects no scene to test"
    rise = f"from {percent(blind)} to {percent(full)}"
    return "untested", f"The {seen} raises “{answer}” {rise}, and {why}."


def _with_scene(
    answer: str, full: float, blind: float, tests: SceneTests, scene: str
) -> tuple[Level, str]:
    support = full - blind
    removed, alone = float(tests.removed[0]), float(tests.alone[0])
    by_luck, usual = float(tests.removed.mean()), float(tests.alone[1:].median())
    suffices, any_suffices = ((p - blind) / support >= ENOUGH for p in (alone, usual))
    needed = full - removed >= max(CLOSE, NEEDED * support)
    special = full - removed >= BEATS_RANDOM * (full - float(tests.removed[1:].median()))
    figures = (
        f"“{answer}” gets {percent(full)}; without the scene {percent(removed)}, "
        f"and from the scene alone {percent(alone)}."
    )
    if removed - full >= max(CLOSE, NEEDED * support):
        return "fails", f"The {scene} works against this answer. {figures}"
    if suffices and needed and special and tests.beaten_by <= MOST_BEATEN * len(tests.removed):
        return "holds", (
            f"The support for this answer lies in the {scene}. {figures} "
            f"Without as many random clips it keeps {percent(by_luck)}."
        )
    if suffices and any_suffices:
        return "any-moment", (
            f"Almost any moment would do. {figures} Most other choices of as many clips "
            f"give it at least {percent(usual)}."
        )
    if suffices and not needed:
        return "partly", f"The {scene} is enough, but so is the rest of the video. {figures}"
    if not needed:
        return "fails", f"The support for this answer lies outside the {scene}. {figures}"
    if not suffices and special:
        return "partly", f"The {scene} is needed, but is not enough alone. {figures}"
    if suffices:
        return "partly", f"The {scene} matters, but other clips matter as much. {figures}"
    return "fails", f"The {scene} matters no more than other clips. {figures}"
