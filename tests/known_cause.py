"""A network built by hand, whose answer rests on one word, one clip and one region of it."""

import torch

from cmqr.explain.inquiry import Inquiry
from cmqr.features.records import Features, Text
from cmqr.model import Controls, ModelConfig, Network, Shapes
from cmqr.model.attention import masked_softmax
from cmqr.model.network import region_mask, word_mask
from cmqr.model.records import Branch, Candidates, CoAttentionMaps
from cmqr.model.selector import SceneSelector

WORDS, WORD, CLIP, REGION = ("is", "the", "dog", "here"), 2, 5, 1
STRENGTH = 4.0


class Language:
    """Only "dog" has a vector."""

    def questions(self, questions):
        words = [torch.tensor([[float(word == "dog")] for word in each]) for each in questions]
        return Text.pad(words, torch.zeros(len(words), 1))


class KnownCause(Network):
    """logit(yes) - logit(no) = 4 (word) (region) - 1, in each branch."""

    def __init__(self, looks_at=CLIP):
        widths = dict.fromkeys(("appearance", "motion", "regions", "words", "sentence"), 1)
        super().__init__(
            ModelConfig(k=1), Shapes(clips=8, frames=1, widths=widths, aligned=False, answers=2)
        )
        self.selector = SceneSelector(1, k=1, gradient=0).eval().requires_grad_(False)
        self.looks_at = looks_at

    def forward(self, features, text, candidates=None, controls=Controls()):
        present = torch.ones(1, 8) if controls.clips is None else controls.clips
        prior = 5.0 * (torch.arange(8) == self.looks_at)[None]
        selection = self.selector(features.motion, text.sentence, present, controls, prior)
        words, regions = text.words[..., 0] * word_mask(text, controls), features.regions.flatten(1)
        branches = []
        for clips in (present, selection.mask):
            mask = region_mask(clips, 4, controls)
            margin = STRENGTH * words.sum(1) * (regions * mask).sum(1) - 1
            logits = torch.stack([0 * margin, margin], dim=1)
            affinity = (5 * words[:, :, None] * regions[:, None])[:, None]
            maps = CoAttentionMaps(
                masked_softmax(affinity, mask[:, None, None]), affinity.mT.softmax(-1)
            )
            branches.append(Branch(logits, logits.log_softmax(-1), None, {}, (maps,)))
        return self.conclude(branches, selection)


def inquiry(looks_at=CLIP):
    regions = torch.zeros(1, 8, 4, 1)
    regions[0, CLIP, REGION] = 1
    features = Features(torch.zeros(1, 8, 1, 1), torch.zeros(1, 8, 1), None, regions)
    return Inquiry(
        KnownCause(looks_at),
        Language(),
        features,
        WORDS,
        frozenset(),
        Candidates("open"),
        ("no", "yes"),
        Controls(),
    )
