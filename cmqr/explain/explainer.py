"""Any model, as explaining and evaluating see it: ask it a question, and it says why."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Literal, Self, TypeGuard

from cmqr.data.folder import Library
from cmqr.data.question import Question, check_options, question_words
from cmqr.explain.adjustment import DONORS, Adjustment, adjust
from cmqr.explain.attribution import attribute, judge
from cmqr.explain.datapoint import Datapoint
from cmqr.explain.describing import describe
from cmqr.explain.editing import Cells, as_source, blanked_cells, edited_words
from cmqr.explain.explanation import Attribution, Explanation, Search
from cmqr.explain.intervention import Intervention, VideoLike
from cmqr.explain.probe import NO_SCENE, Probe
from cmqr.explain.replies import AnswerSheet
from cmqr.explain.searching import SHORT, Finder, search
from cmqr.explain.what_if import SmallestChange, smallest_change
from cmqr.support.errors import CmqrError
from cmqr.support.progress import Progress, bars_if_slow, silent, while_wanted
from cmqr.support.recent import Recent
from cmqr.video import Source, VideoFile
from cmqr.video.video import Clips

Span = tuple[float, float] | Literal["auto"] | None


class Explainer[ItsClips: Clips, ItsProbe: Probe](ABC):
    """Safe to share between threads. The same video and question give the same explanation.

    A kind of model supplies the abstract methods, and its `Probe`. The rest is written once.
    """

    finder: Finder | None = None

    def __init__(self, name: str, views: Sequence[str] = (), videos_kept: int = 96) -> None:
        self.name, self.views = name, views
        self._videos = Recent[ItsClips](videos_kept)
        self._datapoints = Recent[Datapoint[ItsClips, ItsProbe]](16)
        self._changed = Recent[Datapoint[ItsClips, ItsProbe]](8)
        self._verdicts = Recent[Attribution](16)
        self._attributions = Recent[Attribution](16)
        self._searches = Recent[Search | None](16)

    def explain(
        self,
        video: VideoLike,
        question: str,
        options: Sequence[str] = (),
        *,
        intervention: Intervention | None = None,
        span: Span = None,
        find: bool = False,
        verdict: bool | str = False,
        attribution: bool | str = False,
    ) -> Explanation:
        """`span` reads only those seconds or, if "auto", the ones that fit the question best.

        `find` makes that search inside the span.
        `verdict` adds the verdict, the evidence and Shapley values, and `attribution` adds
        Integrated Gradients to those. Either may name the answer to test.
        """
        source, found = self._range(video, question, options, span, find)
        point = self.ask(source, question, options, intervention)
        why = self.describe(point).with_search(found)
        return why.model_copy(update={"attribution": self.tested(point, verdict, attribution)})

    def smallest_change(
        self,
        video: VideoLike,
        question: str,
        options: Sequence[str] = (),
        *,
        intervention: Intervention | None = None,
        span: Span = None,
    ) -> SmallestChange:
        """The fewest clips, and the fewest words, whose removal changes the answer."""
        source, _ = self._range(video, question, options, span)
        point = self.ask(source, question, options, intervention)
        with bars_if_slow():
            return smallest_change(point, self.intervene)

    def adjust(
        self,
        video: VideoLike,
        question: str,
        options: Sequence[str] = (),
        *,
        over: Sequence[VideoLike],
        keep: Sequence[int] | None = None,
        donors: int = DONORS,
        span: Span = None,
    ) -> Adjustment:
        """The mean answer with the causal scene, or `keep`, among other videos' clips (eq. 5)."""
        source, _ = self._range(video, question, options, span)
        point = self.ask(source, question, options)
        with bars_if_slow():
            return adjust(point, self.intervene, over, keep, donors)

    @property
    def can_find(self) -> bool:
        return self.finder is not None

    def find(self, video: VideoLike, question: str) -> Search | None:
        """How well each part of a video fits the question. None if it is short enough to read."""
        source, words = as_source(video), question_words(question)

        def work() -> Search | None:
            return search(self._finder().fits(source, words)) if _is_long(source) else None

        with bars_if_slow():
            return self._searches.get((source.key, words), work)

    def skim(self, source: Source) -> None:
        """The slow half of `find`, which is done once for all questions."""
        if _is_long(source):
            self._finder().skim(source)

    def has_skimmed(self, source: Source) -> bool:
        return isinstance(source, VideoFile) and bool(
            self.finder and self.finder.has_skimmed(source)
        )

    def _finder(self) -> Finder:
        if self.finder is None:
            raise CmqrError(
                f"{self.name} cannot search a long video, as it has no quick way to match words "
                "to frames; give a time range, such as one that the default model finds."
            )
        return self.finder

    def _range(
        self,
        video: VideoLike,
        question: str,
        options: Sequence[str],
        span: Span,
        find: bool = False,
    ) -> tuple[Source, Search | None]:
        """What to read, and the search if one is asked for."""
        if isinstance(span, str) and span != "auto":
            raise CmqrError(f'span must be (start, end) in seconds or "auto", not “{span[:40]}”.')
        _checked(options)
        source = as_source(video, None if isinstance(span, str) else span)
        found = self.find(source, question) if find or span == "auto" else None
        return as_source(source, found.peaks[0].span if found else None), found

    def watch(self, source: Source) -> ItsClips:
        return self._videos.get(source.key, partial(self._watch, source))

    def read_ahead(self, video: VideoLike) -> None:
        """Does now what a question about this video might have to wait for. No answer changes."""
        self.watch(as_source(video))

    def has_seen(self, source: Source) -> bool:
        return source.key in self._videos

    def ask(
        self,
        source: Source,
        question: str,
        options: Sequence[str] = (),
        intervention: Intervention | None = None,
    ) -> Datapoint[ItsClips, ItsProbe]:
        """Checks the question, then encodes it and the video, with the intervention applied."""
        words, options = question_words(question), _checked(options)
        key = source.key, source.name, question, options
        point = self._datapoints.get(key, partial(self._prepare, source, question, words, options))
        if intervention is None or intervention.empty:
            return point
        do = intervention.copied()
        return self._changed.get((point, _identity(do)), partial(self.intervene, point, do))

    def describe(self, point: Datapoint[ItsClips, ItsProbe]) -> Explanation:
        return describe(point, self.name)

    def tested(
        self, point: Datapoint[ItsClips, ItsProbe], verdict: bool | str, attribution: bool | str
    ) -> Attribution | None:
        """As much as `explain`'s arguments of those names ask for."""
        if attribution is not False:
            return self.attribute(point, None if attribution is True else attribution)
        if verdict is not False:
            return self.judge(point, None if verdict is True else verdict)
        return None

    def judge(self, point: Datapoint[ItsClips, ItsProbe], answer: str | None = None) -> Attribution:
        """Remembered, since a reload or an export asks for the same again."""
        work = partial(judge, point.probe, answer, lambda grey: self.painted(point, grey).probe)
        with bars_if_slow():
            return self._verdicts.get((point, answer), work)

    def attribute(
        self, point: Datapoint[ItsClips, ItsProbe], answer: str | None = None
    ) -> Attribution:
        """All that `judge` gives, and Integrated Gradients, which take half as long again."""
        work = partial(attribute, point.probe, self.judge(point, answer))
        return self._attributions.get((point, answer), work)

    def intervene(
        self, point: Datapoint[ItsClips, ItsProbe], do: Intervention
    ) -> Datapoint[ItsClips, ItsProbe]:
        """The parts are independent: adding a dropped clip or a masked word changes no other."""
        probe, video, scene = point.probe, point.video, do.select
        do.check(probe.clips, len(probe.words), point.grid, self.views)
        words, masked = edited_words(probe.words, do)
        borrowed: dict[int, Source] = {}
        for donor, inside in ((do.replace_rest, False), (do.replace_scene, True)):
            if donor is not None:
                scene = self._select(probe, do) if scene is None else scene
                clips = [clip for clip in range(probe.clips) if (clip in scene) == inside]
                video = self._borrow(video, self.watch(as_source(donor)), clips)
                borrowed |= dict.fromkeys(clips, as_source(donor))
        changed = replace(
            point,
            video=video,
            probe=self._under(probe, replace(do, select=scene), words, masked),
            intervention=do,
            borrowed=borrowed,
            before=point,
        )
        return self.painted(changed, blanked_cells(do, point.grid))

    def painted(
        self, point: Datapoint[ItsClips, ItsProbe], cells: Mapping[int, Cells]
    ) -> Datapoint[ItsClips, ItsProbe]:
        """With those cells of each clip painted grey, on a grid of any size."""
        video = point.video
        for clip, grey in while_wanted(sorted(cells.items())):
            video = self._paint(video, point.borrowed.get(clip, point.source), clip, grey)
        return replace(point, video=video, probe=self._showing(point.probe, video))

    @property
    def card(self) -> str:
        """What is known of the model, in Markdown."""
        return f"# {self.name}"

    def for_questions(self, questions: Sequence[Question]) -> Self:
        """A model that needs a list of answers, and has none, takes it from these questions."""
        return self

    def load(self) -> None:  # noqa: B027 - a model may have nothing to load
        """Downloads and loads everything now, so that the first question does not wait."""

    @property
    @abstractmethod
    def fingerprint(self) -> str:
        """Changes whenever the model's answers could."""

    @abstractmethod
    def answer_all(
        self, questions: Sequence[Question], library: Library, progress: Progress = silent
    ) -> AnswerSheet:
        """Answers every question twice: with its video, and with none."""

    @abstractmethod
    def _watch(self, source: Source) -> ItsClips: ...

    @abstractmethod
    def _prepare(
        self, source: Source, question: str, words: tuple[str, ...], options: tuple[str, ...]
    ) -> Datapoint[ItsClips, ItsProbe]: ...

    @abstractmethod
    def _borrow(self, video: ItsClips, donor: ItsClips, clips: Sequence[int]) -> ItsClips: ...

    @abstractmethod
    def _paint(self, video: ItsClips, source: Source, clip: int, grey: Cells) -> ItsClips: ...

    @abstractmethod
    def _showing(self, probe: ItsProbe, video: ItsClips) -> ItsProbe:
        """The same question about an edited video."""

    @abstractmethod
    def _under(
        self, probe: ItsProbe, do: Intervention, words: tuple[str, ...], masked: frozenset[int]
    ) -> ItsProbe:
        """With these words, and the parts of `do` that leave the pixels alone."""

    def _select(self, probe: ItsProbe, do: Intervention) -> Sequence[int]:
        """The causal scene, before any clip, pixel or word is changed."""
        raise CmqrError(NO_SCENE)


def _checked(options: Sequence[str]) -> tuple[str, ...]:
    """Without repeats, which would split one answer's probability and tie with themselves."""
    if options and isinstance(options, str):
        raise CmqrError("`options` must be a list of options, and not one text.")
    stripped = [option.strip() for option in options or ()]
    check_options(stripped)
    folded = [option.casefold() for option in stripped]
    return tuple(each for n, each in enumerate(stripped) if not each or folded[n] not in folded[:n])


def _identity(do: Intervention) -> Hashable:
    """Another video goes by its content, which may have changed under one name."""
    donors = (each and as_source(each).key for each in (do.replace_rest, do.replace_scene))
    return repr(do), *donors


def _is_long(source: Source) -> TypeGuard[VideoFile]:
    return isinstance(source, VideoFile) and source.seconds() > SHORT
