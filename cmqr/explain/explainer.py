"""A checkpoint with its backbone: ask it a question, and it says why."""

from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path

import torch

from cmqr.checkpoint import DEFAULT, Checkpoint, load_checkpoint
from cmqr.data.question import check_options, question_words
from cmqr.explain import views
from cmqr.explain.asked import Asked, batched
from cmqr.explain.describing import describe
from cmqr.explain.editing import as_source
from cmqr.explain.explanation import Explanation
from cmqr.explain.inquiry import Inquiry
from cmqr.explain.intervening import Intervener
from cmqr.explain.intervention import Intervention, VideoLike
from cmqr.features.backbone import Backbone
from cmqr.features.records import Footage
from cmqr.hardware import best_device
from cmqr.predictor import Predictor
from cmqr.recent import Recent
from cmqr.video import Source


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
        self.intervene = Intervener(
            self.backbone, checkpoint.config.views, lambda video: self.footage(as_source(video))
        )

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
        check_options(options)
        key = source.key, source.name, question, options
        asked = self._asked.get(key, partial(self._prepare, source, question, words, options))
        if intervention is None or intervention.empty:
            return asked
        return self.intervene(asked, intervention)

    def _prepare(
        self, source: Source, question: str, words: tuple[str, ...], options: tuple[str, ...]
    ) -> Asked:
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
            self.predictor,
            language,
            batched(footage, self.device),
            words,
            self.predictor.candidates(task, choices),
            self.predictor.answer_list(task, options),
            still=footage.still,
            reader=self.backbone.reader,
            pictures=footage.pictures,
        )
        return Asked(source, question, options, footage, inquiry)

    def describe(self, asked: Asked) -> Explanation:
        key_frame = self.backbone.config.sampling.key_frame
        return describe(asked, self.checkpoint.name, key_frame, self._entry_names)

    @cached_property
    def _entry_names(self) -> dict[str, list[str]]:
        return views.entry_names(self.checkpoint.network, self.checkpoint.answers)


def load(checkpoint: str | Path = DEFAULT, device: str | torch.device | None = None) -> Explainer:
    """Opens a shipped checkpoint, a folder or a Hub id. Its backbones load when first needed."""
    return Explainer(load_checkpoint(checkpoint, torch.device(device) if device else best_device()))
