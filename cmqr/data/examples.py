"""A data set that is ready for a network: questions, with the features of their videos."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor

from cmqr.data.bank import ClipBank, OptionBank, TextBank
from cmqr.data.folder import Library
from cmqr.data.locating import locate, none_usable
from cmqr.data.question import Question
from cmqr.features.backbone import Backbone
from cmqr.features.extraction import extract
from cmqr.features.records import Features, Text
from cmqr.features.scene_reader import Prompt, Response
from cmqr.model.config import Task
from cmqr.support.errors import CmqrError
from cmqr.support.progress import Progress, silent
from cmqr.support.recent import Recent
from cmqr.video import Source


@dataclass(frozen=True, eq=False)
class Batch:
    """Questions of one task."""

    index: Int[np.ndarray, " batch"]
    task: Task
    features: Features
    text: Text
    options: tuple[Float[Tensor, "batch option width"], Bool[Tensor, "batch option"]] | None
    questions: Sequence[Question]
    respond: Callable[[Sequence[tuple[int, ...]]], list[Response | None]]
    """Has the reader read each row's scene."""


def under_one_name(questions: Sequence[Question], library: Library) -> list[Question]:
    """Two files may name one video in two ways. What they say of it belongs together."""
    names: dict[str, str] = {}
    first: dict[str, str] = {}
    for name in dict.fromkeys(question.video for question in questions):
        with suppress(CmqrError):
            names[name] = first.setdefault(library(name).key, name)
    return [replace(each, video=names.get(each.video, each.video)) for each in questions]


class Examples:
    """Extracts whatever is missing. Questions whose video is unusable are set aside, and listed."""

    def __init__(
        self,
        questions: Sequence[Question],
        library: Library,
        backbone: Backbone,
        progress: Progress = silent,
    ) -> None:
        for question in questions:
            try:
                for text in (question.text, *question.options):
                    backbone.language.check(text)
            except CmqrError as error:
                raise CmqrError(f"Question {question.id}: {error}") from error
        sources, self.unreadable = locate(questions, library)
        self.unreadable |= extract(sources, backbone, progress)
        self.sources = {name: s for name, s in sources.items() if name not in self.unreadable}
        self.questions = [q for q in questions if q.excerpt in self.sources]
        self.set_aside = [q for q in questions if q.excerpt not in self.sources]
        if not self.questions:
            raise none_usable(self.unreadable)

        self.backbone, self.device = backbone, backbone.device
        # Two names for one content are one video, for splicing and for intervals alike.
        distinct = {source.key: source for source in self.sources.values()}
        numbers = {key: number for number, key in enumerate(distinct)}
        self.videos = list(distinct.values())
        self.numbers = {name: numbers[source.key] for name, source in self.sources.items()}
        self.clips = ClipBank(self._features(progress), backbone.root, self.device)
        self._pictures = Recent[tuple[bytes, ...]](1024)
        self.texts = TextBank(backbone.language, self.device)
        self._options = OptionBank(backbone.language, self.device)
        self._pack(self.questions, progress)

    def with_more(
        self, questions: Sequence[Question], rows: np.ndarray | None, progress: Progress = silent
    ) -> Examples:
        """A copy that also has these questions about its videos; with `rows`, about those clips."""
        more = copy(self)
        more.questions = [*self.questions, *questions]
        more._pack(questions, progress)
        more._rows[: len(self)] = self._rows
        if rows is not None:
            more._rows[len(self) :] = rows
        return more

    def __len__(self) -> int:
        return len(self.questions)

    def source_of(self, question: Question) -> Source:
        return self.sources[question.excerpt]

    def batch(
        self,
        index: Int[np.ndarray, " batch"],
        task: Task,
        rows: np.ndarray | None = None,
        bulk: torch.dtype = torch.float32,
        regions: bool = True,
    ) -> Batch:
        """`rows` takes the clips from other rows of the bank than the questions' own.

        It has one row for each question, or one for them all.
        """
        rows = self.rows(index) if rows is None else rows
        questions, options = [self.questions[i] for i in index], None
        if task == "choice":
            options = self._options.take([each.options for each in questions], self._most_options)
        features = self.clips.take(rows, bulk, regions)
        respond = partial(self.respond, index, np.broadcast_to(rows, (len(index), rows.shape[1])))
        return Batch(index, task, features, self.texts.take(index), options, questions, respond)

    def rows(self, index: Int[np.ndarray, " batch"]) -> Int[np.ndarray, "batch clip"]:
        return self._rows[index]

    def respond(
        self,
        index: Int[np.ndarray, " batch"],
        rows: Int[np.ndarray, "batch clip"],
        scenes: Sequence[tuple[int, ...]],
        progress: Progress = silent,
    ) -> list[Response | None]:
        """The reader's response to each question on some of its clips; None if on none."""
        assert self.backbone.reader is not None
        prompts = [
            Prompt(question.words, tuple(self.picture(clips[c]) for c in scene), question.options)
            for i, clips, scene in zip(index, rows, scenes, strict=True)
            for question in [self.questions[i]]
            if scene
        ]
        responses = iter(self.backbone.reader.read_and_keep(prompts, progress))
        return [next(responses) if scene else None for scene in scenes]

    def picture(self, row: int) -> bytes:
        """The key frame of one of the bank's clips."""
        video = int(self.clips.owners[row])
        pictures = self._pictures.get(video, partial(self.backbone.pictures, self.videos[video]))
        return pictures[row - self.clips.rows[video, 0]]

    def _pack(self, new: Sequence[Question], progress: Progress) -> None:
        """`new` are the last of the questions. The text of the others is in the banks already."""
        self.video_of = np.array([self.numbers[question.excerpt] for question in self.questions])
        origins = np.unique([source.whole.key for source in self.videos], return_inverse=True)[1]
        self.origin_of = origins[self.video_of]
        """Like `video_of`, with the ranges of one file counted as one video, as intervals need."""
        self._rows = self.clips.rows[self.video_of]
        self._most_options = max(len(question.options) for question in self.questions)
        self.texts = self.texts.with_more([question.words for question in new], progress)
        self._options.add((option for question in new for option in question.options), progress)

    def _features(self, progress: Progress) -> Iterator[Features]:
        for done, source in enumerate(self.videos, 1):
            yield self.backbone.features(source)
            progress("Loading features", done, len(self.videos))


def in_batches(
    index: Int[np.ndarray, " question"], tasks: np.ndarray, size: int
) -> list[tuple[np.ndarray, Task]]:
    """Cuts `index` into batches that each hold one task, keeping its order."""
    return [
        (chosen[start : start + size], task)
        for task in dict.fromkeys(tasks[index].tolist())
        for chosen in [index[tasks[index] == task]]
        for start in range(0, len(chosen), size)
    ]
