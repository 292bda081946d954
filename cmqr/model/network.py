"""What the two networks have in common."""

from collections.abc import Sequence
from dataclasses import replace

import torch
from jaxtyping import Float
from torch import Tensor, nn

from cmqr.features.records import Features, Text
from cmqr.model.causal import CausalModule
from cmqr.model.centring import Centring
from cmqr.model.config import ModelConfig, Shapes
from cmqr.model.heads import AnswerHead
from cmqr.model.records import Branch, Candidates, Controls, Selection, Trace


class Network(nn.Module):
    """`network(features, text, candidates, controls)` returns a `Trace`, and keeps no state."""

    temperature: Tensor
    causal: CausalModule
    head: AnswerHead
    sigmoid = False
    """Whether each answer is scored on its own, and so trained with binary cross-entropy."""

    def __init__(self, config: ModelConfig, shapes: Shapes) -> None:
        super().__init__()
        self.config = config
        self.shapes = shapes
        self.centres = nn.ModuleDict({name: Centring(w) for name, w in shapes.widths.items()})
        self.register_buffer("temperature", torch.ones(()))

    def forward(
        self,
        features: Features,
        text: Text,
        candidates: Candidates | None = None,
        controls: Controls = Controls(),
    ) -> Trace:
        """Without `candidates`, the answer is chosen from the network's own list."""
        raise NotImplementedError

    @torch.no_grad()
    def start_from(self, features: Features, text: Text, answers: Tensor) -> None:
        """Fits the means and the dictionaries to a sample of the training data."""
        samples = features.parts() | {"words": text.words[text.present], "sentence": text.sentence}
        for name, sample in samples.items():
            self.centring(name).fit(sample)
        if len(answers):
            self.head.centre.fit(answers)
        for name, dictionary in self.causal.dictionaries.items():
            dictionary.start_from(self.centres[name](samples[name]).flatten(0, -2))

    def centring(self, name: str) -> Centring:
        centre = self.centres[name]
        assert isinstance(centre, Centring)
        return centre

    def centred(self, features: Features, text: Text) -> tuple[Features, Text]:
        words = self.centres["words"](text.words)
        return (
            Features(**{name: self.centres[name](x) for name, x in features.parts().items()}),
            replace(text, words=words, sentence=self.centres["sentence"](text.sentence)),
        )

    def conclude(
        self, branches: Sequence[Branch], selection: Selection | None, depths: Tensor | None = None
    ) -> Trace:
        """Mixes the branches' log-probabilities half and half."""
        mixed = sum(branch.log_probs for branch in branches) / len(branches)
        assert isinstance(mixed, Tensor)
        causal = branches[1] if selection else None
        return Trace(mixed.log_softmax(-1), branches[0], causal, selection, depths)


def word_mask(text: Text, controls: Controls) -> Float[Tensor, "#batch word"]:
    return text.present.float() if controls.words is None else text.present * controls.words


def region_mask(
    clips: Float[Tensor, "#batch clip"], regions: int, controls: Controls
) -> Float[Tensor, "#batch clip_region"]:
    mask = clips[..., None].expand(-1, -1, regions)
    return (mask if controls.regions is None else mask * controls.regions).flatten(1)
