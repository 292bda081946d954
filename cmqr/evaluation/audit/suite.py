"""Runs every test that a checkpoint and a data set allow."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from cmqr.data.examples import Examples
from cmqr.data.folder import Library
from cmqr.data.question import Question
from cmqr.errors import CmqrError
from cmqr.evaluation.analysis import Analysis
from cmqr.evaluation.audit import when
from cmqr.evaluation.audit.absence import absence_tests
from cmqr.evaluation.audit.answers import answer_tests, front_door_tests, reader_tests
from cmqr.evaluation.audit.faithfulness import Faithfulness
from cmqr.evaluation.audit.findings import Audit, Finding
from cmqr.evaluation.audit.pixels import Greying
from cmqr.evaluation.audit.pointing import pointing_test
from cmqr.evaluation.audit.reels import order_tests
from cmqr.evaluation.run import evaluate
from cmqr.explain.explainer import Explainer
from cmqr.predictor import Predictor
from cmqr.progress import Progress, silent

ABOUT = (
    "checkpoint",
    "dataset",
    "count",
    "videos",
    "accuracy",
    "no_video_accuracy",
    "trained_on",
    "unreadable",
)
REMOVALS_A_SAMPLE = 10


def audit(
    model: Explainer,
    questions: Sequence[Question],
    library: Library,
    dataset: str = "",
    *,
    sample: int = 100,
    trials: int = 200,
    progress: Progress = silent,
) -> Audit:
    """`sample` questions get the attribution tests, and several times as many the removal tests."""
    run, examples = evaluate(model, questions, library, dataset, progress)
    analysis = Analysis(run)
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
        test("Testing absent things", absence_tests(predictor, examples), lacking)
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
        asked = model.ask(examples.source_of(question), question.text, question.options)
        faithfulness.measure(asked.inquiry, examples.origin_of[i])
        greying.measure(asked, examples.origin_of[i])
        progress("Testing attributions", done, min(sample, len(chosen)))
    findings += [*greying.findings(), *faithfulness.findings()]
    about = {key: analysis.headline[key] for key in ABOUT}
    return Audit(about, findings, faithfulness.curves(), analysis.summary["calibration"], skipped)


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
