"""Dense co-attention between words and image regions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from jaxtyping import Float
from torch import Tensor, nn
from torch.nn.functional import pad, relu

from cmqr.features.towers import split_heads
from cmqr.model.attention import join, masked_softmax, mix
from cmqr.model.config import ModelConfig
from cmqr.model.records import CoAttentionMaps

PRIOR_SHARPNESS = 30.0
PRIOR_SLOT_BIAS = 5.0
"""A few slots need this head start to outweigh hundreds of regions that match a word weakly."""


@dataclass(frozen=True, eq=False)
class Attended:
    words: Float[Tensor, "#batch word width"]
    regions: Float[Tensor, "#batch region width"]
    region_mask: Float[Tensor, "#batch region"]
    maps: tuple[CoAttentionMaps, ...]


class Side(nn.Module):
    """The words' or the regions' half of a layer."""

    def __init__(self, config: ModelConfig, updated: bool, slot_bias: float) -> None:
        super().__init__()
        self.nowhere = nn.Parameter(torch.randn(1, config.slots, config.width))
        self.slot_bias = nn.Parameter(torch.full((config.slots,), slot_bias))
        self.project = nn.Linear(config.width, config.width, bias=False)
        self.update = nn.Linear(2 * config.width, config.width) if updated else None

    def with_slots(self, tokens: Tensor) -> Tensor:
        return join(tokens, self.nowhere, dim=1)

    def forward(
        self,
        tokens: Float[Tensor, "#batch token width"],
        affinity: Float[Tensor, "#batch head token other_and_slot"],
        others: Float[Tensor, "#batch other_and_slot width"],
        mask: Float[Tensor, "#batch other"],
    ) -> tuple[Tensor, Tensor | None]:
        """`x + ReLU(W [x; attended])`, and each head's map without the slots."""
        if self.update is None:
            return tokens, None
        kept = pad(mask, (0, len(self.slot_bias)), value=1.0)
        affinity = affinity + pad(self.slot_bias, (mask.shape[1], 0))
        maps = masked_softmax(affinity, kept[:, None, None])
        change = relu(self.update(join(tokens, mix(maps.mean(1), others))))
        return tokens + change, maps[..., : mask.shape[1]]


class CoAttentionLayer(nn.Module):
    """A low-rank affinity matrix for each head, with a softmax in each direction (DCN)."""

    def __init__(self, config: ModelConfig, with_prior: bool) -> None:
        super().__init__()
        self.heads = config.coattention_heads
        self.words = Side(
            config, config.direction != "region_to_word", PRIOR_SLOT_BIAS * with_prior
        )
        self.regions = Side(config, config.direction != "word_to_region", 0.0)
        self.log_sharpness = None
        if with_prior:
            start = torch.tensor(PRIOR_SHARPNESS).log()
            self.log_sharpness = nn.Parameter(start.repeat(self.heads, 1, 1))
            nn.init.zeros_(self.words.project.weight)

    def forward(
        self,
        words: Float[Tensor, "#batch word width"],
        word_mask: Float[Tensor, "#batch word"],
        regions: Float[Tensor, "#batch region width"],
        region_masks: Sequence[Float[Tensor, "#batch region"]],
        prior: Float[Tensor, "#batch word region"] | None = None,
    ) -> list[Attended]:
        """`prior` is the backbone's own word-region cosine, which the low-rank term corrects."""
        all_words, all_regions = self.words.with_slots(words), self.regions.with_slots(regions)
        left = split_heads(self.words.project(all_words), self.heads)
        right = split_heads(self.regions.project(all_regions), self.heads)
        affinity = torch.einsum("bhwd,bhrd->bhwr", left, right) / left.shape[-1] ** 0.5
        if prior is not None and self.log_sharpness is not None:
            slots = all_words.shape[1] - words.shape[1]
            affinity = (
                affinity + self.log_sharpness.exp() * pad(prior, (0, slots, 0, slots))[:, None]
            )

        by_word, by_region = affinity[:, :, : words.shape[1]], affinity.mT[:, :, : regions.shape[1]]
        regions, region_to_word = self.regions(regions, by_region, all_words, word_mask)
        results = []
        for mask in region_masks:
            updated, word_to_region = self.words(words, by_word, all_regions, mask)
            maps = CoAttentionMaps(word_to_region, region_to_word)
            results.append(Attended(updated, regions, mask, (maps,)))
        return results


class CoAttention(nn.Module):
    """A stack of co-attention layers."""

    def __init__(self, config: ModelConfig, with_prior: bool = False) -> None:
        super().__init__()
        self.layers = nn.ModuleList(
            CoAttentionLayer(config, with_prior) for _ in range(config.coattention_layers)
        )

    def forward(
        self,
        words: Float[Tensor, "#batch word width"],
        word_mask: Float[Tensor, "#batch word"],
        regions: Float[Tensor, "#batch region width"],
        region_masks: Sequence[Float[Tensor, "#batch region"]],
        prior: Float[Tensor, "#batch word region"] | None = None,
    ) -> list[Attended]:
        """One result for each branch's mask. The first layer's work on the regions serves all."""
        first, *later = self.layers
        results: list[Attended] = first(words, word_mask, regions, region_masks, prior)
        for layer in later:
            for branch, last in enumerate(results):
                (new,) = layer(last.words, word_mask, last.regions, [last.region_mask], prior)
                results[branch] = replace(new, maps=last.maps + new.maps)
        return results
