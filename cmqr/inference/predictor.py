"""Runs a network, with its reader, and says what came of it in words."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from jaxtyping import Float
from torch import Tensor

from cmqr.answers.distribution import AnswerList, Answers
from cmqr.data.examples import Batch, Examples, in_batches
from cmqr.features.records import Features, Text
from cmqr.features.scene_reader import Response
from cmqr.inference.reading import as_reading
from cmqr.model import Network, Overrides, Trace
from cmqr.model.config import Task, route
from cmqr.model.records import Candidates, Reading
from cmqr.support.errors import CmqrError

BATCH = 32
MANY_QUESTIONS = 10

Respond = Callable[[list[tuple[int, ...]]], Sequence[Response | None]]
"""The reader's response to each row's scene, given as its clips; None for an empty scene."""


@dataclass(frozen=True, eq=False)
class Prediction:
    trace: Trace
    answers: Answers

    @property
    def causal(self) -> Answers | None:
        """From the causal branch alone."""
        branch = self.trace.causal
        return (
            None
            if branch is None
            else Answers.of(branch.log_probs, self.answers.lists, self.answers.unlisted)
        )

    @property
    def whole(self) -> Answers:
        """From the branch that glances at the whole video, which has no reader."""
        lists = self.answers.lists
        listed = self.trace.whole.log_probs[:, : max(len(each.labels) for each in lists)]
        return Answers.of(listed.log_softmax(-1), lists)


def clips_of(masks: Float[Tensor, "batch clip"]) -> list[tuple[int, ...]]:
    return [tuple(clip for clip, kept in enumerate(row) if kept > 0.5) for row in masks.tolist()]


class Predictor:
    """A network with fixed weights, so that its answer list is embedded once."""

    def __init__(self, network: Network, answers: Sequence[str]) -> None:
        self.network = network
        self.listed = AnswerList(answers, network.config.merge_forms, open=True)

    @cached_property
    def vocabulary(self) -> Candidates:
        with torch.no_grad():
            return self.network.head.vocabulary()

    def task(self, words: Sequence[str], options: Sequence[str]) -> Task:
        tasks = self.network.shapes.tasks
        task = route(words, options, tasks)
        if task == "choice" and task not in tasks and not self.network.head.as_text:
            raise CmqrError("This model was not trained to choose among options.")
        if task == "open" and task not in tasks:
            raise CmqrError("This model only chooses among options; give at least two.")
        return task

    def answer_list(self, task: Task, options: Sequence[str]) -> AnswerList:
        if task == "count":
            return AnswerList([str(n) for n in range(self.network.shapes.largest_count + 1)])
        return AnswerList(options) if task == "choice" else self.listed

    def candidates(self, task: Task, options: tuple[Tensor, Tensor] | None) -> Candidates:
        return self.vocabulary if task == "open" else self.network.head.candidates(task, options)

    def predict(
        self,
        features: Features,
        text: Text,
        candidates: Candidates,
        lists: Sequence[AnswerList],
        overrides: Overrides,
        respond: Respond,
    ) -> Prediction:
        """The one way from inputs to answers. `lists` has one for each row, or one for all."""

        def read(scenes: Tensor) -> Reading:
            responses = respond(clips_of(scenes))
            return self.reading(responses, candidates, lists).to(scenes.device)

        trace = self.network.forward(features, text, candidates, overrides, read)
        unlisted = trace.reading.unlisted if trace.reading else ((),)
        return Prediction(trace, Answers.of(trace.log_probs, lists, unlisted))

    def reading(
        self,
        responses: Sequence[Response | None],
        candidates: Candidates,
        lists: Sequence[AnswerList],
    ) -> Reading:
        assert candidates.bias is not None
        lists = [lists[row % len(lists)] for row in range(len(responses))]
        width = self.network.shapes.widths["reading"]
        return as_reading(responses, lists, candidates.bias.shape[-1], width)

    def batches(
        self, examples: Examples, index: np.ndarray | None = None, rows: np.ndarray | None = None
    ) -> Iterator[Batch]:
        """`rows` gives each question other clips.

        On a CPU, a video with many questions has batches of its own, which hold its features once.
        Of the rest, questions of like length go together or, for a reader, those about one video.
        """
        questions, on_gpu = examples.questions, examples.device.type == "cuda"
        index = np.arange(len(examples)) if index is None else index
        rows = examples.rows(np.arange(len(examples))) if rows is None else rows
        tasks = np.array([self.task(question.words, question.options) for question in questions])
        lengths = [len(questions[i].words) for i in index]
        likeness = rows[index].min(1) if self.network.shapes.reads else lengths
        index = index[np.argsort(likeness, kind="stable")]
        _, video, counts = np.unique(rows[index], axis=0, return_inverse=True, return_counts=True)
        alone = (counts[video] >= MANY_QUESTIONS) & (not on_gpu)
        for own in [*np.unique(video[alone]), None]:
            group = index[~alone if own is None else video == own]
            for chosen, task in in_batches(group, tasks, BATCH * (8 if on_gpu else 1)):
                clips = rows[chosen if own is None else chosen[:1]]
                yield examples.batch(chosen, task, clips, regions=self.network.grounded)

    @torch.no_grad()
    def __call__(self, batch: Batch, overrides: Overrides = Overrides()) -> Prediction:
        return self._on(batch, batch.features, overrides)

    @torch.no_grad()
    def without_video(self, batch: Batch) -> Prediction:
        # With every clip removed any video will do, and one for the whole batch is quickest.
        features = batch.features[:1]
        nothing = features.motion.new_zeros(1, features.motion.shape[1])
        return self._on(batch, features, Overrides(clips=nothing))

    def _on(self, batch: Batch, features: Features, overrides: Overrides) -> Prediction:
        candidates = self.candidates(batch.task, batch.options)
        asked = batch.questions if batch.task == "choice" else batch.questions[:1]
        lists = [self.answer_list(batch.task, question.options) for question in asked]
        return self.predict(features, batch.text, candidates, lists, overrides, batch.respond)
