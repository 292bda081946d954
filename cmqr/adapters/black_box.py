"""A model of which only the answers are known: frames and a question in, scores out."""

import uuid
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np
from PIL import Image

from cmqr.adapters.calls import Calls, Clip, RawVideo, Scorer
from cmqr.adapters.probes import ChoosingProbe, WritingProbe
from cmqr.answers.distribution import AnswerList
from cmqr.data.folder import Library
from cmqr.data.locating import locate, none_usable
from cmqr.data.question import Question
from cmqr.explain.budget import Budget
from cmqr.explain.datapoint import Datapoint
from cmqr.explain.editing import Cells, greyed, greyed_picture
from cmqr.explain.explainer import Explainer
from cmqr.explain.intervention import Intervention
from cmqr.explain.replies import AnswerSheet, Reply
from cmqr.support.errors import CmqrError
from cmqr.support.progress import Progress, silent
from cmqr.support.text import counted, normalise_answer
from cmqr.video import Sampling, Source


class BlackBox(Explainer[RawVideo, ChoosingProbe]):
    """`answers` serves open questions, unless the model is a `Writer`."""

    def __init__(
        self,
        scorer: Scorer,
        name: str,
        sampling: Sampling,
        budget: int,
        answers: Sequence[str] = (),
        fingerprint: str | None = None,
    ) -> None:
        super().__init__(name, videos_kept=16)
        Budget.of(budget, sampling.clips)
        self.calls, self.sampling, self.budget = Calls(scorer), sampling, budget
        self.answers, self.writes = _distinct(answers), hasattr(scorer, "write")
        self.remarks: tuple[str, ...] = ()
        # Nothing says whether a function is the same as at the last launch.
        self._fingerprint = fingerprint or uuid.uuid4().hex

    @property
    def fingerprint(self) -> str:
        return self._fingerprint

    @property
    def card(self) -> str:
        clips, frames = self.sampling.clips, self.sampling.frames
        return (
            f"{super().card}\n\nThis model is explained from its answers alone. It sees {clips} "
            f"clips, of {counted(frames, 'frame')} each, and testing an answer calls it at "
            f"most {self.budget} times. `cmqr audit --checkpoint` runs the tests that apply to it."
        )

    def load(self) -> None:
        self.calls.scorer.load()

    def for_questions(self, questions: Sequence[Question]) -> Self:
        answers = sorted({each.answer for each in questions if not each.options})
        if self.writes or self.answers or not answers:
            return self
        other = type(self)(self.calls.scorer, self.name, self.sampling, self.budget, answers)
        other.remarks = (
            f"{self.name} has no list of answers, so it chose among the {len(answers):,} that the "
            "open questions have. That is easier than answering freely.",
        )
        return other

    def answer_all(
        self, questions: Sequence[Question], library: Library, progress: Progress = silent
    ) -> AnswerSheet:
        """A video's questions are asked together, while its frames are at hand."""
        sources, unreadable = locate(questions, library)
        about, replies = defaultdict(list), dict[int, Reply]()
        for number, question in enumerate(questions):
            about[question.excerpt].append(number)
        total = sum(len(about[name]) for name in sources)
        for name, source in sources.items():
            try:
                self.watch(source)
            except CmqrError as error:
                unreadable[name], total = str(error), total - len(about[name])
                continue
            for number in about[name]:
                replies[number] = self._reply(source, questions[number])
                progress("Answering", len(replies), total)
        if not replies:
            raise none_usable(unreadable)
        return AnswerSheet(
            [questions[number] for number in sorted(replies)],
            [replies[number] for number in sorted(replies)],
            sources,
            unreadable,
            [each for each in questions if each.excerpt in unreadable],
            None if self.writes else [normalise_answer(each) for each in self.answers],
            remarks=self.remarks,
        )

    def _reply(self, source: Source, question: Question) -> Reply:
        point = self.ask(source, question.text, question.options)
        (said, blind), doubts = point.probe.answers.best, point.probe.doubts
        task = "choice" if question.options else "open"
        return Reply(task, said, blind, doubts.probability, doubts.kinds, point.video.duration)

    def _watch(self, source: Source) -> RawVideo:
        video = source.read(self.sampling)
        raw = RawVideo(
            video.times,
            video.start,
            video.end,
            video.duration,
            video.pictures,
            tuple(map(Clip, video.frames)),
        )
        if not raw.still:
            return raw
        return replace(raw, clips=(Clip(video.frames[0, :1]),), pictures=raw.pictures[:1])

    def _prepare(
        self, source: Source, question: str, words: tuple[str, ...], options: tuple[str, ...]
    ) -> Datapoint[RawVideo, ChoosingProbe]:
        if not (options or self.answers or self.writes):
            raise CmqrError(
                f"{self.name} only scores answers that it is given; give options, "
                "or wrap it with cmqr.wrap(predict, answers=[...])."
            )
        kind = WritingProbe if self.writes and not options else ChoosingProbe
        listed = AnswerList(_distinct(options) or self.answers, open=not options)
        video = self.watch(source)
        probe = kind(self.calls, video, question, words, listed, self.budget, video.still)
        return Datapoint(source, question, options, video, probe)

    def _borrow(self, video: RawVideo, donor: RawVideo, clips: Sequence[int]) -> RawVideo:
        """The frames of one call share a shape, so the donor's are resized."""
        height, width = video.clips[0].frames.shape[1:3]
        for clip in clips:
            theirs = 0 if donor.still else clip
            frames = [
                Image.fromarray(f).resize((width, height)) for f in donor.clips[theirs].frames
            ]
            video = video.with_clip(clip, np.array(frames), donor.pictures[theirs])
        return video

    def _paint(self, video: RawVideo, source: Source, clip: int, grey: Cells) -> RawVideo:
        frames, picture = video.clips[clip].frames, video.pictures[clip]
        return video.with_clip(clip, greyed(frames, grey), greyed_picture(picture, grey))

    def _showing(self, probe: ChoosingProbe, video: RawVideo) -> ChoosingProbe:
        return replace(probe, video=video)

    def _under(
        self, probe: ChoosingProbe, do: Intervention, words: tuple[str, ...], masked: frozenset[int]
    ) -> ChoosingProbe:
        return replace(probe, words=words, masked=masked, dropped=frozenset(do.drop_clips))


def _distinct(answers: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, (answer.strip() for answer in answers))))
