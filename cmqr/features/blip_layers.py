"""BLIP-VQA's three towers, whose parts have the names that the published weights have."""

from collections.abc import Callable
from functools import partial

import torch
from jaxtyping import Bool, Float, Int
from pydantic import BaseModel
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention as attention

from cmqr.features.embeddings import PatchEmbeddings, TextSizes, VisionSizes, blank
from cmqr.features.int8 import project
from cmqr.features.towers import (
    ACTIVATIONS,
    Attend,
    Layer,
    Sizes,
    Stack,
    Tokens,
    join_heads,
    split_heads,
)
from cmqr.support.progress import stop_if_abandoned

Memory = list[tuple[Tensor, Tensor]]
"""Each layer's keys and values, as [..., head, position, width]."""


class Padding:
    """Rows of unlike length are padded for attention alone, as the rest takes a token at a time."""

    def __init__(self, present: Bool[Tensor, "row token"]) -> None:
        self._shape, self._places = present.shape, present.flatten().nonzero()[:, 0]
        self._none = len(self._places) == present.numel()

    def removed(self, padded: Float[Tensor, "row token width"]) -> Float[Tensor, "real width"]:
        tokens = padded.flatten(0, 1)
        return tokens if self._none else tokens.index_select(0, self._places)

    def added(self, tokens: Float[Tensor, "real width"]) -> Float[Tensor, "row token width"]:
        if self._none:
            return tokens.unflatten(0, self._shape)
        padded = tokens.new_zeros(self._shape.numel(), tokens.shape[1])
        return padded.index_copy_(0, self._places, tokens).unflatten(0, self._shape)


def _into_heads(heads: int, padding: Padding | None, tokens: Tensor) -> Tensor:
    return split_heads(padding.added(tokens) if padding else tokens, heads)


def _joined(padding: Padding | None, heads: Tensor) -> Tensor:
    return padding.removed(join_heads(heads)) if padding else join_heads(heads)


class _Vision(VisionSizes):
    image_size: int = 384


class _Text(TextSizes):
    num_attention_heads: int = 8
    layer_norm_eps: float = 1e-12
    vocab_size: int = 30524
    max_position_embeddings: int = 512
    bos_token_id: int = 30522
    sep_token_id: int = 102


class Config(BaseModel):
    vision_config: _Vision = _Vision()
    text_config: _Text = _Text()


class _JoinedAttention(nn.Module):
    """Self-attention with its three projections in one matrix."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.heads, self.projection = sizes.num_attention_heads, sizes.square()
        self.qkv = nn.Linear(sizes.hidden_size, 3 * sizes.hidden_size)

    def forward(self, tokens: Tokens, attend: Attend, asking: slice) -> Tensor:
        parts = (split_heads(part, self.heads) for part in self.qkv(tokens).chunk(3, -1))
        return self.projection(join_heads(attend(*parts))[:, asking])


class _VisionTower(nn.Module):
    def __init__(self, sizes: _Vision) -> None:
        super().__init__()
        width = sizes.hidden_size
        positions, summary = blank(1, 1 + sizes.patches, width), blank(1, 1, width)
        self.embeddings = PatchEmbeddings(sizes, positions, summary)
        self.encoder = Stack(sizes, lambda sizes: Layer(sizes, _JoinedAttention))
        self.post_layernorm = sizes.norm()


class _Embeddings(nn.Module):
    def __init__(self, sizes: _Text) -> None:
        super().__init__()
        self.word_embeddings = nn.Embedding(sizes.vocab_size, sizes.hidden_size)
        self.position_embeddings = nn.Embedding(sizes.max_position_embeddings, sizes.hidden_size)
        self.LayerNorm = sizes.norm()

    def forward(self, pieces: Int[Tensor, "row token"], places: Tensor) -> Tensor:
        return self.LayerNorm(self.word_embeddings(pieces) + self.position_embeddings(places))


class _Projections(nn.Module):
    def __init__(self, sizes: _Text, seen: int) -> None:
        super().__init__()
        self.query = sizes.square()
        self.key, self.value = (nn.Linear(seen, sizes.hidden_size) for _ in range(2))


class _AddAndNorm(nn.Module):
    def __init__(self, sizes: _Text, inputs: int) -> None:
        super().__init__()
        self.dense, self.LayerNorm = nn.Linear(inputs, sizes.hidden_size), sizes.norm()

    def forward(self, found: Tensor, tokens: Tensor) -> Tensor:
        return self.LayerNorm(self.dense(found) + tokens)


class _Attention(nn.Module):
    def __init__(self, sizes: _Text, seen: int) -> None:
        super().__init__()
        self.self, self.output = _Projections(sizes, seen), _AddAndNorm(sizes, sizes.hidden_size)


class _Activated(nn.Module):
    def __init__(self, sizes: _Text, outputs: int, norm: nn.Module | None = None) -> None:
        super().__init__()
        self.dense, self.LayerNorm = nn.Linear(sizes.hidden_size, outputs), norm
        self.activation = ACTIVATIONS[sizes.hidden_act]()

    def forward(self, tokens: Tensor) -> Tensor:
        found = self.activation(self.dense(tokens))
        return found if self.LayerNorm is None else self.LayerNorm(found)


class _TextLayer(nn.Module):
    def __init__(self, sizes: _Text, seen: int) -> None:
        super().__init__()
        self.heads = sizes.num_attention_heads
        self.attention = _Attention(sizes, sizes.hidden_size)
        self.crossattention = _Attention(sizes, seen)
        self.intermediate = _Activated(sizes, sizes.intermediate_size)
        self.output = _AddAndNorm(sizes, sizes.intermediate_size)

    def forward(
        self,
        tokens: Tensor,
        mask: Tensor | None,
        across: Callable[[Tensor], Tensor],
        past: tuple[Tensor, Tensor] | None = None,
        padding: Padding | None = None,
    ) -> tuple[Tensor, tuple[Tensor, Tensor]]:
        """Self-attention, cross-attention and the MLP. Also returns its own keys and values."""
        stop_if_abandoned()
        own, cross = self.attention, self.crossattention
        split = partial(_into_heads, self.heads, padding)
        queries, keys, values = (
            split(part) for part in project(tokens, own.self.query, own.self.key, own.self.value)
        )
        if past is not None:
            keys, values = torch.cat([past[0], keys], 2), torch.cat([past[1], values], 2)
        gathered = attention(queries, keys, values, mask)
        tokens = own.output(_joined(padding, gathered), tokens)
        gathered = across(split(cross.self.query(tokens)))
        tokens = cross.output(_joined(padding, gathered), tokens)
        return self.output(self.intermediate(tokens), tokens), (keys, values)


class Bert(nn.Module):
    """A BERT whose layers also attend to tokens of width `seen`."""

    def __init__(self, sizes: _Text, seen: int) -> None:
        super().__init__()
        self.embeddings = _Embeddings(sizes)
        self.layers = [_TextLayer(sizes, seen) for _ in range(sizes.num_hidden_layers)]
        self.encoder = nn.ModuleDict({"layer": nn.ModuleList(self.layers)})

    def memory(
        self,
        context: Float[Tensor, "*rows width"],
        dtype: torch.dtype,
        padding: Padding | None = None,
    ) -> Memory:
        """What each layer's cross-attention looks up."""
        across = (layer.crossattention.self for layer in self.layers)
        parts = project(context, *(one for each in across for one in (each.key, each.value)))
        heads = self.layers[0].heads
        split = [_into_heads(heads, padding, part).to(dtype).contiguous() for part in parts]
        return list(zip(split[::2], split[1::2], strict=True))


class _Predictions(nn.Module):
    def __init__(self, sizes: _Text) -> None:
        super().__init__()
        self.transform = _Activated(sizes, sizes.hidden_size, sizes.norm())
        self.decoder = nn.Linear(sizes.hidden_size, sizes.vocab_size)


class _Decoder(nn.Module):
    def __init__(self, sizes: _Text, seen: int) -> None:
        super().__init__()
        self.bert = Bert(sizes, seen)
        self.cls = nn.ModuleDict({"predictions": _Predictions(sizes)})


class Model(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.vision, self.text = config.vision_config, config.text_config
        self.vision_model = _VisionTower(self.vision)
        self.text_encoder = Bert(self.text, self.vision.hidden_size)
        self.text_decoder = _Decoder(self.text, self.vision.hidden_size)
