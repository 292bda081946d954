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
from cmqr.model.records import Branch, Candidates, Overrides, Read, Selection, Trace


class Network(nn.Module):
    """`network(features, text, candidates, overrides)` returns a `Trace`, and keeps no state."""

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
        overrides: Overrides = Overrides(),
        read: Read | None = None,
    ) -> Trace:
        """Without `candidates`, the answer is chosen from the network's own list.

        A network with a reader calls `read` once, with the scene that it selected.
        """
        raise NotImplementedError

    def select(
        self, features: Features, text: Text, overrides: Overrides = Overrides()
    ) -> Selection | None:
        """The selection that a forward pass makes, with no need for a reader."""
        # Any candidates will do, and one option is the least work.
        option = text.sentence[:, None], text.present[:, :1]
        return self.forward(
            features, text, self.head.candidates("choice", option), overrides
        ).selection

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

    @property
    def grounded(self) -> bool:
        """Whether it reads the regions, which are nine tenths of a batch."""
        return self.config.coattention_layers > 0 and "regions" in self.shapes.widths

    def separate_parts(self) -> list[nn.Module]:
        """Those that are trained on their own, and left alone by the loss on the answer."""
        return []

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


def present_clips(features: Features, overrides: Overrides) -> Float[Tensor, "#batch clip"]:
    everything = torch.ones(1, features.motion.shape[1], device=features.motion.device)
    return everything if overrides.clips is None else overrides.clips.float()
