"""The audit of a model that offers only its answers."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import torch

from cmqr.audit.answers import run_tests
from cmqr.audit.deletion import Deletion
from cmqr.audit.findings import ABOUT, Audit, Finding, compared
from cmqr.audit.pixels import Greying
from cmqr.data.folder import Library
from cmqr.data.question import Question
from cmqr.evaluation.analysis import Analysis
from cmqr.evaluation.run import evaluate
from cmqr.explain.datapoint import Datapoint
from cmqr.explain.explainer import Explainer
from cmqr.explain.explanation import Trust
from cmqr.explain.intervention import Intervention
from cmqr.explain.shapley import shapley_values
from cmqr.explain.wording import CLOSE
from cmqr.support.progress import Progress, reporting_to, silent
from cmqr.video import Source

SKIPPED = (
    "No pointing, order, grounding or random-weights test: they need a model's own attention, "
    "selector or weights."
)


def audit_black_box(
    model: Explainer,
    questions: Sequence[Question],
    library: Library,
    dataset: str,
    sample: int,
    progress: Progress,
) -> Audit:
    """Every question gets the tests of the answers, and `sample` of them an attribution."""
    model = model.for_questions(questions)
    run, sheet = evaluate(model, questions, library, dataset, progress)
    analysis, rng = Analysis(run), np.random.default_rng(0)
    videos, sources = pd.factorize(run.cases.whole_video)[0], sheet.sources
    chosen = sorted(rng.permutation(len(videos))[:sample].tolist(), key=videos.__getitem__)
    deletion, greying, removals, needles = Deletion(), Greying(model), [], []
    with reporting_to(silent):
        for done, i in enumerate(chosen, 1):
            question = sheet.questions[i]
            point = model.ask(sources[question.excerpt], question.text, question.options)
            found = model.attribute(point)
            assert found.occlusion is not None
            shares = {"clips": found.shapley, "words": found.occlusion.words}
            known = {unit: torch.tensor(each) for unit, each in shares.items() if each}
            deletion.measure(point.probe, known, videos[i])
            if found.evidence:
                maps = {"occlusion map": torch.tensor(found.evidence)}
                greying.measure(point, found.occlusion.mapped, maps, videos[i])
            if found.trust.scene_removed is not None:
                removals.append((found.trust, videos[i]))
            if len(others := np.flatnonzero(videos != videos[i])):
                donor = sources[sheet.questions[int(rng.choice(others))].excerpt]
                needles += [(*each, videos[i]) for each in _needle(model, point, donor, rng)]
            progress("Testing attributions", done, len(chosen))
    findings = [
        *run_tests(analysis.cases, videos, {}),
        *_removal_test(removals),
        *_needle_test(needles),
        *greying.findings(),
        *deletion.findings(),
    ]
    about = {key: analysis.headline[key] for key in ABOUT}
    calibration = analysis.summary["calibration"]
    return Audit(about, findings, deletion.curves(), calibration, [*sheet.remarks, SKIPPED])


def _needle(
    model: Explainer, point: Datapoint, donor: Source, rng: np.random.Generator
) -> Iterator[tuple[bool, float]]:
    """Whether the top Shapley value is in a quarter of the clips that stays, and its chance."""
    probe = point.probe
    if probe.clips < 2:
        return
    own = rng.permutation(probe.clips)[: max(probe.clips // 4, 1)].tolist()
    spliced = model.intervene(point, Intervention(select=own, replace_rest=donor)).probe
    values = shapley_values(spliced, probe.best)[0]
    if values.max() >= CLOSE:
        yield int(values.argmax()) in own, len(own) / probe.clips


def _needle_test(needles: list[tuple[bool, float, int]]) -> Iterator[Finding]:
    if needles:
        hits, chances, videos = np.array(needles).T
        method = (
            "A quarter of the clips stay, and the rest come from another video: is the top Shapley "
            "value of the original answer in that quarter? Reels where no clip helps are left out."
        )
        yield compared("needle", method, hits, {}, videos, float(chances.mean()))


def _removal_test(removals: list[tuple[Trust, int]]) -> Iterator[Finding]:
    if removals:
        rows = [(t.probability, t.scene_removed, t.random_removed, video) for t, video in removals]
        full, scene, random, videos = np.array(rows).T
        method = (
            "How far the answer's probability falls when its best scene is removed. That scene is "
            "chosen by its effect, so this says how much rests on it, and tests no selector."
        )
        controls = {"as many random clips": full - random}
        yield compared("best scene removal", method, full - scene, controls, videos, shares=False)
