"""SigLIP and SigLIP 2: a second glance, at each clip's key frame."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import torch
from jaxtyping import Float, UInt8
from sentencepiece import SentencePieceProcessor
from torch import Tensor
from torch.nn.functional import linear
from torch.nn.functional import scaled_dot_product_attention as attention

from cmqr.features.kinds import incomplete
from cmqr.features.pretrained import Pretrained
from cmqr.features.towers import attended, fed_forward, through
from cmqr.support.hub import tokenizer_folder

MEAN = STD = (0.5, 0.5, 0.5)


class Siglip(Pretrained):
    def encode_key_frames(
        self, frames: UInt8[Tensor, "clip height width 3"], size: int | None, regions: bool
    ) -> dict[str, Tensor]:
        pixels = self.pixels(frames, MEAN, STD, size).to(self.dtype)
        vision = self.model.vision_model
        embedded = vision.embeddings(pixels, interpolate_pos_encoding=size is not None)
        tokens = vision.post_layernorm(
            through(vision.encoder.layers, embedded.contiguous(), self.attend)
        )
        # The head puts tokens first. Unless they lie that way, it copies its weights for each one.
        found = {"key_frame": vision.head(tokens.transpose(0, 1).contiguous().transpose(0, 1))}
        return found | ({"key_regions": _region_readout(vision.head, tokens)} if regions else {})

    def encode_text(self, texts: Sequence[str]) -> list[Tensor]:
        length = self.model.config.text_config.max_position_embeddings
        ids, pad = self._pieces(texts)
        self.refuse_overlong(texts, ids, length)
        # SigLIP attends to its padding and reads the last position; less padding ruins the vector.
        padded = torch.tensor([[*each, *[pad] * (length - len(each))] for each in ids])
        text = self.model.text_model
        *early, last = text.encoder.layers
        tokens = through(early, text.embeddings(padded.to(self.device)), attention)
        ends = fed_forward(last, (tokens + attended(last, tokens, attention))[:, -1:])
        return list(text.head(text.final_layer_norm(ends)))

    def _pieces(self, texts: Sequence[str]) -> tuple[list[list[int]], int]:
        """Each text's word pieces with its end mark, and the piece that pads."""
        if (gemma := self._sentencepiece) is not None:
            return gemma.encode(list(texts), add_eos=True, num_threads=1), gemma.pad_id()
        return self.tokenizer(list(texts)).input_ids, self.tokenizer.pad_token_id

    @cached_property
    def _sentencepiece(self) -> SentencePieceProcessor | None:
        """SigLIP 2's vocabulary. Through transformers it takes two seconds and 300 MB to open."""
        file = tokenizer_folder(self.name, self.revision) / "tokenizer.model"
        try:
            return SentencePieceProcessor(str(file)) if file.exists() else None
        except (OSError, RuntimeError) as error:
            raise incomplete(self.name, self.revision, "its tokenizer cannot be read") from error


def _region_readout(head: Any, tokens: Float[Tensor, "clip region width"]) -> Tensor:
    """What the pooling head would give if it attended to one region alone."""
    attention = head.attention
    weight, bias = attention.in_proj_weight.chunk(3)[2], attention.in_proj_bias.chunk(3)[2]
    values = attention.out_proj(linear(tokens, weight, bias))
    return values + head.mlp(head.layernorm(values))
