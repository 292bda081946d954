"""One question about one video, as tensors that are ready for the network."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import torch
from jaxtyping import Float
from torch import Tensor

from cmqr.adapters.network.evidence import evidence
from cmqr.answers.cautions import Doubts, doubts
from cmqr.answers.distribution import AnswerList, Answers
from cmqr.explain.explanation import IntegratedGradients
from cmqr.explain.probe import Probe
from cmqr.features.language import Language
from cmqr.features.records import Features, Text
from cmqr.features.scene_reader import Prompt, Response, SceneReader
from cmqr.inference.predictor import Prediction, Predictor, Respond, clips_of
from cmqr.model import Network, Overrides, Trace
from cmqr.model.records import Candidates, Selection
from cmqr.support.memory import return_scattered_memory
from cmqr.support.progress import stop_if_abandoned

ROWS = 256
FEW_ROWS = 8
"""A pass of no more is one that a click waits for, and does no tidying first."""


@dataclass(frozen=True, eq=False)
class NetworkProbe(Probe):
    """An intervention is already applied: to the inputs, and through `overrides`.

    A photo fills all of the network's clips with copies, and is still one clip to everything
    here: `clips`, `present`, `scene` and the masks given to its methods count what people see.
    """

    has_gradients = True

    predictor: Predictor
    language: Language
    features: Features
    words: tuple[str, ...]
    candidates: Candidates
    answer_list: AnswerList
    overrides: Overrides = Overrides()
    masked: frozenset[int] = frozenset()
    still: bool = False
    reader: SceneReader | None = None
    pictures: tuple[bytes, ...] = ()

    @property
    def network(self) -> Network:
        return self.predictor.network

    @property
    def device(self) -> torch.device:
        return self.features.motion.device

    @property
    def clips(self) -> int:
        return 1 if self.still else self.features.motion.shape[1]

    def shown(self, values: Tensor, dim: int = 0, mean: bool = False) -> Tensor:
        """Values by the network's clips, with a photo's copies added up or averaged."""
        if not self.still:
            return values
        return values.mean(dim, keepdim=True) if mean else values.sum(dim, keepdim=True)

    def masks(self, masks: Float[Tensor, "row clip"]) -> Float[Tensor, "row copy"]:
        return masks.to(self.device).expand(-1, self.features.motion.shape[1])

    @cached_property
    def text(self) -> Text:
        return self.encode([self.kept_words])

    @cached_property
    def present(self) -> Float[Tensor, " clip"]:
        kept = self.overrides.clips
        return torch.ones(self.clips) if kept is None else kept[0, : self.clips].cpu()

    @cached_property
    def prediction(self) -> Prediction:
        """Row 0 is the answer, and row 1 the answer with no video."""
        return self.run(clips=self.masks(torch.stack([self.present, 0 * self.present])))

    @property
    def trace(self) -> Trace:
        return self.prediction.trace

    @property
    def answers(self) -> Answers:
        return self.prediction.answers

    @property
    def causal(self) -> Answers | None:
        return self.prediction.causal

    @property
    def doubts(self) -> Doubts:
        return doubts(self.answers[:1], self.answers[1:], self.trace.absent)[0]

    @cached_property
    def selection(self) -> Selection | None:
        """Known before anything is read, so that it can be shown while the reader works."""
        if self.reader is None:
            return self.trace.selection
        with torch.no_grad():
            return self.network.select(self.features, self.text, self.overrides)

    @property
    def scores(self) -> Float[Tensor, " clip"] | None:
        selection = self.selection
        return None if selection is None else self.shown(selection.scores[0]).cpu()

    @property
    def logits(self) -> Float[Tensor, " clip"]:
        selection = self.selection
        assert selection is not None
        return self.shown(selection.logits[0], mean=True).cpu()

    @property
    def scene_sizes(self) -> range:
        most = min(self.network.config.k, self.clips)
        return range(1 if self.network.config.scene_share else most, most + 1)

    @property
    def scene_pinned(self) -> bool:
        pinned = self.overrides.selection
        return pinned is not None and bool((pinned * self.masks(self.present[None])).any())

    @property
    def scene(self) -> Float[Tensor, " clip"] | None:
        selection = self.selection
        return None if selection is None else self.shown(selection.mask[0]).clamp(max=1).cpu()

    @cached_property
    def prompt(self) -> Prompt | None:
        """What the reader is shown, if there is a reader and a scene."""
        if self.reader is None or self.selection is None:
            return None
        return self._prompt(self.kept_words, clips_of(self.selection.mask)[0])

    def encode(self, kept: Sequence[Sequence[int]]) -> Text:
        """The question with only some words. It is read again, so nothing of the others remains."""
        text = self.language.questions([[self.words[i] for i in each] for each in kept])
        return replace(text, words=text.words.float(), sentence=text.sentence.float()).to(
            self.device
        )

    @torch.no_grad()
    def run(
        self,
        kept: Sequence[Sequence[int]] = (),
        clips: Float[Tensor, "row copy"] | None = None,
        selection: Float[Tensor, "row copy"] | None = None,
    ) -> Prediction:
        """With other clips or another scene, or with only the `kept` words, for each row."""
        changed = replace(
            self.overrides,
            clips=self.overrides.clips if clips is None else clips,
            selection=self.overrides.selection if selection is None else selection,
        )
        if any(each is not None and len(each) > FEW_ROWS for each in (clips, selection)):
            return_scattered_memory()
        text = self.encode(kept) if kept else self.text
        return self.predict(self.features, text, changed, self._respond(kept or [self.kept_words]))

    def predict(
        self, features: Features, text: Text, overrides: Overrides, respond: Respond
    ) -> Prediction:
        stop_if_abandoned()
        lists = [self.answer_list]
        return self.predictor.predict(features, text, self.candidates, lists, overrides, respond)

    @torch.no_grad()
    def unread(self) -> Trace:
        """A pass that leaves the reader out: for the scores and the whole video's maps alone."""
        inputs = self.features, self.text, self.overrides
        return self.predict(*inputs, lambda scenes: [None] * len(scenes)).trace

    def answers_with(self, kept: Float[Tensor, "row clip"]) -> Answers:
        chunks = self.masks(kept * self.present).split(ROWS)
        return Answers.joined([self.run(clips=chunk).answers for chunk in chunks])

    def answers_from(self, scenes: Float[Tensor, "row clip"]) -> Answers:
        chunks = self.masks(scenes).split(ROWS)
        return Answers.joined([self.run(selection=chunk).answers for chunk in chunks])

    def answers_to(self, kept: Sequence[Sequence[int]]) -> Answers:
        return self.run(kept).answers

    def attention(self) -> dict[str, Tensor]:
        weights = {} if self.scores is None else {"clips": self.scores}
        for maps in self.trace.whole.coattention[-1:]:
            if maps.word_to_region is not None:
                copies = self.features.motion.shape[1]
                by_clip = maps.word_to_region[0].mean((0, 1)).view(copies, -1)
                weights["regions"] = self.shown(by_clip).flatten().cpu()
            if maps.region_to_word is not None:
                weights["words"] = maps.region_to_word[0].mean((0, 1)).cpu()
        return weights

    def gradients(self, answer: str) -> IntegratedGradients:
        from cmqr.adapters.network.gradients import integrated_gradients  # Captum is slow to load.

        return integrated_gradients(self, answer)

    def evidence(self, answer: str) -> Float[Tensor, "clip row column"] | None:
        return evidence(self, answer)

    def by_word(self, values: Float[Tensor, "kept ..."]) -> Float[Tensor, "word ..."]:
        """Gives each masked word a row of zeros."""
        full = values.new_zeros(len(self.words), *values.shape[1:])
        full[self.kept_words] = values
        return full

    def read(self, prompts: Sequence[Prompt]) -> list[Response]:
        assert self.reader is not None
        return self.reader.read(prompts)

    def _prompt(self, words: Sequence[int], scene: Sequence[int]) -> Prompt | None:
        if not scene:
            return None
        pictures = tuple(dict.fromkeys(self.pictures[clip] for clip in scene))
        options = () if self.answer_list.open else self.answer_list.labels
        return Prompt(tuple(self.words[i] for i in words), pictures, options)

    def _respond(self, words: Sequence[Sequence[int]]) -> Respond:
        def respond(scenes: list[tuple[int, ...]]) -> list[Response | None]:
            """The answer's own scene is always read alone, so that it always reads the same."""
            prompts = [self._prompt(words[i % len(words)], each) for i, each in enumerate(scenes)]
            distinct = [each for each in dict.fromkeys(prompts) if each]
            found: dict[Prompt | None, Response] = {}
            for batch in ([p for p in distinct if (p == self.prompt) == own] for own in (1, 0)):
                found |= dict(zip(batch, self.read(batch), strict=True)) if batch else {}
            return [found.get(prompt) for prompt in prompts]

        return respond
