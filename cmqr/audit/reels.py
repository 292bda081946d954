"""Order on reels: four videos that show different things, cut together."""

import random
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from cmqr.answers.forms import base_form
from cmqr.audit.findings import Finding, compared
from cmqr.data.examples import Examples
from cmqr.data.mentions import Mentions
from cmqr.data.question import Question
from cmqr.evaluation.intervals import share
from cmqr.inference.predictor import Predictor

SHOTS, TRIES = 4, 50
ASKED = {
    "first": "what is shown first?",
    "last": "what is shown at the end?",
    "after": "what is shown after the {}?",
    "before": "what is shown before the {}?",
}
STRAY_BELOW = 0.05


def plan_reels(examples: Examples, count: int) -> list[dict[str, str]]:
    """Each reel's videos in order, each with a thing that is not spoken of in the other three."""
    rng, mentions = random.Random(0), Mentions(examples.questions)
    pool = [video for video, names in mentions.shown.items() if names]
    reels: list[dict[str, str]] = []
    for _ in range(TRIES * count if len(pool) >= SHOTS else 0):
        four = rng.sample(pool, SHOTS)
        things = {
            video: name
            for video in four
            for name in reversed(mentions.shown[video])
            if all(name not in mentions.spoken[other] for other in four if other != video)
        }
        if len(things) == len({examples.numbers[video] for video in four}) == SHOTS:
            reels.append(things)
        if len(reels) == count:
            break
    return reels


def order_tests(predictor: Predictor, examples: Examples, count: int) -> Iterator[Finding]:
    reels, clips = plan_reels(examples, count), predictor.network.shapes.clips
    if not reels or clips < SHOTS:
        return
    rng, about = random.Random(0), {question.excerpt: question for question in examples.questions}
    shot_of = np.arange(clips) * SHOTS // clips
    # Each video fills its quarter of the reel with clips that are spread over its whole length.
    picks = (np.arange(clips) * SHOTS % clips) + SHOTS // 2
    questions: list[Question] = []
    rows, shots = [], []
    for reel in reels:
        videos, things = list(reel), tuple(reel.values())
        numbers = np.array([examples.numbers[video] for video in videos])
        after, before = rng.randrange(1, SHOTS), rng.randrange(SHOTS - 1)
        targets = (0, 0), (SHOTS - 1, 0), (after, after - 1), (before, before + 1)
        for (relation, text), (shot, anchor) in zip(ASKED.items(), targets, strict=True):
            question = about[videos[shot]].reworded(text.format(things[anchor]), [things[shot]])
            options = tuple(rng.sample(things, SHOTS))
            questions += [replace(question, type=relation, options=each) for each in (options, ())]
            rows += [examples.clips.rows[numbers[shot_of], picks % clips]] * 2
            shots += [shot] * 2

    asked = examples.with_more(questions, np.array(rows))
    found = np.zeros((len(questions), 3))
    for batch in predictor.batches(asked, np.arange(len(examples), len(asked))):
        prediction, index = predictor(batch), batch.index - len(examples)
        selection = prediction.trace.selection
        assert selection is not None
        said = zip(batch.questions, prediction.answers.best, strict=True)
        found[index, 0] = shot_of[selection.logits.argmax(1).cpu()] == np.array(shots)[index]
        found[index, 1] = [base_form(q.answer) == base_form(answer) for q, answer in said]
        found[index, 2] = ((selection.scores < STRAY_BELOW) * selection.mask).amax(1).cpu()

    owners = asked.origin_of[len(examples) :: 2]
    (scene, chosen, stray), named = found[::2].T, found[1::2, 1]
    for number, (relation, text) in enumerate(ASKED.items()):
        these = slice(number, None, len(ASKED))
        method = f"Four videos cut together, and “{text.format('{thing}')}”: is the top clip right?"
        yield compared(f"order, {relation}", method, scene[these], {}, owners[these], 1 / SHOTS)
        method = "Is the answer right, with the reel's four things as options?"
        yield Finding(
            f"order, {relation}, answered",
            method,
            len(reels),
            share(chosen[these], owners[these]),
            {"with no options": share(named[these], owners[these])},
            1 / SHOTS,
        )
    method = f"The share of those scenes that hold a clip scored under {STRAY_BELOW:.0%}."
    yield compared("stray clips, order", method, stray, {}, owners)
