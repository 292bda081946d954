"""The CMQR network, with DCN's co-attention on the path to its answer."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from jaxtyping import Float
from torch import Tensor, nn
from torch.nn.functional import pad

from cmqr.features.records import Features, Text
from cmqr.model.absence import AbsenceDetector
from cmqr.model.alignment import Alignment, word_clip_cosines
from cmqr.model.attention import GuidedPooling, join, masked_softmax, mix
from cmqr.model.causal import CausalModule, Scene, Stream
from cmqr.model.close_reading import CloseReading
from cmqr.model.coattention import Attended, CoAttention
from cmqr.model.config import ModelConfig, Shapes
from cmqr.model.heads import AnswerHead
from cmqr.model.lexicon import Lexicon
from cmqr.model.network import Network, present_clips
from cmqr.model.ordered_selector import OrderedSelector
from cmqr.model.readout import Readout
from cmqr.model.records import (
    Branch,
    Candidates,
    Glance,
    Overrides,
    Read,
    Reading,
    Selection,
    Trace,
)
from cmqr.model.region_match import RegionMatch
from cmqr.model.transformer import Block, InteractiveTransformer
from cmqr.model.wording import WordingTemperature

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

    glance: Glance
    tokens: Float[Tensor, "#batch token width"]
    """The whole question, then its words."""
    token_mask: Float[Tensor, "#batch token"]
    regions: Float[Tensor, "#batch clip_region width"] | None
    text_evidence: Float[Tensor, "#batch answer"] | None


class Cmqr(Network):
    """Select the causal scene, pass the front door, reason with the words, and answer, twice.

    With a reader, the causal branch also gets a close reading of its scene.
    """

    def __init__(self, config: ModelConfig, shapes: Shapes) -> None:
        super().__init__(config, shapes)
        width, cosines = config.width, shapes.aligned and config.cosines
        self.project = nn.ModuleDict(
            {
                name: projection(name, feature_width, config)
                for name, feature_width in shapes.widths.items()
                if name != "key_regions" and (name != "regions" or self.grounded)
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
        self.coattention = CoAttention(config, cosines) if self.grounded else None
        self.alignment = Alignment(width, shapes, self.grounded) if cosines else None
        self.region_match = RegionMatch(config, shapes) if cosines and self.grounded else None
        self.seen = nn.Linear(1, width, bias=False) if cosines and self.grounded else None

        pooled = [*STREAMS, "regions"] if self.grounded else list(STREAMS)
        self.pool_words = nn.ModuleDict({name: GuidedPooling(width) for name in pooled})
        self.pool_video = nn.ModuleDict({name: GuidedPooling(width) for name in pooled})
        matches = self.alignment.views if self.alignment else 0
        self.fuse = nn.Sequential(
            nn.Dropout(config.dropout),
            nn.Linear((2 * len(pooled) + 1 + shapes.reads) * width + matches, 2 * width),
            nn.GELU(),
            nn.Dropout(config.dropout),
            nn.Linear(2 * width, width),
        )
        self.head = AnswerHead(width, shapes, as_text=shapes.aligned)

        self.lexicon = Lexicon(shapes) if cosines and "key_regions" in shapes.widths else None
        self.selector = OrderedSelector(config, shapes, matches) if config.ordered else None
        self.absence = AbsenceDetector(config, shapes, matches) if config.absence else None
        self.close_reading = CloseReading(width, shapes) if shapes.reads else None
        self.wording = WordingTemperature(shapes.widths["sentence"]) if shapes.reads else None
        self.readout = Readout(width, shapes) if shapes.reads else None

    def forward(
        self,
        features: Features,
        text: Text,
        candidates: Candidates | None = None,
        overrides: Overrides = Overrides(),
        read: Read | None = None,
    ) -> Trace:
        candidates = candidates or self.head.vocabulary()
        glance = self.glance(features, text)
        shared = self.encode(glance, candidates)
        prior = selection = reading = None
        present = present_clips(features, overrides)
        if self.selector is not None:
            selection = self.selector(glance, present, overrides)
        elif self.alignment is not None and glance.clip_cosines is not None:
            prior = self.alignment.clip_prior(glance.clip_cosines)
        streams = self.streams(glance.features)
        scenes, selection = self.causal(streams, shared.tokens[:, 0], overrides, prior, selection)
        attended = self.attend(shared, scenes)
        relevance = selection.logits if selection else torch.zeros_like(present)
        branches = [self.reason(shared, scenes[0], attended[0], relevance, candidates)]
        if selection is not None:
            if self.close_reading is not None:
                assert read is not None
                reading = read(selection.mask.detach())
            inside = scenes[1], attended[1], selection.relevance
            branches.append(self.reason(shared, *inside, candidates, reading))

        if self.close_reading is None or self.wording is None:
            trace = self.conclude(branches, selection)
        else:
            whole, causal = branches
            mixed, shares = self.close_reading.mix(whole, causal)
            temperature = self.temperature * self.wording(glance.text.sentence)
            log_probs = (mixed / temperature).log_softmax(-1)
            trace = Trace(log_probs, whole, causal, selection, reading=reading, shares=shares)
        if self.absence is None or self.training:
            return trace
        return replace(trace, absent=self.absence(glance, present, self.reading_state(reading)))

    def select(
        self, features: Features, text: Text, overrides: Overrides = Overrides()
    ) -> Selection | None:
        if self.selector is None:
            return super().select(features, text, overrides)
        glance = self.glance(replace(features, regions=None, key_regions=None), text)
        return self.selector(glance, present_clips(features, overrides), overrides)

    def start_from(self, features: Features, text: Text, answers: Tensor) -> None:
        super().start_from(features, text, answers)
        if self.lexicon is not None:
            self.lexicon.fit(*self._as_words(self.head.answer_vectors))

    def contrast_with(self, things: Float[Tensor, "thing sentence"]) -> None:
        """Takes the mean of these, which are encoded as answers are, as the typical thing."""
        if self.region_match is not None:
            self.region_match.typical.copy_(join(*self._as_words(things)).mean(0))

    def separate_parts(self) -> list[nn.Module]:
        return [part for part in (self.selector, self.absence, self.readout) if part is not None]

    def glance(self, features: Features, text: Text) -> Glance:
        """Centres the backbones' vectors, and takes their cosines."""
        features, text = self.centred(features, text)
        if self.alignment is None:
            return Glance(features, text, None, None, None)
        key_words = by_clip = by_region = None
        if self.lexicon is not None:
            key_words = self.lexicon(text.words, *self._as_words(self.head.answer_vectors))
        if self.selector is not None or self.absence is not None:
            by_clip = word_clip_cosines(features, text.words, key_words)
        if self.region_match is not None and features.regions is not None:
            by_region = self.region_match(features, text.words, key_words)
        clip_cosines = self.alignment.clip_cosines(features, text)
        return Glance(features, text, clip_cosines, by_clip, by_region)

    def _as_words(self, vectors: Float[Tensor, "answer sentence"]) -> tuple[Tensor, Tensor]:
        """Answers in each text tower: the first centred as words are, the other as answers are."""
        split = self.shapes.widths["words"]
        return self.centres["words"](vectors[:, :split]), self.head.centre(vectors)[:, split:]

    def reading_state(self, reading: Reading | None) -> Float[Tensor, "#batch state"] | None:
        if reading is None:
            return None
        return self.centres["reading"](reading.state[:, :-1]) * reading.seen[:, None]

    def encode(self, glance: Glance, candidates: Candidates) -> Shared:
        features, text = glance.features, glance.text
        sentence = self.project["sentence"](text.sentence)[:, None]
        tokens = join(sentence, self.project["words"](text.words), dim=1)
        tokens = tokens + self.positions["words"][: tokens.shape[1]]
        mask = pad(text.present.float(), (1, 0), value=1.0)
        regions = evidence = None
        if self.grounded and features.regions is not None:
            regions = self.project["regions"](features.regions).flatten(1, 2)
        tokens = self.read(tokens, tokens, mask)
        if self.alignment is not None:
            evidence = self.alignment.from_text(text, mask[:, 1:], tokens[:, 0], candidates)
        return Shared(glance, tokens, mask, regions, evidence)

    def streams(self, features: Features) -> dict[str, Stream]:
        raw = {"appearance": features.appearance, "motion": features.motion[:, :, None]}
        tokens = {name: self.project[name](raw[name]) for name in STREAMS}
        if features.key_frame is not None:
            key_frame = self.project["key_frame"](features.key_frame)[:, :, None]
            tokens["appearance"] = (tokens["appearance"] + key_frame) / 2**0.5
        return {name: Stream(raw[name], tokens[name]) for name in STREAMS}

    def attend(self, shared: Shared, scenes: list[Scene]) -> Sequence[Attended | None]:
        if self.coattention is None or shared.regions is None:
            return [None] * len(scenes)
        regions = shared.regions.shape[1] // self.shapes.clips
        masks = [scene.mask.repeat_interleave(regions, dim=1) for scene in scenes]
        words, kept = shared.tokens[:, 1:], shared.token_mask[:, 1:]
        return self.coattention(words, kept, shared.regions, masks, shared.glance.word_regions)

    def reason(
        self,
        shared: Shared,
        scene: Scene,
        attended: Attended | None,
        relevance: Float[Tensor, "#batch clip"],
        candidates: Candidates,
        reading: Reading | None = None,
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

        if self.close_reading is not None:
            state = self.reading_state(reading)
            summaries.append(0 * question if state is None else self.project["reading"](state))

        evidence, glance = None, shared.glance
        if self.alignment is not None and glance.clip_cosines is not None:
            clip_weights = masked_softmax(self.alignment.focus * relevance.detach(), scene.mask)
            summaries.append(10 * mix(clip_weights, glance.clip_cosines))
            if shared.text_evidence is not None:
                evidence = shared.text_evidence + self.alignment.from_video(
                    glance.features, clip_weights, region_weights, question, candidates
                )
        fused = self.fuse(join(*summaries))
        logits, count = self.head(fused, candidates, evidence)
        if self.close_reading is not None:
            logits = self.close_reading(logits, fused, candidates, reading)
        if self.readout and reading and candidates.task == "open" and not self.training:
            opinion = self.readout(state, glance.text.sentence, candidates.vectors)
            logits = self.readout.blend(logits, opinion, reading.seen)
        log_probs = (logits / self.temperature).log_softmax(-1)
        maps = attended.maps if attended else ()
        return Branch(logits, log_probs, count, scene.weights, maps, fused)

    def ground(self, shared: Shared, attended: Attended) -> tuple[Tensor, Tensor, Tensor]:
        """The co-attention's two summaries, and how much each region counted."""
        question, words, kept = shared.tokens[:, 0], attended.words, shared.token_mask[:, 1:]
        of_regions, region_weights = self.pool_video["regions"](
            attended.regions, question, attended.region_mask
        )
        heads = attended.maps[-1].word_to_region
        looked = None if heads is None else heads.mean(1)
        cosines = shared.glance.word_regions
        if self.seen is not None and looked is not None and cosines is not None:
            # How well a word matched where it looked is what "is there a dog?" turns on.
            words = words + self.seen(10 * (looked * cosines).sum(-1, keepdim=True))
        of_words, word_weights = self.pool_words["regions"](words, question, kept)
        return of_words, of_regions, region_weights if looked is None else mix(word_weights, looked)
