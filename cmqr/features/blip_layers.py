"""BLIP-VQA's three towers, whose parts have the names that the published weights have."""

from collections.abc import Callable

import torch
from jaxtyping import Float, Int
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
        tokens: Tokens,
        mask: Tensor | None,
        across: Callable[[Tensor], Tensor],
        past: tuple[Tensor, Tensor] | None = None,
    ) -> tuple[Tokens, tuple[Tensor, Tensor]]:
        """Self-attention, cross-attention and the MLP. Also returns its own keys and values."""
        stop_if_abandoned()
        own, cross = self.attention, self.crossattention
        queries, keys, values = (
            split_heads(part, self.heads)
            for part in project(tokens, own.self.query, own.self.key, own.self.value)
        )
        if past is not None:
            keys, values = torch.cat([past[0], keys], 2), torch.cat([past[1], values], 2)
        tokens = own.output(join_heads(attention(queries, keys, values, mask)), tokens)
        tokens = cross.output(
            join_heads(across(split_heads(cross.self.query(tokens), self.heads))), tokens
        )
        return self.output(self.intermediate(tokens), tokens), (keys, values)


class Bert(nn.Module):
    """A BERT whose layers also attend to tokens of width `seen`."""

    def __init__(self, sizes: _Text, seen: int) -> None:
        super().__init__()
        self.embeddings = _Embeddings(sizes)
        self.layers = [_TextLayer(sizes, seen) for _ in range(sizes.num_hidden_layers)]
        self.encoder = nn.ModuleDict({"layer": nn.ModuleList(self.layers)})

    def memory(self, context: Float[Tensor, "*rows width"], dtype: torch.dtype) -> Memory:
        """What each layer's cross-attention looks up."""
        across = (layer.crossattention.self for layer in self.layers)
        parts = project(context, *(one for each in across for one in (each.key, each.value)))
        heads = [split_heads(part, self.layers[0].heads).to(dtype).contiguous() for part in parts]
        return list(zip(heads[::2], heads[1::2], strict=True))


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
