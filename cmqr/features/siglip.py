"""SigLIP and SigLIP 2: a second glance, at each clip's key frame."""

from collections.abc import Sequence
from typing import Any

from jaxtyping import Float, UInt8
from torch import Tensor
from torch.nn.functional import linear

from cmqr.features.pretrained import Pretrained

MEAN = STD = (0.5, 0.5, 0.5)


class Siglip(Pretrained):
    def encode_key_frames(
        self, frames: UInt8[Tensor, "clip height width 3"], size: int | None, regions: bool
    ) -> dict[str, Tensor]:
        pixels = self.pixels(frames, MEAN, STD, size).to(self.dtype)
        vision = self.model.vision_model
        embedded = vision.embeddings(pixels, interpolate_pos_encoding=size is not None)
        tokens = vision.post_layernorm(vision.encoder(embedded.contiguous()).last_hidden_state)
        # The head puts tokens first. Unless they lie that way, it copies its weights for each one.
        found = {"key_frame": vision.head(tokens.transpose(0, 1).contiguous().transpose(0, 1))}
        return found | ({"key_regions": _region_readout(vision.head, tokens)} if regions else {})

    def encode_text(self, texts: Sequence[str]) -> list[Tensor]:
        length = self.model.config.text_config.max_position_embeddings
        ids = self.tokenizer(list(texts)).input_ids
        self.refuse_overlong(texts, ids, length)
        # SigLIP attends to its padding and reads the last position; less padding ruins the vector.
        padded = self.tokenizer.pad(
            {"input_ids": ids}, padding="max_length", max_length=length, return_tensors="pt"
        ).input_ids
        return list(self.model.text_model(padded.to(self.device)).pooler_output[:, None])


def _region_readout(head: Any, tokens: Float[Tensor, "clip region width"]) -> Tensor:
    """What the pooling head would give if it attended to one region alone."""
    attention = head.attention
    weight, bias = attention.in_proj_weight.chunk(3)[2], attention.in_proj_bias.chunk(3)[2]
    values = attention.out_proj(linear(tokens, weight, bias))
    return values + head.mlp(head.layernorm(values))
