"""One question about one video, as tensors that are ready for the network."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import torch
from jaxtyping import Float
from torch import Tensor

from cmqr.errors import CmqrError
from cmqr.features.language import Language
from cmqr.features.records import Features, Text
from cmqr.model import Controls, Network, Trace
from cmqr.model.records import Candidates
from cmqr.text import normalise_answer

MOST_SHAPLEY_CLIPS = 12
ROWS = 128


@dataclass(frozen=True, eq=False)
class Inquiry:
    """An intervention is already applied: to the inputs, and through `controls`."""

    network: Network
    language: Language
    features: Features
    words: tuple[str, ...]
    masked: frozenset[int]
    candidates: Candidates
    labels: Sequence[str]
    controls: Controls

    @property
    def device(self) -> torch.device:
        return self.features.motion.device

    @property
    def clips(self) -> int:
        return self.features.motion.shape[1]

    @property
    def kept_words(self) -> list[int]:
        return [number for number in range(len(self.words)) if number not in self.masked]

    @cached_property
    def text(self) -> Text:
        return self.encode([self.kept_words])

    @cached_property
    def present(self) -> Float[Tensor, "1 clip"]:
        everything = torch.ones(1, self.clips, device=self.device)
        return everything if self.controls.clips is None else self.controls.clips

    @cached_property
    def trace(self) -> Trace:
        """Row 0 is the answer, and row 1 the answer with no video."""
        return self.run(clips=torch.cat([self.present, torch.zeros_like(self.present)]))

    @property
    def best(self) -> int:
        return int(self.trace.log_probs[0].argmax())

    @cached_property
    def subsets(self) -> tuple[Float[Tensor, "subset clip"], Float[Tensor, "subset answer"]]:
        """Every subset of the clips, from none to all, with its log-probabilities."""
        if self.clips > MOST_SHAPLEY_CLIPS:
            raise CmqrError(
                f"Trying every subset is limited to models with {MOST_SHAPLEY_CLIPS} clips."
            )
        masks = ((torch.arange(2**self.clips)[:, None] >> torch.arange(self.clips)) & 1).float()
        chunks = (masks.to(self.device) * self.present).split(ROWS)
        return masks, torch.cat([self.run(clips=chunk).log_probs for chunk in chunks]).cpu()

    def encode(self, kept: Sequence[Sequence[int]]) -> Text:
        """The question with only some words. It is read again, so nothing of the others remains."""
        text = self.language.questions([[self.words[i] for i in each] for each in kept])
        return replace(text, words=text.words.float(), sentence=text.sentence.float()).to(
            self.device
        )

    @torch.no_grad()
    def run(self, text: Text | None = None, **controls: Tensor) -> Trace:
        changed = replace(self.controls, **controls)  # type: ignore[arg-type]
        return self.network.forward(self.features, text or self.text, self.candidates, changed)

    def candidate(self, answer: str | None) -> int:
        """The number of an answer among the candidates; of the best, if none is named."""
        if answer is None:
            return self.best
        for number, label in enumerate(self.labels):
            if label and normalise_answer(label) == normalise_answer(answer):
                return number
        raise CmqrError(f"“{answer}” is not one of this model's answers; give it as an option.")
