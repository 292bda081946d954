"""Runs every test that a model and a data set allow."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from cmqr.adapters.network.explainer import NetworkExplainer
from cmqr.audit import when
from cmqr.audit.absence import absence_tests
from cmqr.audit.answers import answer_tests, front_door_tests, reader_tests
from cmqr.audit.black_box import audit_black_box
from cmqr.audit.faithfulness import Faithfulness
from cmqr.audit.findings import ABOUT, Audit, Finding
from cmqr.audit.pixels import Greying
from cmqr.audit.pointing import pointing_test
from cmqr.audit.reels import order_tests
from cmqr.data.examples import Examples
from cmqr.data.folder import Library
from cmqr.data.question import Question
from cmqr.evaluation.analysis import Analysis
from cmqr.evaluation.run import run_of
from cmqr.explain.datapoint import Datapoint
from cmqr.explain.explainer import Explainer
from cmqr.explain.intervention import Intervention
from cmqr.inference.predictor import Predictor
from cmqr.support.errors import CmqrError
from cmqr.support.progress import Progress, silent

REMOVALS_A_SAMPLE = 10


def audit(
    model: Explainer,
    questions: Sequence[Question],
    library: Library,
    dataset: str = "",
    *,
    sample: int = 25,
    trials: int = 200,
    progress: Progress = silent,
) -> Audit:
    """`sample` questions get the attribution tests, and several times as many the removal tests."""
    if not isinstance(model, NetworkExplainer):
        return audit_black_box(model, questions, library, dataset, sample, progress)
    examples = Examples(questions, library, model.backbone, progress)
    analysis = Analysis(run_of(model.answer_examples(examples, progress), model.name, dataset))
    if analysis.cases.empty:
        raise CmqrError("The checkpoint was trained on all of these videos; audit it on others.")
    if not analysis.trained_on.empty:
        examples = Examples(
            [examples.questions[i] for i in analysis.cases.index], library, model.backbone
        )
    chosen = np.random.default_rng(0).permutation(len(examples))
    config, predictor = model.checkpoint.config, model.predictor
    removals = chosen[
        : sample * (REMOVALS_A_SAMPLE // 3 if config.shapes.reads else REMOVALS_A_SAMPLE)
    ]
    findings: list[Finding] = []
    skipped: list[str] = []

    def test(stage: str, found: Iterable[Finding], otherwise: str = "") -> None:
        progress(stage, 0, 1)
        found = list(found)
        findings.extend(found)
        skipped.extend([otherwise] if otherwise and not found else [])
        progress(stage, 1, 1)

    test("Testing the answers", answer_tests(predictor, examples, analysis))
    if config.shapes.reads:
        test("Testing beside the reader", reader_tests(predictor, examples, removals))
    if config.model.front_door:
        test("Testing the front door", front_door_tests(predictor, examples))
    if config.model.absence:
        lacking = "No absence test: the questions name no everyday thing as being there."
        found = absence_tests(predictor, examples, analysis.cases.cautions)
        test("Testing absent things", found, lacking)
    if config.model.selection:
        test("Testing the causal scene", _scene(predictor, examples, removals, skipped))
        if "open" in config.shapes.tasks and config.shapes.aligned:
            lacking = "No order test: it needs four videos that show different everyday things."
            test("Testing order", order_tests(predictor, examples, trials // 2), lacking)
    else:
        skipped.append("No needle, removal or grounding test: this model selects no causal scene.")
    if "coattention" not in config.views or config.model.direction == "region_to_word":
        skipped.append("No pointing test: this model has no map from words to regions.")
    elif pointing := pointing_test(model, examples, trials, progress):
        findings.append(pointing)
    else:
        skipped.append(
            "No pointing test: it needs four videos, and a thing that only one of them shows."
        )

    faithfulness, greying = Faithfulness(predictor), Greying(model)
    for done, i in enumerate(chosen[:sample], 1):
        question = examples.questions[i]
        point = model.ask(examples.source_of(question), question.text, question.options)
        faithfulness.measure(point.probe, examples.origin_of[i])
        _grey_maps(greying, model, point, examples.origin_of[i])
        progress("Testing attributions", done, min(sample, len(chosen)))
    findings += [*greying.findings(), *faithfulness.findings()]
    about = {key: analysis.headline[key] for key in ABOUT}
    return Audit(
        about, findings, faithfulness.deletion.curves(), analysis.summary["calibration"], skipped
    )


def _grey_maps(greying: Greying, model: Explainer, point: Datapoint, video: int) -> None:
    """The scene is pinned, so that only its pixels change."""
    probe, attention = point.probe, point.probe.attention().get("regions")
    clips = (probe.present if probe.scene is None else probe.scene).nonzero()[:, 0].tolist()
    maps = {
        "evidence": probe.evidence(probe.best),
        "co-attention": None if attention is None else attention.view(-1, point.grid, point.grid),
    }
    greying.measure(model.intervene(point, Intervention(select=clips)), clips, maps, video)


def _scene(
    predictor: Predictor, examples: Examples, chosen: np.ndarray, skipped: list[str]
) -> Iterator[Finding]:
    if len(examples.videos) > 1:
        yield from when.needle_test(predictor, examples)
        yield from when.removal_test(predictor, examples, chosen, spliced=True)
    else:
        skipped.append("No needle test: it needs at least two videos.")
    yield from when.removal_test(predictor, examples, chosen, spliced=False)
    evidenced = np.flatnonzero([bool(question.spans) for question in examples.questions])
    if len(evidenced):
        yield from when.grounding_test(predictor, examples, evidenced)
    else:
        skipped.append("No grounding scores: these questions come with no evidence spans.")
