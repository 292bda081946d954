"""SigLIP and SigLIP 2: a second glance, at each clip's key frame."""

from collections.abc import Sequence
from functools import cached_property

import torch
from jaxtyping import Float, UInt8
from pydantic import BaseModel
from sentencepiece import SentencePieceProcessor
from torch import Tensor, nn
from torch.nn.functional import linear
from torch.nn.functional import scaled_dot_product_attention as attention

from cmqr.features.embeddings import (
    PatchEmbeddings,
    TextSizes,
    TextTower,
    VisionSizes,
    blank,
)
from cmqr.features.pretrained import Pretrained
from cmqr.features.towers import Activation, Attend, Layer, Mlp, Stack, Tokens
from cmqr.support.hub import tokenizer_folder

MEAN = STD = (0.5, 0.5, 0.5)


class _Vision(VisionSizes):
    hidden_act: Activation = "gelu_pytorch_tanh"
    layer_norm_eps: float = 1e-6


class _Text(TextSizes):
    hidden_act: Activation = "gelu_pytorch_tanh"
    layer_norm_eps: float = 1e-6
    vocab_size: int = 32000
    max_position_embeddings: int = 64
    projection_size: int | None = None


class _Config(BaseModel):
    vision_config: _Vision = _Vision()
    text_config: _Text = _Text()


class _PoolingHead(nn.Module):
    def __init__(self, sizes: _Vision) -> None:
        super().__init__()
        self.probe = blank(1, 1, sizes.hidden_size)
        self.attention = nn.MultiheadAttention(sizes.hidden_size, sizes.num_attention_heads)
        self.layernorm, self.mlp = sizes.norm(), Mlp(sizes)

    def forward(self, tokens: Tokens) -> Float[Tensor, "batch width"]:
        # Unless the tokens lie in this order, torch copies the weights for each one.
        by_token, probe = tokens.transpose(0, 1).contiguous(), self.probe.repeat(1, len(tokens), 1)
        return self._finished(self.attention(probe, by_token, by_token)[0][0])

    def regions(self, tokens: Tokens) -> Tokens:
        """What it would give if it attended to one region alone."""
        own = self.attention
        values = linear(tokens, own.in_proj_weight.chunk(3)[2], own.in_proj_bias.chunk(3)[2])
        return self._finished(own.out_proj(values))

    def _finished(self, gathered: Tensor) -> Tensor:
        return gathered + self.mlp(self.layernorm(gathered))


class _VisionTower(nn.Module):
    def __init__(self, sizes: _Vision) -> None:
        super().__init__()
        self.embeddings = PatchEmbeddings(sizes, nn.Embedding(sizes.patches, sizes.hidden_size))
        self.encoder, self.post_layernorm = Stack(sizes, Layer), sizes.norm()
        self.head = _PoolingHead(sizes)

    def forward(self, pixels: Float[Tensor, "batch 3 rows columns"], attend: Attend) -> Tokens:
        return self.post_layernorm(self.encoder(self.embeddings(pixels), attend))


class _TextTower(TextTower):
    def __init__(self, sizes: _Text) -> None:
        super().__init__(sizes)
        self.head = nn.Linear(sizes.hidden_size, sizes.projection_size or sizes.hidden_size)


class _Model(nn.Module):
    def __init__(self, config: _Config) -> None:
        super().__init__()
        self.vision_model = _VisionTower(config.vision_config)
        self.text_model = _TextTower(config.text_config)


class Siglip(Pretrained[_Model]):
    def build(self, config: bytes) -> _Model:
        return _Model(_Config.model_validate_json(config))

    @property
    def vocabulary_size(self) -> int:
        return self.model.text_model.sizes.vocab_size

    def encode_key_frames(
        self, frames: UInt8[Tensor, "clip height width 3"], size: int | None, regions: bool
    ) -> dict[str, Tensor]:
        tower = self.model.vision_model
        tokens = tower(self.pixels(frames, MEAN, STD, size).to(self.dtype), self.attend)
        found = {"key_frame": tower.head(tokens)}
        return found | ({"key_regions": tower.head.regions(tokens)} if regions else {})

    def encode_text(self, texts: Sequence[str]) -> list[Tensor]:
        tower = self.model.text_model
        length = tower.sizes.max_position_embeddings
        ids, pad = self._pieces(texts)
        self.refuse_overlong(texts, ids, length)
        # SigLIP attends to its padding and reads the last position; less padding ruins the vector.
        padded = torch.tensor([[*each, *[pad] * (length - len(each))] for each in ids])
        places = torch.arange(length, device=self.device)
        return list(tower.head(tower(padded.to(self.device), places, attention, slice(-1, None))))

    def _pieces(self, texts: Sequence[str]) -> tuple[list[list[int]], int]:
        """Each text's word pieces with its end mark, and the piece that pads."""
        if (gemma := self._sentencepiece) is not None:
            return gemma.encode(list(texts), add_eos=True, num_threads=1), gemma.pad_id()
        return self.stock_tokenizer(list(texts)).input_ids, self.stock_tokenizer.pad_token_id

    @cached_property
    def _sentencepiece(self) -> SentencePieceProcessor | None:
        """SigLIP 2's vocabulary. Through transformers it takes two seconds and 300 MB to open."""
        file = tokenizer_folder(self.name, self.revision) / "tokenizer.model"
        try:
            return SentencePieceProcessor(str(file)) if file.exists() else None
        except (OSError, RuntimeError) as error:
            raise self._incomplete("its tokenizer cannot be read") from error
