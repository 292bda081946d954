"""Uses the backbones' own text-picture cosines, where they have them.

A small training set cannot teach what a cockatoo looks like, but the backbones already know.
"""

import torch
from jaxtyping import Float
from torch import Tensor, nn
from torch.nn.functional import normalize

from cmqr.features.records import Features, Text
from cmqr.model.attention import join, mix
from cmqr.model.config import Shapes
from cmqr.model.heads import score
from cmqr.model.records import Candidates

PEAK_SHARPNESS = 20.0


def word_clip_cosines(
    features: Features, words: Tensor, key_words: Tensor | None
) -> Float[Tensor, "#batch word clip 2"]:
    """How well each word matches each whole clip, by each of the two encoders."""
    first = score(words, features.appearance.mean(2)) / words.shape[-1]
    if key_words is None or features.key_frame is None:
        return torch.stack([first, torch.zeros_like(first)], dim=-1).float()
    second = score(key_words, features.key_frame) / key_words.shape[-1]
    return torch.stack([first, second], dim=-1).float()


class Gates(nn.Module):
    """Sums cosines, with weights predicted from the question and from the answer."""

    def __init__(self, width: int, terms: int, start: float) -> None:
        super().__init__()
        self.by_question = nn.Linear(width, terms)
        self.by_answer = nn.Linear(width, terms, bias=False)
        nn.init.zeros_(self.by_question.weight)
        nn.init.zeros_(self.by_answer.weight)
        nn.init.constant_(self.by_question.bias, start)

    def forward(
        self,
        cosines: Float[Tensor, "#batch answer term"],
        question: Float[Tensor, "#batch width"],
        candidates: Candidates,
    ) -> Float[Tensor, "#batch answer"]:
        gates: Tensor = self.by_question(question)[:, None] + self.by_answer(candidates.keys)
        return 10 * (cosines.float() * gates).sum(-1)


class Alignment(nn.Module):
    """Cosines of each clip with the question, and of the attended video with each answer."""

    def __init__(self, width: int, shapes: Shapes, grounded: bool) -> None:
        super().__init__()
        self.split = shapes.widths["appearance"]
        self.views = 3 if "key_frame" in shapes.widths else 2
        self.clip_weights = nn.Parameter(torch.ones(self.views))
        self.focus = nn.Parameter(torch.tensor(0.5))
        self.video_gates = Gates(width, self.views + grounded + 1, start=0.5)
        self.text_gates = Gates(width, 2, start=0.0)

    def clip_cosines(self, features: Features, text: Text) -> Float[Tensor, "#batch clip view"]:
        pairs = self._pairs(features, text.sentence)
        cosines = [(clips * tower[:, None]).mean(-1) for clips, tower in pairs]
        return torch.stack(cosines, dim=-1).float()

    def clip_prior(self, cosines: Float[Tensor, "#batch clip view"]) -> Tensor:
        return 10 * (cosines * self.clip_weights).sum(-1)

    def from_video(
        self,
        features: Features,
        clip_weights: Float[Tensor, "#batch clip"],
        region_weights: Float[Tensor, "#batch clip_region"] | None,
        question: Float[Tensor, "#batch width"],
        candidates: Candidates,
    ) -> Float[Tensor, "#batch answer"]:
        """Evidence for each answer, from the clips and the regions that were attended to."""
        answers = candidates.vectors
        assert answers is not None
        pooled = [(mix(clip_weights, x), tower) for x, tower in self._pairs(features, answers)]
        if features.regions is not None and region_weights is not None:
            regions = mix(region_weights, features.regions.flatten(1, 2))
            pooled.append((regions, answers[..., : self.split]))
        cosines = [score(x[:, None], tower).mT / x.shape[-1] for x, tower in pooled]
        # What is plain in one clip is diluted in the mean, so the best clip has a say of its own.
        clips, tower = self._pairs(features, answers)[-1]
        by_clip = (PEAK_SHARPNESS * score(clips, tower).float() / clips.shape[-1]).exp()
        with torch.autocast(by_clip.device.type, enabled=False):
            peak = (1 + mix(clip_weights, by_clip)).log() / PEAK_SHARPNESS
        cosines.append(peak[..., None])
        return self.video_gates.forward(join(*cosines), question, candidates)

    def from_text(
        self,
        text: Text,
        word_mask: Float[Tensor, "#batch word"],
        question: Float[Tensor, "#batch width"],
        candidates: Candidates,
    ) -> Float[Tensor, "#batch answer"] | None:
        """Evidence from how like the question an answer is, and whether the question names it."""
        answers = candidates.vectors
        if answers is None:
            return None
        related = score(text.sentence[:, None], answers).mT / answers.shape[-1]
        first = answers[..., : self.split]
        # The floor on a word's length keeps this smooth down to the average word, which has none.
        words = normalize(text.words, dim=-1, eps=0.5 * self.split**0.5)
        named = (score(words, first).relu() * word_mask[..., None]).amax(1) / first.norm(dim=-1)
        return self.text_gates.forward(
            join(related, named[..., None] ** 4 / 4), question, candidates
        )

    def _pairs(self, features: Features, sentences: Tensor) -> list[tuple[Tensor, Tensor]]:
        """Each per-clip view, with the part of a text vector that shares its space."""
        first, second = sentences[..., : self.split], sentences[..., self.split :]
        pairs = [(features.appearance.mean(2), first), (features.motion, first)]
        return pairs if features.key_frame is None else [*pairs, (features.key_frame, second)]
