"""A checkpoint with its backbone."""

import math
import shutil
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import torch

from cmqr.adapters.network import views
from cmqr.adapters.network.finding import CosineFinder
from cmqr.adapters.network.probe import NetworkProbe
from cmqr.answers.cautions import doubts
from cmqr.data.examples import Examples
from cmqr.data.folder import Library
from cmqr.data.question import Question
from cmqr.explain.datapoint import BLANKING_GRID, Datapoint
from cmqr.explain.describing import describe
from cmqr.explain.editing import Cells, as_source, greyed, greyed_picture
from cmqr.explain.explainer import Explainer
from cmqr.explain.explanation import Explanation
from cmqr.explain.intervention import Intervention, VideoLike
from cmqr.explain.replies import AnswerSheet, Reply
from cmqr.explain.trust import as_masks
from cmqr.features.backbone import Backbone
from cmqr.features.records import EncodedVideo, Features
from cmqr.inference.checkpoint import FILES, Checkpoint
from cmqr.inference.predictor import Predictor, clips_of
from cmqr.model import Overrides
from cmqr.support.progress import Progress, silent
from cmqr.support.recent import Recent
from cmqr.video import Source


class NetworkExplainer(Explainer[EncodedVideo, NetworkProbe]):
    def __init__(
        self, checkpoint: Checkpoint, root: Path | None = None, run: Path | None = None
    ) -> None:
        """`root` and `run` are as for `Backbone`."""
        super().__init__(checkpoint.name, checkpoint.config.views)
        self.checkpoint = checkpoint
        self.device = checkpoint.network.temperature.device
        self.backbone = Backbone(checkpoint.config.backbone, self.device, root, run)
        self.predictor = Predictor(checkpoint.network, checkpoint.answers)
        if checkpoint.config.backbone.aligned:
            self.finder = CosineFinder(self.backbone, checkpoint.network)
        self._decoded = Recent[np.ndarray](8)
        self._painted = Recent[tuple[Features, bytes]](128)

    @property
    def fingerprint(self) -> str:
        return self.checkpoint.fingerprint + "-int8-merged" * self.backbone.int8

    @property
    def card(self) -> str:
        return self.checkpoint.card

    def load(self) -> None:
        self.backbone.load()

    def read_ahead(self, video: VideoLike) -> None:
        pictures = self.watch(as_source(video)).pictures
        if self.backbone.reader is not None:
            self.backbone.reader.read_ahead(pictures)

    def describe(self, point: Datapoint[EncodedVideo, NetworkProbe]) -> Explanation:
        return describe(point, self.name, views.inner_views(point, self._entry_names))

    def answer_all(
        self, questions: Sequence[Question], library: Library, progress: Progress = silent
    ) -> AnswerSheet:
        return self.answer_examples(Examples(questions, library, self.backbone, progress), progress)

    def answer_examples(self, examples: Examples, progress: Progress = silent) -> AnswerSheet:
        predictor, seen, replies = self.predictor, self.checkpoint.config.trained_on, {}
        durations = [self.backbone.duration(source) for source in examples.videos]
        for batch in predictor.batches(examples):
            seeing, blind = predictor(batch), predictor.without_video(batch).answers
            for row, doubt in enumerate(doubts(seeing.answers, blind, seeing.trace.absent)):
                index, question = int(batch.index[row]), batch.questions[row]
                source = examples.source_of(question)
                replies[index] = Reply(
                    batch.task,
                    seeing.answers.best[row],
                    blind.best[row],
                    doubt.probability,
                    doubt.kinds,
                    durations[examples.video_of[index]],
                    seen.includes(question, source.whole),
                )
            progress("Answering", len(replies), len(examples))
        return AnswerSheet(
            examples.questions,
            [replies[index] for index in range(len(examples))],
            examples.sources,
            examples.unreadable,
            examples.set_aside,
            self.checkpoint.answers,
            partial(self._pack, examples),
        )

    def _pack(self, examples: Examples, folder: Path) -> None:
        """The checkpoint, with the features and pictures of these examples."""
        original = self.checkpoint.folder
        assert original is not None
        copy = folder / "checkpoint" / self.name
        copy.mkdir(parents=True)
        for name in FILES:
            if (original / name).exists():
                shutil.copyfile(original / name, copy / name)
        self.backbone.copy_videos(examples.videos, folder)
        options = [option or "none" for each in examples.questions for option in each.options]
        self.backbone.language.copy([each.words for each in examples.questions], options, folder)

    def _watch(self, source: Source) -> EncodedVideo:
        return self.backbone.watch(source)

    def _prepare(
        self, source: Source, question: str, words: tuple[str, ...], options: tuple[str, ...]
    ) -> Datapoint[EncodedVideo, NetworkProbe]:
        language = self.backbone.language
        for text in (question, *options):
            language.check(text)
        task = self.predictor.task(words, options)
        choices = None
        if options:
            vectors = language.answers([option or "none" for option in options]).float()
            present = torch.tensor([[bool(option) for option in options]])
            choices = vectors[None].to(self.device), present.to(self.device)
        video = self.watch(source)
        probe = NetworkProbe(
            self.predictor,
            language,
            self._batched(video),
            words,
            self.predictor.candidates(task, choices),
            self.predictor.answer_list(task, options),
            still=video.still,
            reader=self.backbone.reader,
            pictures=video.pictures,
        )
        regions = video.features.regions
        grid = BLANKING_GRID if regions is None else math.isqrt(regions.shape[1])
        return Datapoint(source, question, options, video, probe, grid)

    def _borrow(
        self, video: EncodedVideo, donor: EncodedVideo, clips: Sequence[int]
    ) -> EncodedVideo:
        pictures = [donor.pictures[clip] for clip in clips]
        return _with_clips(video, clips, donor.features[list(clips)], pictures)

    def _paint(self, video: EncodedVideo, source: Source, clip: int, grey: Cells) -> EncodedVideo:
        """Edits the pixels: masking a region's vector would leave its object in the others."""

        def encode() -> tuple[Features, bytes]:
            decode = partial(source.frames, self.backbone.config.sampling)
            frames = greyed(self._decoded.get(source.key, decode)[clip : clip + 1], grey)
            return self.backbone.encode(frames), greyed_picture(video.pictures[clip], grey)

        features, picture = self._painted.get((source.key, clip, grey.numpy().tobytes()), encode)
        copies = list(range(len(video.pictures))) if video.still else [clip]
        return _with_clips(video, copies, features[[0] * len(copies)], [picture] * len(copies))

    def _showing(self, probe: NetworkProbe, video: EncodedVideo) -> NetworkProbe:
        return replace(probe, features=self._batched(video), pictures=video.pictures)

    def _under(
        self, probe: NetworkProbe, do: Intervention, words: tuple[str, ...], masked: frozenset[int]
    ) -> NetworkProbe:
        probe.language.check(" ".join(words))

        def mask(clips: Sequence[int]) -> torch.Tensor:
            return probe.masks(as_masks([tuple(clips)], probe.clips))

        overrides = Overrides(
            clips=1 - mask(do.drop_clips),
            selection=None if do.select is None else mask(do.select),
            k=do.k,
            local_branch=do.local_branch,
            global_branch=do.global_branch,
        )
        return replace(probe, words=words, masked=masked, overrides=overrides)

    def _select(self, probe: NetworkProbe, do: Intervention) -> Sequence[int]:
        overrides = Overrides(k=do.k, local_branch=do.local_branch, global_branch=do.global_branch)
        selection = probe.network.select(probe.features, probe.text, overrides)
        assert selection is not None
        return clips_of(selection.mask)[0]

    def _batched(self, video: EncodedVideo) -> Features:
        return video.features.map(lambda part: part[None].float()).to(self.device)

    @cached_property
    def _entry_names(self) -> dict[str, list[str]]:
        return views.entry_names(self.checkpoint.network, self.checkpoint.answers)


def _with_clips(
    video: EncodedVideo, clips: Sequence[int], features: Features, pictures: Sequence[bytes]
) -> EncodedVideo:
    """A copy in which `clips` have other features and pictures."""
    index = torch.tensor(clips, dtype=torch.long)
    parts = {
        name: own.index_copy(0, index, getattr(features, name))
        for name, own in video.features.parts().items()
    }
    new = dict(zip(clips, pictures, strict=True))
    shown = tuple(new.get(clip, own) for clip, own in enumerate(video.pictures))
    return replace(video, features=Features(**parts), pictures=shown)
