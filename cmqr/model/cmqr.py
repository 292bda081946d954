"""The CMQR network, with DCN's co-attention on the path to its answer."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from jaxtyping import Float
from torch import Tensor, nn
from torch.nn.functional import pad

from cmqr.features.records import Features, Text
from cmqr.model.alignment import Alignment, word_region_cosine
from cmqr.model.attention import GuidedPooling, join, masked_softmax, mix
from cmqr.model.causal import CausalModule, Scene, Stream
from cmqr.model.coattention import Attended, CoAttention
from cmqr.model.config import ModelConfig, Shapes
from cmqr.model.heads import AnswerHead
from cmqr.model.network import Network, region_mask, word_mask
from cmqr.model.records import Branch, Candidates, Controls, Selection, Trace
from cmqr.model.transformer import Block, InteractiveTransformer

STREAMS = ("appearance", "motion")
WORD_POSITIONS = 64


def projection(name: str, feature_width: int, config: ModelConfig) -> nn.Sequential:
    # Regions are left whole: there are so many that drawing their masks would double a step's time.
    rates = {"words": config.dropout, "sentence": config.dropout, "regions": 0.0}
    dropout = nn.Dropout(rates.get(name, config.feature_dropout))
    return nn.Sequential(
        dropout, nn.Linear(feature_width, config.width), nn.LayerNorm(config.width)
    )


@dataclass(frozen=True, eq=False)
class Shared:
    """What both branches start from. Nothing in it mixes one clip with another."""

    features: Features
    tokens: Float[Tensor, "#batch token width"]
    """The whole question, then its words."""
    token_mask: Float[Tensor, "#batch token"]
    regions: Float[Tensor, "#batch clip_region width"] | None
    word_cosines: Float[Tensor, "#batch word clip_region"] | None
    clip_cosines: Float[Tensor, "#batch clip view"] | None
    text_evidence: Float[Tensor, "#batch answer"] | None


class Cmqr(Network):
    """Select the causal scene, pass the front door, reason with the words, and answer, twice."""

    def __init__(self, config: ModelConfig, shapes: Shapes) -> None:
        super().__init__(config, shapes)
        width = config.width
        self.grounded = config.coattention_layers > 0 and "regions" in shapes.widths
        self.project = nn.ModuleDict(
            {
                name: projection(name, feature_width, config)
                for name, feature_width in shapes.widths.items()
                if name != "regions" or self.grounded
            }
        )
        lengths = {
            "words": WORD_POSITIONS,
            "appearance": shapes.clips * shapes.frames,
            "motion": shapes.clips,
        }
        self.positions = nn.ParameterDict(
            {name: 0.02 * torch.randn(length, width) for name, length in lengths.items()}
        )
        self.read = Block(width, config.heads, config.dropout)
        self.causal = CausalModule(config, {name: shapes.widths[name] for name in STREAMS})
        self.transformers = nn.ModuleDict(
            {name: InteractiveTransformer(config) for name in STREAMS}
        )
        self.coattention = CoAttention(config, shapes.aligned) if self.grounded else None
        self.alignment = Alignment(width, shapes, self.grounded) if shapes.aligned else None
        self.seen = nn.Linear(1, width, bias=False) if shapes.aligned and self.grounded else None

        pooled = [*STREAMS, "regions"] if self.grounded else list(STREAMS)
        self.pool_words = nn.ModuleDict({name: GuidedPooling(width) for name in pooled})
        self.pool_video = nn.ModuleDict({name: GuidedPooling(width) for name in pooled})
        matches = self.alignment.views if self.alignment else 0
        self.fuse = nn.Sequential(
            nn.Dropout(config.dropout),
            nn.Linear((2 * len(pooled) + 1) * width + matches, 2 * width),
            nn.GELU(),
            nn.Dropout(config.dropout),
            nn.Linear(2 * width, width),
        )
        self.head = AnswerHead(width, shapes, as_text=shapes.aligned)

    def forward(
        self,
        features: Features,
        text: Text,
        candidates: Candidates | None = None,
        controls: Controls = Controls(),
    ) -> Trace:
        candidates = candidates or self.head.vocabulary()
        shared = self.encode(*self.centred(features, text), candidates, controls)
        prior = None
        if self.alignment is not None and shared.clip_cosines is not None:
            prior = self.alignment.clip_prior(shared.clip_cosines)
        streams = self.streams(shared.features)
        scenes, selection = self.causal(streams, shared.tokens[:, 0], controls, prior)
        branches = [
            self.reason(shared, scene, attended, selection, candidates)
            for scene, attended in zip(scenes, self.attend(shared, scenes, controls), strict=True)
        ]
        return self.conclude(branches, selection)

    def encode(
        self, features: Features, text: Text, candidates: Candidates, controls: Controls
    ) -> Shared:
        sentence = self.project["sentence"](text.sentence)[:, None]
        tokens = join(sentence, self.project["words"](text.words), dim=1)
        tokens = tokens + self.positions["words"][: tokens.shape[1]]
        mask = pad(word_mask(text, controls), (1, 0), value=1.0)
        regions = word_cosines = None
        if self.grounded and features.regions is not None:
            regions = self.project["regions"](features.regions).flatten(1, 2)
            word_cosines = (
                word_region_cosine(features, text, smooth=not self.training)
                if self.alignment
                else None
            )
        tokens = self.read(tokens, tokens, mask)
        clip_cosines = evidence = None
        if self.alignment is not None:
            clip_cosines = self.alignment.clip_cosines(features, text)
            evidence = self.alignment.from_text(text, mask[:, 1:], tokens[:, 0], candidates)
        return Shared(features, tokens, mask, regions, word_cosines, clip_cosines, evidence)

    def streams(self, features: Features) -> dict[str, Stream]:
        raw = {"appearance": features.appearance, "motion": features.motion[:, :, None]}
        tokens = {name: self.project[name](raw[name]) for name in STREAMS}
        if features.key_frame is not None:
            key_frame = self.project["key_frame"](features.key_frame)[:, :, None]
            tokens["appearance"] = (tokens["appearance"] + key_frame) / 2**0.5
        return {name: Stream(raw[name], tokens[name]) for name in STREAMS}

    def attend(
        self, shared: Shared, scenes: list[Scene], controls: Controls
    ) -> Sequence[Attended | None]:
        if self.coattention is None or shared.regions is None:
            return [None] * len(scenes)
        regions = shared.regions.shape[1] // self.shapes.clips
        masks = [region_mask(scene.mask, regions, controls) for scene in scenes]
        words, kept = shared.tokens[:, 1:], shared.token_mask[:, 1:]
        return self.coattention(words, kept, shared.regions, masks, shared.word_cosines)

    def reason(
        self,
        shared: Shared,
        scene: Scene,
        attended: Attended | None,
        selection: Selection | None,
        candidates: Candidates,
    ) -> Branch:
        """One branch. Whatever combines clips here is masked by the scene."""
        question = shared.tokens[:, 0]
        summaries = [question]
        for name in STREAMS:
            video = scene.tokens[name].flatten(1, 2) + self.positions[name]
            mask = scene.mask.repeat_interleave(scene.tokens[name].shape[2], dim=1)
            words, video = self.transformers[name](shared.tokens, shared.token_mask, video, mask)
            summaries.append(self.pool_words[name](words, question, shared.token_mask)[0])
            summaries.append(self.pool_video[name](video, question, mask)[0])

        region_weights = None
        if attended is not None:
            *grounded, region_weights = self.ground(shared, attended)
            summaries += grounded

        evidence = None
        if self.alignment is not None and shared.clip_cosines is not None:
            relevance = selection.logits.detach() if selection else torch.zeros_like(scene.mask)
            clip_weights = masked_softmax(self.alignment.focus * relevance, scene.mask)
            summaries.append(10 * mix(clip_weights, shared.clip_cosines))
            if shared.text_evidence is not None:
                evidence = shared.text_evidence + self.alignment.from_video(
                    shared.features, clip_weights, region_weights, question, candidates
                )
        logits, count = self.head(self.fuse(join(*summaries)), candidates, evidence)
        log_probs = (logits / self.temperature).log_softmax(-1)
        return Branch(logits, log_probs, count, scene.weights, attended.maps if attended else ())

    def ground(self, shared: Shared, attended: Attended) -> tuple[Tensor, Tensor, Tensor]:
        """The co-attention's two summaries, and how much each region counted."""
        question, words, kept = shared.tokens[:, 0], attended.words, shared.token_mask[:, 1:]
        of_regions, region_weights = self.pool_video["regions"](
            attended.regions, question, attended.region_mask
        )
        heads = attended.maps[-1].word_to_region
        looked = None if heads is None else heads.mean(1)
        if self.seen is not None and looked is not None and shared.word_cosines is not None:
            # How well a word matched where it looked is what "is there a dog?" turns on.
            words = words + self.seen(10 * (looked * shared.word_cosines).sum(-1, keepdim=True))
        of_words, word_weights = self.pool_words["regions"](words, question, kept)
        return of_words, of_regions, region_weights if looked is None else mix(word_weights, looked)
