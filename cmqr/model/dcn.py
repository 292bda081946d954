"""The dense co-attention network of Nguyen and Okatani, on a video's key frames."""

import math

import torch
from jaxtyping import Float
from torch import Tensor, nn
from torch.nn.functional import logsigmoid

from cmqr.features.records import Features, Text
from cmqr.model.attention import join, masked_softmax, mix
from cmqr.model.bilstm import BiLstm
from cmqr.model.causal import CausalModule, Scene, Stream
from cmqr.model.coattention import CoAttention
from cmqr.model.config import ModelConfig, Shapes
from cmqr.model.heads import AnswerHead
from cmqr.model.network import Network
from cmqr.model.records import Branch, Candidates, Overrides, Read, Trace

DEPTHS = 4


def mlp(inputs: int, hidden: int, outputs: int, dropout: float) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(inputs, hidden), nn.ReLU(), nn.Dropout(dropout), nn.Linear(hidden, outputs)
    )


class DepthAttention(nn.Module):
    """Weighs a ResNet's four depths by the question. Each has twice the last one's channels."""

    def __init__(self, region_width: int, config: ModelConfig) -> None:
        super().__init__()
        first = region_width // (2**DEPTHS - 1)
        self.widths = [first * 2**depth for depth in range(DEPTHS - 1)]
        self.widths.append(region_width - sum(self.widths))
        self.project = nn.ModuleList(
            nn.Sequential(nn.Linear(each, config.width), nn.LayerNorm(config.width))
            for each in self.widths
        )
        self.weigh = mlp(config.width, config.width, DEPTHS, config.dropout)
        self.dropout = nn.Dropout(config.feature_dropout)

    def forward(
        self,
        regions: Float[Tensor, "#batch clip region visual"],
        question: Float[Tensor, "#batch width"],
    ) -> tuple[Float[Tensor, "#batch clip region width"], Float[Tensor, "#batch depth"]]:
        weights = self.weigh(question).float().softmax(-1)
        parts = zip(self.project, regions.split(self.widths, -1), strict=True)
        depths = torch.stack([project(part) for project, part in parts], dim=-1)
        return self.dropout((depths * weights[:, None, None, None]).sum(-1)), weights


class Dcn(Network):
    """With `selection` or `front_door` on, it hosts the causal plug-in as in CMQR's Table 6."""

    sigmoid = True

    def __init__(self, config: ModelConfig, shapes: Shapes) -> None:
        super().__init__(config, shapes)
        width, dropout = config.width, config.dropout
        self.dropout = nn.Dropout(dropout)
        self.read = BiLstm(shapes.widths["words"], width)
        self.depths = DepthAttention(shapes.widths["regions"], config)
        self.causal = CausalModule(config, {"appearance": shapes.widths["appearance"]})
        self.coattention = CoAttention(config)
        self.weigh_words = mlp(width, width, 1, dropout)
        self.weigh_regions = mlp(width, width, 1, dropout)
        self.fuse = {
            "inner": nn.Linear(width, width, bias=False),
            "sum": mlp(width, 4 * width, width, dropout),
            "concat": mlp(2 * width, 4 * width, width, dropout),
        }[config.dcn_head]
        self.head = AnswerHead(width, shapes, as_text=config.dcn_head == "inner")

    def forward(
        self,
        features: Features,
        text: Text,
        candidates: Candidates | None = None,
        overrides: Overrides = Overrides(),
        read: Read | None = None,
    ) -> Trace:
        candidates = candidates or self.head.vocabulary()
        features, text = self.centred(features, text)
        kept = text.present.float()
        lengths = text.present.sum(1).expand(len(kept))
        words, question = self.read(self.dropout(text.words * kept[..., None]), lengths)
        regions, depths = self.depths(features.regions, question)

        clips = Stream(features.appearance.mean(2, keepdim=True), regions.mean(2, keepdim=True))
        scenes, selection = self.causal({"appearance": clips}, question, overrides)
        branches = [self.reason(words, kept, regions, s, candidates) for s in scenes]
        return self.conclude(branches, selection, depths)

    def reason(
        self,
        words: Float[Tensor, "#batch word width"],
        kept: Float[Tensor, "#batch word"],
        regions: Float[Tensor, "#batch clip region width"],
        scene: Scene,
        candidates: Candidates,
    ) -> Branch:
        if self.config.front_door:
            regions = regions + scene.tokens["appearance"]
        mask = scene.mask.repeat_interleave(regions.shape[2], dim=1)
        (attended,) = self.coattention(words, kept, regions.flatten(1, 2), [mask])
        words, regions, maps = attended.words, attended.regions, attended.maps
        said = mix(masked_softmax(self.weigh_words(words)[..., 0], kept), words)
        seen = mix(masked_softmax(self.weigh_regions(regions)[..., 0], mask), regions)
        state = join(said, seen) if self.config.dcn_head == "concat" else said + seen
        logits, count = self.head(self.fuse(state), candidates)
        if candidates.task == "open":
            # One answer of the list is right, so each starts out that unlikely.
            logits = logits - math.log(self.shapes.answers)
        scores = logsigmoid(logits) if count is None else logits
        return Branch(
            logits, (scores / self.temperature).log_softmax(-1), count, scene.weights, maps
        )
