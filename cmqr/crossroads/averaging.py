"""The averaging of `cmqr.explain.adjustment`, for thousands of encoded videos at once."""

from collections.abc import Iterable
from dataclasses import replace

import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor

from cmqr.features.backbone import Backbone
from cmqr.features.records import Features, Text
from cmqr.model import Network
from cmqr.support.text import split_words
from cmqr.video import Source

BATCH = 512


def encoded(backbone: Backbone, videos: Iterable[Source], question: str) -> tuple[Features, Text]:
    """The clips of all the videos in one row, and the question."""
    parts = [backbone.features(video).parts() for video in videos]
    clips = Features(**{name: torch.cat([each[name] for each in parts]) for name in parts[0]})
    text = backbone.language.questions([split_words(question)])
    text = replace(text, words=text.words.float(), sentence=text.sentence.float())
    return clips.map(Tensor.float).to(backbone.device), text.to(backbone.device)


@torch.no_grad()
def chances(
    network: Network, question: Text, clips: Features, videos: Int[Tensor, "video clip"]
) -> Float[Tensor, "video answer"]:
    """P(A | V). A video is a row of places in `clips`, since clips are encoded apart."""
    traces = (network.forward(clips[rows], question) for rows in videos.split(BATCH))
    return torch.cat([trace.log_probs.exp() for trace in traces])


def adjusted_chances(
    network: Network,
    question: Text,
    clips: Features,
    videos: Int[Tensor, "video clip"],
    kept: Bool[Tensor, "#video clip"],
    donors: Int[Tensor, "#video donor clip"],
) -> Float[Tensor, "video answer"]:
    """CMQR eq. 5: the mean answer with a video's `kept` clips among each donor's others."""
    spliced = torch.where(kept[:, None], videos[:, None], donors)
    found = chances(network, question, clips, spliced.flatten(0, 1))
    return found.unflatten(0, spliced.shape[:2]).mean(1)
