"""One question about one video, as tensors that are ready for the network."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import torch
from jaxtyping import Float
from torch import Tensor

from cmqr.answers import AnswerList, Answers
from cmqr.errors import CmqrError
from cmqr.features.language import Language
from cmqr.features.records import Features, Text
from cmqr.features.scene_reader import Prompt, Response, SceneReader
from cmqr.model import Controls, Network, Trace
from cmqr.model.records import Candidates
from cmqr.predictor import Prediction, Predictor, Respond, clips_of
from cmqr.progress import stop_if_abandoned

ROWS = 256


@dataclass(frozen=True, eq=False)
class Inquiry:
    """An intervention is already applied: to the inputs, and through `controls`.

    A photo fills all of the network's clips with copies, and is still one clip to everything
    here: `clips`, `present`, `scene` and the masks given to its methods count what people see.
    """

    predictor: Predictor
    language: Language
    features: Features
    words: tuple[str, ...]
    candidates: Candidates
    answer_list: AnswerList
    controls: Controls = Controls()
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

    @property
    def kept_words(self) -> list[int]:
        return [number for number in range(len(self.words)) if number not in self.masked]

    @cached_property
    def text(self) -> Text:
        return self.encode([self.kept_words])

    @cached_property
    def present(self) -> Float[Tensor, " clip"]:
        kept = self.controls.clips
        return torch.ones(self.clips) if kept is None else kept[0, : self.clips].cpu()

    @cached_property
    def prediction(self) -> Prediction:
        """Row 0 is the answer, and row 1 the answer with no video."""
        return self.run(clips=self.masks(torch.stack([self.present, 0 * self.present])))

    @property
    def trace(self) -> Trace:
        return self.prediction.trace

    @property
    def best(self) -> str:
        return self.prediction.answers.best[0]

    @property
    def scene(self) -> Float[Tensor, " clip"] | None:
        selection = self.trace.selection
        return None if selection is None else self.shown(selection.mask[0]).clamp(max=1).cpu()

    @cached_property
    def prompt(self) -> Prompt | None:
        """What the reader is shown, if there is a reader and a scene."""
        if self.reader is None:
            return None
        with torch.no_grad():
            selection = self.network.select(self.features, self.text, self.controls)
        assert selection is not None
        return self._prompt(self.kept_words, clips_of(selection.mask)[0])

    def encode(self, kept: Sequence[Sequence[int]]) -> Text:
        """The question with only some words. It is read again, so nothing of the others remains."""
        text = self.language.questions([[self.words[i] for i in each] for each in kept])
        return replace(text, words=text.words.float(), sentence=text.sentence.float()).to(
            self.device
        )

    @torch.no_grad()
    def run(self, kept: Sequence[Sequence[int]] = (), **controls: object) -> Prediction:
        """With other controls, or with only the `kept` words, for each row."""
        text, changed = self.encode(kept) if kept else self.text, replace(self.controls, **controls)  # type: ignore[arg-type]
        return self.predict(self.features, text, changed, self._respond(kept or [self.kept_words]))

    def predict(
        self, features: Features, text: Text, controls: Controls, respond: Respond
    ) -> Prediction:
        stop_if_abandoned()
        lists = [self.answer_list]
        return self.predictor.predict(features, text, self.candidates, lists, controls, respond)

    @torch.no_grad()
    def unread(self) -> Trace:
        """A pass that leaves the reader out: for the scores and the whole video's maps alone."""
        inputs = self.features, self.text, self.controls
        return self.predict(*inputs, lambda scenes: [None] * len(scenes)).trace

    def answers_with(self, kept: Float[Tensor, "row clip"]) -> Answers:
        """With only these clips left, exactly as if the others had been dropped."""
        chunks = self.masks(kept * self.present).split(ROWS)
        return Answers.joined([self.run(clips=chunk).answers for chunk in chunks])

    def answers_from(self, scenes: Float[Tensor, "row clip"]) -> Answers:
        """With each of these pinned as the causal scene."""
        chunks = self.masks(scenes).split(ROWS)
        return Answers.joined([self.run(selection=chunk).answers for chunk in chunks])

    @cached_property
    def subsets(self) -> tuple[Float[Tensor, "subset clip"], Answers]:
        """Every subset of the clips, from none to all, with its answers. For a few clips only."""
        masks = ((torch.arange(2**self.clips)[:, None] >> torch.arange(self.clips)) & 1).float()
        return masks, self.answers_with(masks)

    def candidate(self, answer: str | None) -> str:
        """An answer in the form that the model would show; the best, if none is named."""
        if answer is None:
            return self.best
        if (shown := self.prediction.answers.shown_as(answer)) is None:
            raise CmqrError(f"“{answer}” is not one of this model's answers; give it as an option.")
        return shown

    def _prompt(self, words: Sequence[int], scene: Sequence[int]) -> Prompt | None:
        if not scene:
            return None
        pictures = tuple(dict.fromkeys(self.pictures[clip] for clip in scene))
        options = () if self.answer_list.open else self.answer_list.labels
        return Prompt(tuple(self.words[i] for i in words), pictures, options)

    def _respond(self, words: Sequence[Sequence[int]]) -> Respond:
        def respond(scenes: list[tuple[int, ...]]) -> list[Response | None]:
            """The answer's own scene is always read alone, so that it always reads the same."""
            assert self.reader is not None
            prompts = [self._prompt(words[i % len(words)], each) for i, each in enumerate(scenes)]
            distinct = [each for each in dict.fromkeys(prompts) if each]
            found: dict[Prompt | None, Response] = {}
            for batch in ([p for p in distinct if (p == self.prompt) == own] for own in (1, 0)):
                found |= dict(zip(batch, self.reader.read(batch), strict=True)) if batch else {}
            return [found.get(prompt) for prompt in prompts]

        return respond
