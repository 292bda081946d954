"""Runs every test that a checkpoint and a data set allow."""

from collections.abc import Sequence

import numpy as np

from cmqr.data.examples import Examples
from cmqr.data.folder import Library
from cmqr.data.question import Question
from cmqr.errors import CmqrError
from cmqr.evaluation.analysis import Analysis
from cmqr.evaluation.audit import when
from cmqr.evaluation.audit.faithfulness import Faithfulness
from cmqr.evaluation.audit.findings import Audit, Finding
from cmqr.evaluation.audit.pointing import pointing_test
from cmqr.evaluation.calibration import calibration_error
from cmqr.evaluation.intervals import mean
from cmqr.evaluation.run import evaluate
from cmqr.explain.explainer import Explainer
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
    """`sample` questions get the attribution tests, ten times as many the removal test."""
    run, examples = evaluate(model, questions, library, dataset, progress)
    analysis = Analysis(run)
    if analysis.cases.empty:
        raise CmqrError("The checkpoint was trained on all of these videos; audit it on others.")
    if not analysis.trained_on.empty:
        examples = Examples(
            [examples.questions[i] for i in analysis.cases.index], library, model.backbone
        )
    chosen = np.random.default_rng(0).permutation(len(examples))
    findings = _answers(model, examples, analysis)
    skipped: list[str] = []

    config = model.checkpoint.config
    if config.model.selection:
        progress("Testing the causal scene", 0, 1)
        findings += _scene(model, examples, chosen[: REMOVALS_A_SAMPLE * sample], skipped)
        progress("Testing the causal scene", 1, 1)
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

    faithfulness = Faithfulness(model.checkpoint.network)
    for done, i in enumerate(chosen[:sample], 1):
        question = examples.questions[i]
        asked = model.ask(examples.sources[question.video], question.text, question.options)
        faithfulness.measure(asked.inquiry, examples.video_of[i])
        progress("Testing attributions", done, min(sample, len(chosen)))
    findings += faithfulness.findings()
    about = {key: analysis.headline[key] for key in ABOUT}
    return Audit(about, findings, faithfulness.curves(), analysis.summary["calibration"], skipped)


def _answers(model: Explainer, examples: Examples, analysis: Analysis) -> list[Finding]:
    cases, videos = analysis.cases, examples.video_of
    controls = {"no video": mean(cases.no_video_correct, videos)}
    if len(examples.videos) > 1:
        controls["another question's video"] = mean(
            when.wrong_video_credit(model.predictor, examples), videos
        )
    honest = np.random.default_rng(0).random(len(cases)) < cases.confidence
    return [
        Finding(
            "accuracy",
            "An answer outside the model's list counts as wrong.",
            len(cases),
            mean(cases.correct, videos),
            controls,
        ),
        Finding(
            "calibration error",
            "The mean gap between the best answer's probability and its accuracy, over ten bins.",
            len(cases),
            calibration_error(cases.confidence, cases.correct, videos),
            {"a perfectly calibrated model": calibration_error(cases.confidence, honest, videos)},
            form=".3f",
        ),
    ]


def _scene(
    model: Explainer, examples: Examples, chosen: np.ndarray, skipped: list[str]
) -> list[Finding]:
    predictor, findings = model.predictor, []
    if len(examples.videos) > 1:
        findings += [
            when.needle_test(predictor, examples),
            *when.removal_test(predictor, examples, chosen, True),
        ]
    else:
        skipped.append("No needle test: it needs at least two videos.")
    findings += when.removal_test(predictor, examples, chosen, spliced=False)
    evidenced = np.flatnonzero([bool(question.spans) for question in examples.questions])
    if len(evidenced):
        return findings + when.grounding_test(predictor, examples, evidenced)
    skipped.append("No grounding scores: these questions come with no evidence spans.")
    return findings
