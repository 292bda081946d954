"""What the Explain page asks about one suggested question, and the app's replies."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, product
from typing import Any

from cmqr import CmqrError, Explainer, Intervention
from cmqr.adapters.network.draws import another_scene, draw_scenes
from cmqr.adapters.network.explainer import NetworkExplainer
from cmqr.adapters.network.sweep import Sweep
from cmqr.explain.datapoint import Datapoint
from cmqr.explain.describing import best_answers
from cmqr.support.bulk import without_collection
from viz.figures.words import focus_word
from viz.pages.adjust import USUAL
from viz.pages.asking import ExplainRequest
from viz.site.client import Client
from viz.site.packs import Body, Exchange, packed

NOISES, SEEDS = range(9), range(1, 21)
"""The stops of the noise slider, and the draws at each."""
MOST_CLIPS = 10
"""Each further clip doubles the work."""
MEAN = "mean"
"""Stands for the map that the page can take as the mean of the last layer's heads."""


async def question_packs(client: Client, ask: Body, exact: bool) -> list[bytes]:
    """The answer with its tests, then its interventions, and then its average."""
    plain = [await client.post("explain", {"ask": ask})]
    first, request = plain[0].reply, ExplainRequest(**ask)
    clips = first["why"]["clips"]
    if len(clips) > MOST_CLIPS:
        raise CmqrError(f"A site needs a model of at most {MOST_CLIPS} clips, not {len(clips)}.")
    plain += [await client.post(path, {"ask": ask}) for path in ("verdict", "attribution")]
    if first["why"]["lgcam"]:
        plain.append(await client.post("without-global", {"ask": ask}))
    averaged: list[list[Exchange]] = []
    if len(clips) > 1:
        scene = [number for number, clip in enumerate(clips) if clip["selected"]] or [0]
        averaged.append([await client.post("adjust", {"ask": ask, "over": USUAL, "keep": scene})])

    @without_collection()
    def work(model: Explainer, point: Datapoint) -> list[bytes]:
        assert isinstance(model, NetworkExplainer)
        changes = Changes(Sweep(model, point, exact), request, ask, first)
        return packed(plain, changes.exchanges(), *averaged)

    return await request.then(client.state, "", client.state.lanes.asking, work)


class Changes:
    """Every set of dropped clips, every scene, each scene size and each branch switched off."""

    def __init__(self, sweep: Sweep, request: ExplainRequest, ask: Body, first: Body) -> None:
        self.sweep, self.request, self.ask, self.first = sweep, request, ask, first
        self.probe, self.views = sweep.point.probe, sweep.model.views
        self.selects = "selection" in self.views and self.probe.clips > 1

    def exchanges(self) -> Iterator[Exchange]:
        clips = range(self.probe.clips)
        subsets = [list(each) for size in clips for each in combinations(clips, size + 1)]
        yield from self._together([[{"drop_clips": each}] for each in subsets])
        if len(clips) > 1:
            drawn = self._draws()
            yield from self._together([[{"select": s}, *drawn[tuple(s)]] for s in subsets])
        for edits in self._others():
            yield from self._replies([edits], self.sweep.one(Intervention(**edits)), None)
        for noise in NOISES if self.selects else ():
            tally = draw_scenes(self.probe, noise, 0).model_dump()
            yield Exchange("draws", [{"ask": self.ask, "noise": noise, "seed": 0}], tally)

    def _others(self) -> Iterator[Body]:
        if self.selects:
            yield from ({"k": size + 1} for size in range(self.probe.clips))
        if "lgcam" in self.views:
            local, global_ = {"local_branch": False}, {"global_branch": False}
            yield from (local, global_, local | global_)

    def _draws(self) -> dict[tuple[int, ...], list[Body]]:
        """A draw pins the scene that it picks, and so has that scene's reply."""
        found = defaultdict(list)
        for noise, seed in product(NOISES if self.selects else (), SEEDS):
            found[tuple(another_scene(self.probe, noise, seed))].append({"draw": [noise, seed]})
        return found

    def _together(self, groups: list[list[Body]]) -> Iterator[Exchange]:
        """The edits in a group come to the same as its first."""
        interventions = [Intervention(**group[0]) for group in groups]
        points = self.sweep.many(interventions)
        others: Any = [None] * len(points)
        if "lgcam" in self.views:
            others = self.sweep.many([replace(do, global_branch=False) for do in interventions])
        for group, point, without_global in zip(groups, points, others, strict=True):
            yield from self._replies(group, point, without_global)

    def _replies(
        self, group: list[Body], point: Datapoint, without_global: Datapoint | None
    ) -> Iterator[Exchange]:
        bodies = [{"ask": self.ask | {"do": edits}} for edits in group]
        why = self.request.described(self.sweep.model, point)
        fields = why.to_dict() | {name: self.first["why"][name] for name in ("video", "checkpoint")}
        if why.coattention and why.coattention.word_to_region:
            fields["coattention"]["word_to_region"] = MEAN
        yield Exchange("explain", bodies, self.first | {"why": fields, "word": focus_word(why)})
        if why.lgcam and point.intervention.global_branch:
            off = replace(point.intervention, global_branch=False)
            answers = best_answers((without_global or self.sweep.one(off)).probe.answers, 0)
            yield Exchange("without-global", bodies, [each.model_dump() for each in answers])
