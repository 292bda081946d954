"""Tells when a question presumes something that the video does not show."""

import torch
from jaxtyping import Float
from torch import Tensor, nn

from cmqr.features.records import Text
from cmqr.model.attention import join
from cmqr.model.bilstm import BiLstm
from cmqr.model.config import ModelConfig, Shapes
from cmqr.model.heads import ABSENT
from cmqr.model.records import Glance

WIDTH = 64


class AbsenceDetector(nn.Module):
    """Scores each word by its role in the question and by its best match anywhere in the video.

    "What colour is the elephant?" presumes an elephant, and "is there an elephant?" does not. It
    shares no weights with the rest of the network, and has no say in the answer.
    """

    def __init__(self, config: ModelConfig, shapes: Shapes, views: int) -> None:
        super().__init__()
        self.words = nn.Sequential(nn.Dropout(0.3), nn.Linear(shapes.widths["words"], WIDTH))
        self.read = BiLstm(WIDTH, WIDTH)
        self.matches = nn.Linear(2 * (views + 3), WIDTH) if views else None
        self.reading = None
        if shapes.reads:
            self.reading = nn.Sequential(
                nn.Dropout(config.feature_dropout), nn.Linear(shapes.widths["reading"], WIDTH)
            )
        self.score = nn.Sequential(
            nn.GELU(), nn.Linear(WIDTH, WIDTH), nn.GELU(), nn.Linear(WIDTH, 1)
        )

    def forward(
        self,
        glance: Glance,
        present: Float[Tensor, "#batch clip"],
        reading: Float[Tensor, "#batch state"] | None,
    ) -> Float[Tensor, "#batch word"]:
        logits = self.judge(glance.text, word_matches(glance, present), reading)
        return torch.where(present.amax(1, keepdim=True) > 0, logits, ABSENT)

    def judge(
        self,
        text: Text,
        matches: Float[Tensor, "#batch word match"],
        reading: Float[Tensor, "#batch state"] | None,
    ) -> Float[Tensor, "#batch word"]:
        states, _ = self.read(self.words(text.words), text.present.sum(1))
        if self.matches is not None:
            states = states + self.matches(10 * matches)
        if self.reading is not None and reading is not None:
            states = states + self.reading(reading)[:, None] / 4
        return torch.where(text.present, self.score(states)[..., 0].float(), ABSENT)


def word_matches(glance: Glance, present: Tensor) -> Float[Tensor, "#batch word match"]:
    """Each word's best and mean cosine over the clips, and the whole question's.

    There are none where words and pictures share no space.
    """
    if glance.word_clips is None or glance.clip_cosines is None:
        return glance.text.words[..., :0]
    words, clips = glance.word_clips.shape[1:3]
    regions = torch.zeros_like(glance.word_clips[..., :1])
    if glance.word_regions is not None:
        regions = glance.word_regions.unflatten(2, (clips, -1)).amax(-1, keepdim=True).float()
    whole = glance.clip_cosines[:, None].expand(-1, words, -1, -1)
    cosines, kept = join(glance.word_clips, regions, whole), present[:, None, :, None]
    mean = (cosines * kept).sum(2) / kept.sum(2).clamp(min=1)
    return join(torch.where(kept > 0, cosines, -1).amax(2), mean)
