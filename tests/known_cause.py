"""A network built by hand, whose answer rests on one word, and on one region of some clips."""

from dataclasses import replace

import torch

from cmqr.adapters.network.probe import NetworkProbe
from cmqr.answers.distribution import AnswerList
from cmqr.features.records import Features, Text
from cmqr.inference.predictor import Predictor
from cmqr.model import ModelConfig, Network, Overrides, Shapes
from cmqr.model.attention import masked_softmax
from cmqr.model.network import present_clips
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
    """logit(yes) - logit(no) = 4 (word) (what the branch sees) - 1, in each branch.

    What it sees is the sum of its clips' regions, up to `enough`.
    """

    def __init__(self, looks_at, clips, enough):
        widths = dict.fromkeys(("appearance", "motion", "regions", "words", "sentence"), 1)
        config = ModelConfig(k=1, width=8, selection_gradient=0)
        super().__init__(
            config, Shapes(clips=clips, frames=1, widths=widths, aligned=False, answers=2)
        )
        self.selector = SceneSelector(config).eval().requires_grad_(False)
        self.prior = 5.0 * (torch.arange(clips) == looks_at)[None]
        self.enough = enough

    def forward(self, features, text, candidates=None, overrides=Overrides(), read=None):
        present, nothing = present_clips(features, overrides), torch.zeros(1, self.shapes.clips, 8)
        selection = self.selector(nothing, torch.zeros(1, 8), present, overrides, self.prior)
        words, regions = text.words[..., 0] * text.present, features.regions.flatten(1)
        branches = []
        for clips in (present, selection.mask):
            mask = clips.repeat_interleave(4, dim=1)
            margin = STRENGTH * words.sum(1) * (regions * mask).sum(1).clamp(max=self.enough) - 1
            logits = torch.stack([0 * margin, margin], dim=1)
            affinity = (5 * words[:, :, None] * regions[:, None])[:, None]
            maps = CoAttentionMaps(
                masked_softmax(affinity, mask[:, None, None]), affinity.mT.softmax(-1)
            )
            branches.append(Branch(logits, logits.log_softmax(-1), None, {}, (maps,)))
        return self.conclude(branches, selection)

    def select(self, features, text, overrides=Overrides()):
        return self.forward(features, text, None, overrides).selection


def probe(looks_at=CLIP, shown=None, clips=8, enough=9.0, pinned=None):
    """`shown` gives the strength of the evidence in each clip that has any."""
    regions = torch.zeros(1, clips, 4, 1)
    for clip, strength in ({CLIP: 1.0} if shown is None else shown).items():
        regions[0, clip, REGION] = strength
    features = Features(torch.zeros(1, clips, 1, 1), torch.zeros(1, clips, 1), None, regions)
    predictor = Predictor(KnownCause(looks_at, clips, enough), ())
    found = NetworkProbe(
        predictor, Language(), features, WORDS, Candidates("open"), AnswerList(("no", "yes"))
    )
    if pinned is None:
        return found
    return replace(found, overrides=Overrides(selection=torch.eye(clips)[None, pinned]))
