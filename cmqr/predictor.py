"""Runs a network over a data set's batches, and says what each choice means in words."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from cmqr.data.examples import Batch, Examples, in_batches
from cmqr.errors import CmqrError
from cmqr.model import Controls, Network, Trace
from cmqr.model.config import Task, route
from cmqr.model.records import Candidates

BATCH = 32


class Predictor:
    """A network with fixed weights, so that its answer list is embedded once."""

    def __init__(self, network: Network, answers: Sequence[str]) -> None:
        self.network = network
        self.answers = answers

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

    def labels(self, task: Task, options: Sequence[str]) -> Sequence[str]:
        if task == "count":
            return [str(number) for number in range(self.network.shapes.largest_count + 1)]
        return options if task == "choice" else self.answers

    def candidates(self, task: Task, options: tuple[Tensor, Tensor] | None) -> Candidates:
        return self.vocabulary if task == "open" else self.network.head.candidates(task, options)

    def batches(
        self, examples: Examples, index: np.ndarray | None = None, rows: np.ndarray | None = None
    ) -> Iterator[Batch]:
        """Questions of like length go together. `rows` gives each question other clips."""
        questions = examples.questions
        index = np.arange(len(examples)) if index is None else index
        tasks = np.array([self.task(question.words, question.options) for question in questions])
        by_length = index[np.argsort([len(questions[i].words) for i in index], kind="stable")]
        size = BATCH * (8 if examples.device.type == "cuda" else 1)
        for chosen, task in in_batches(by_length, tasks, size):
            yield examples.batch(chosen, task, None if rows is None else rows[chosen])

    @torch.no_grad()
    def __call__(self, batch: Batch, controls: Controls = Controls()) -> Trace:
        candidates = self.candidates(batch.task, batch.options)
        return self.network.forward(batch.features, batch.text, candidates, controls)

    @torch.no_grad()
    def without_video(self, batch: Batch) -> Trace:
        # With every clip removed any video will do, and one for the whole batch is quickest.
        features = batch.features[:1]
        controls = Controls(clips=features.motion.new_zeros(1, features.motion.shape[1]))
        candidates = self.candidates(batch.task, batch.options)
        return self.network.forward(features, batch.text, candidates, controls)

    def best(self, examples: Examples, batch: Batch, trace: Trace) -> list[str]:
        picks = trace.log_probs.argmax(-1).tolist()
        return [
            self.labels(batch.task, examples.questions[i].options)[pick]
            for i, pick in zip(batch.index, picks, strict=True)
        ]
