"""Tests of the answers: how good they are, and what each part of the model does for them."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import torch

from cmqr.audit.findings import Finding, compared
from cmqr.data.examples import Batch, Examples
from cmqr.data.splicing import needles, other_videos
from cmqr.evaluation.analysis import Analysis
from cmqr.evaluation.calibration import calibration_error
from cmqr.evaluation.intervals import share
from cmqr.inference.predictor import Predictor, clips_of
from cmqr.model import Overrides

MOST_TYPES = 8
EVENLY = "the reader alone, on as many evenly spaced frames"


def credit(
    predictor: Predictor,
    examples: Examples,
    rows: np.ndarray | None = None,
    overrides: Overrides = Overrides(),
) -> np.ndarray:
    """Each question's accuracy, on other `rows` of clips or under `overrides`."""
    found = np.zeros(len(examples))
    for batch in predictor.batches(examples, rows=rows):
        found[batch.index] = _credits(batch, predictor(batch, overrides).answers.best)
    return found


def _credits(batch: Batch, answers: Sequence[str]) -> list[float]:
    return [question.credit(each) for question, each in zip(batch.questions, answers, strict=True)]


def answer_tests(predictor: Predictor, examples: Examples, analysis: Analysis) -> Iterator[Finding]:
    controls = {}
    if len(examples.videos) > 1:
        other = other_videos(np.arange(len(examples.videos)), 1, len(examples.videos), _rng())
        controls["another question's video"] = credit(
            predictor, examples, examples.clips.rows[other[examples.video_of, 0]]
        )
    yield from run_tests(analysis.cases, examples.origin_of, controls)


def run_tests(
    cases: pd.DataFrame, videos: np.ndarray, controls: dict[str, np.ndarray]
) -> Iterator[Finding]:
    """Those that need only a run. `controls` are other accuracies on its questions."""
    controls = {"no video": cases.no_video_correct.to_numpy()} | controls
    method = "An answer is right if it is one of the accepted ones, letter for letter."
    yield compared("accuracy", method, cases.correct, controls, videos)

    honest = _rng().random(len(cases)) < cases.confidence
    yield Finding(
        "calibration error",
        "The mean gap between the best answer's probability and its accuracy, over ten bins.",
        len(cases),
        calibration_error(cases.confidence, cases.correct, videos),
        {"a perfectly calibrated model": calibration_error(cases.confidence, honest, videos)},
        form=".3f",
    )
    sure = ~cases.cautions.map(len).to_numpy(bool)
    method = "The share of the answers that the model stands by."
    yield Finding("answers with no caution", method, len(cases), share(sure, videos))
    if sure.any():
        method, right = "How often those answers are right.", cases.correct.to_numpy()
        others = {"with a caution": share(right[~sure], videos[~sure])} if not sure.all() else {}
        figure = share(right[sure], videos[sure])
        yield Finding("accuracy with no caution", method, int(sure.sum()), figure, others)


def front_door_tests(predictor: Predictor, examples: Examples) -> Iterator[Finding]:
    whole, peaks = np.zeros((2, len(examples)))
    for batch in predictor.batches(examples):
        prediction = predictor(batch)
        whole[batch.index] = _credits(batch, prediction.answers.best)
        streams = prediction.trace.whole.front_door.values()
        weights = torch.stack([w.sum(2) for each in streams for w in (each.local, each.global_)])
        peaks[batch.index] = weights.amax((0, 2)).cpu()
    without = {
        "without the local branch": Overrides(local_branch=False),
        "without the global branch": Overrides(global_branch=False),
        "without either": Overrides(local_branch=False, global_branch=False),
    }
    yield compared(
        "LGCAM's branches",
        "Accuracy with each of the front door's two branches switched off.",
        whole,
        {name: credit(predictor, examples, overrides=each) for name, each in without.items()},
        examples.origin_of,
    )
    method = "The most that any of LGCAM's weightings gives one clip. At 100% it has collapsed."
    even = 1 / predictor.network.shapes.clips
    yield Finding("LGCAM's peak", method, len(peaks), share(peaks, examples.origin_of), chance=even)


def reader_tests(predictor: Predictor, examples: Examples, some: np.ndarray) -> Iterator[Finding]:
    """What the rest of the model adds to its reader, on whole videos and, for `some`, on reels."""
    method = "Accuracy, beside the frozen reader's own answer and the branch that has no reader."
    everything, videos = np.arange(len(examples)), examples.origin_of
    own, controls = _beside_reader(predictor, examples, everything, None)
    yield compared("beside the reader", method, own, controls, videos)
    types = np.array([question.type for question in examples.questions])
    for name in np.unique(types) if 1 < len(set(types)) <= MOST_TYPES else ():
        chosen = types == name
        alone = {EVENLY: controls[EVENLY][chosen]}
        yield compared(f"beside the reader, {name}", method, own[chosen], alone, videos[chosen])
    if len(examples.videos) > 1:
        rows = needles(examples.clips.rows, examples.video_of, _rng())[0]
        own, controls = _beside_reader(predictor, examples, some, rows)
        method += " Two of the video's clips lie among three such pairs from others."
        yield compared("beside the reader, on reels", method, own, controls, videos[some])


def _beside_reader(
    predictor: Predictor, examples: Examples, index: np.ndarray, rows: np.ndarray | None
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    found, clips = np.zeros((len(examples), 4)), predictor.network.shapes.clips
    for batch in predictor.batches(examples, index, rows):
        prediction = predictor(batch)
        assert prediction.trace.selection is not None
        scenes = clips_of(prediction.trace.selection.mask)
        evenly = [tuple((2 * i + 1) * clips // (2 * len(s)) for i in range(len(s))) for s in scenes]
        alone = [[each.best for each in batch.respond(shown) if each] for shown in (evenly, scenes)]
        said = prediction.answers.best, *alone, prediction.whole.best
        found[batch.index] = np.transpose([_credits(batch, each) for each in said])
    own, *others = found[index].T
    names = EVENLY, "the reader alone, on the causal scene", "the glance alone"
    return own, dict(zip(names, others, strict=True))


def _rng() -> np.random.Generator:
    return np.random.default_rng(0)
