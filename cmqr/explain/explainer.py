"""A checkpoint with its backbone: ask it a question, and it says why."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import torch
from torch import Tensor

from cmqr.checkpoint import DEFAULT, Checkpoint, load_checkpoint
from cmqr.data.question import check_options, question_words
from cmqr.explain import editing, views, wording
from cmqr.explain.explanation import Change, Clip, Compared, Explanation
from cmqr.explain.inquiry import Inquiry
from cmqr.explain.intervention import Intervention, VideoLike
from cmqr.features.backbone import Backbone
from cmqr.features.records import Features, Footage
from cmqr.hardware import best_device
from cmqr.model import Controls
from cmqr.predictor import Predictor
from cmqr.recent import Recent
from cmqr.video import Source, VideoFile

BLANKING_GRID = 7
"""For a model that has no regions of its own."""


@dataclass(frozen=True, eq=False)
class Asked:
    """A question as it was put, and as the network gets it."""

    name: str
    question: str
    options: tuple[str, ...]
    footage: Footage
    replaced: frozenset[int]
    inquiry: Inquiry
    intervention: Intervention
    before: "Asked | None"


def as_source(video: VideoLike, span: tuple[float, float] | None = None) -> Source:
    return video if isinstance(video, Source) else VideoFile(Path(video), span)


class Explainer:
    """Safe to share between threads. The same video and question give the same explanation."""

    def __init__(
        self, checkpoint: Checkpoint, root: Path | None = None, run: Path | None = None
    ) -> None:
        """`root` and `run` are as for `Backbone`."""
        self.checkpoint = checkpoint
        self.device = checkpoint.network.temperature.device
        self.backbone = Backbone(checkpoint.config.backbone, self.device, root, run)
        self.predictor = Predictor(checkpoint.network, checkpoint.answers)
        self._footage = Recent[Footage](96)
        self._asked = Recent[Asked](16)
        self._blanked = Recent[tuple[Features, bytes]](128)

    def explain(
        self,
        video: VideoLike,
        question: str,
        options: Sequence[str] = (),
        *,
        intervention: Intervention | None = None,
        span: tuple[float, float] | None = None,
        attribution: bool | str = False,
    ) -> Explanation:
        """`span` reads only those seconds. `attribution` may name the answer to attribute."""
        asked = self.ask(as_source(video, span), question, options, intervention)
        why = self.describe(asked)
        if attribution is False:
            return why
        from cmqr.explain.attribution import attribute

        found = attribute(asked.inquiry, None if attribution is True else attribution)
        return why.model_copy(update={"attribution": found})

    def footage(self, source: Source) -> Footage:
        return self._footage.get(source.key, partial(self.backbone.footage, source))

    def has_seen(self, source: Source) -> bool:
        return source.key in self._footage

    def ask(
        self,
        source: Source,
        question: str,
        options: Sequence[str] = (),
        intervention: Intervention | None = None,
    ) -> Asked:
        """Checks the question, then encodes it and the video, with the intervention applied."""
        options = tuple(option.strip() for option in options or ())
        words = question_words(question)
        key = source.key, source.name, question, options
        asked = self._asked.get(key, partial(self._prepare, source, question, words, options))
        if intervention is None or intervention.empty:
            return asked
        return self._intervene(asked, source, intervention)

    def _prepare(
        self, source: Source, question: str, words: tuple[str, ...], options: tuple[str, ...]
    ) -> Asked:
        check_options(options)
        language = self.backbone.language
        for text in (question, *options):
            language.check(text)
        task = self.predictor.task(words, options)
        choices = None
        if options:
            vectors = language.answers([option or "none" for option in options]).float()
            present = torch.tensor([[bool(option) for option in options]])
            choices = vectors[None].to(self.device), present.to(self.device)
        footage = self.footage(source)
        inquiry = Inquiry(
            self.checkpoint.network,
            language,
            self._batched(footage),
            words,
            frozenset(),
            self.predictor.candidates(task, choices),
            self.predictor.labels(task, options),
            Controls(),
        )
        return Asked(
            source.name, question, options, footage, frozenset(), inquiry, Intervention(), None
        )

    def _intervene(self, asked: Asked, source: Source, do: Intervention) -> Asked:
        inquiry, footage, grid = asked.inquiry, asked.footage, _grid(asked.footage)
        do.check(inquiry.clips, len(inquiry.words), grid, self.checkpoint.config.views)
        words, masked = editing.edited_words(inquiry.words, do)
        inquiry.language.check(" ".join(words))
        for clip in sorted({cell[0] for cell in do.blank}):
            cells = frozenset((row, column) for each, row, column in do.blank if each == clip)
            paint = partial(
                editing.blanked, self.backbone, source, footage.pictures[clip], clip, cells, grid
            )
            features, picture = self._blanked.get((source.key, clip, cells), paint)
            footage = editing.with_clips(footage, [clip], features, [picture])

        def mask(clips: Sequence[int]) -> Tensor:
            return torch.tensor(
                [[float(c in clips) for c in range(inquiry.clips)]], device=self.device
            )

        pinned = None if do.select is None else mask(do.select)
        controls = Controls(
            1 - mask(do.drop_clips), selection=pinned, k=do.k, global_branch=do.global_branch
        )
        inquiry = replace(
            inquiry, features=self._batched(footage), words=words, masked=masked, controls=controls
        )

        replaced: list[int] = []
        if do.replace_rest is not None or do.replace_scene is not None:
            selection = inquiry.trace.selection
            scene = selection.mask[:1] if selection else pinned
            assert scene is not None
            for donor, inside in ((do.replace_rest, 0), (do.replace_scene, 1)):
                if donor is not None:
                    clips = [clip for clip, picked in enumerate(scene[0]) if picked == inside]
                    footage = editing.borrow(footage, self.footage(as_source(donor)), clips)
                    replaced += clips
            inquiry = replace(
                inquiry,
                features=self._batched(footage),
                controls=replace(controls, selection=scene),
            )
        return replace(
            asked,
            footage=footage,
            replaced=frozenset(replaced),
            inquiry=inquiry,
            intervention=do,
            before=asked,
        )

    def describe(self, asked: Asked) -> Explanation:
        inquiry, footage = asked.inquiry, asked.footage
        trace, labels, grid = inquiry.trace, inquiry.labels, _grid(footage)
        seeing, blind = trace.log_probs
        answers, no_video = views.best_answers(seeing, labels), views.best_answers(blind, labels)
        causal = trace.causal.log_probs[0] if trace.causal else None
        compared = [
            Compared(
                text=labels[i],
                causal=None if causal is None else views.listed(causal[i].exp()),
                no_video=views.listed(blind[i].exp()),
            )
            for i in views.ranked(seeing, labels)
        ]
        best, *others = [(answer.text, answer.probability) for answer in answers]
        return Explanation(
            checkpoint=self.checkpoint.name,
            video=asked.name,
            duration=footage.duration,
            question=asked.question,
            options=list(asked.options),
            words=list(inquiry.words),
            answer=best[0],
            answers=answers,
            no_video=no_video,
            causal=None if causal is None else views.best_answers(causal, labels),
            compared=compared,
            summary=wording.summarise(
                best, next(iter(others), None), no_video[0].text, compared[0].no_video
            ),
            clips=self._clips(asked),
            scene_stands_out=views.stands_out(trace.selection, inquiry.present[0]),
            lgcam=views.lgcam_view(inquiry, self._entry_names),
            coattention=views.coattention_view(inquiry, grid),
            depths=None if trace.depths is None else views.listed(trace.depths[0]),
            grid=grid,
            change=_change(asked),
            pictures=list(footage.pictures),
        )

    def _clips(self, asked: Asked) -> list[Clip]:
        selection, key = asked.inquiry.trace.selection, self.backbone.config.sampling.key_frame
        by_hand = asked.intervention.select or ()
        return [
            Clip(
                start=start,
                end=end,
                key_time=float(asked.footage.times[clip, key]),
                score=views.listed(selection.scores[0, clip]) if selection else None,
                selected=bool(selection.mask[0, clip]) if selection else clip in by_hand,
                dropped=not asked.inquiry.present[0, clip],
                replaced=clip in asked.replaced,
            )
            for clip, (start, end) in enumerate(asked.footage.spans)
        ]

    @cached_property
    def _entry_names(self) -> dict[str, list[str]]:
        return views.entry_names(self.checkpoint.network, self.checkpoint.answers)

    def _batched(self, footage: Footage) -> Features:
        return footage.features.map(lambda part: part[None].float()).to(self.device)


def _grid(footage: Footage) -> int:
    regions = footage.features.regions
    return BLANKING_GRID if regions is None else math.isqrt(regions.shape[1])


def _change(asked: Asked) -> Change | None:
    if asked.before is None:
        return None
    old, new = asked.before.inquiry, asked.inquiry
    was, now = old.trace.log_probs[0], new.trace.log_probs[0].exp()
    before = old.labels[old.best], float(was[old.best].exp())
    after = new.labels[new.best], float(now[new.best])
    return Change(
        do=asked.intervention.notation(old.words),
        before=views.best_answers(was, old.labels),
        sentence=wording.describe_change(before, float(now[old.best]), after),
        scene_pinned=new.controls.selection is not None,
        masked_words=sorted(new.masked),
    )


def load(checkpoint: str | Path = DEFAULT, device: str | torch.device | None = None) -> Explainer:
    """Opens a shipped checkpoint, a folder or a Hub id. Its backbones load when first needed."""
    return Explainer(load_checkpoint(checkpoint, torch.device(device) if device else best_device()))
