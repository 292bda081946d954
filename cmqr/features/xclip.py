"""X-CLIP: appearance, motion, regions and text, all in one space."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from jaxtyping import Float, UInt8
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention as attention

from cmqr.features.int8 import project
from cmqr.features.pretrained import Pretrained
from cmqr.features.token_tree import TokenTree
from cmqr.features.towers import attended, fed_forward, join_heads, split_heads, through

# X-CLIP was trained with ImageNet's statistics, not CLIP's.
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class XClip(Pretrained):
    """Takes any number of frames a clip, of any size, where the stock model insists on eight."""

    def encode_clips(self, frames: UInt8[Tensor, "clip frame height width 3"]) -> dict[str, Tensor]:
        clips, count = frames.shape[:2]
        vision = self.model.vision_model
        pixels = self.pixels(frames.flatten(0, 1), MEAN, STD).to(self.dtype)
        tokens = vision.pre_layernorm(vision.embeddings(pixels, interpolate_pos_encoding=True))
        *early, last = vision.encoder.layers
        for layer in early:
            tokens = fed_forward(layer, self._attend(layer, tokens, count))
        regions = _region_readout(last, tokens.unflatten(0, (clips, count))[:, count // 2])
        summary = fed_forward(last, self._attend(last, tokens, count)[:, 0])

        appearance = self._project(summary).unflatten(0, (clips, count))
        expected = self.model.mit.position_embedding.shape[1]
        repeated = appearance[:, torch.arange(expected) * count // expected]
        return {
            "appearance": appearance,
            "motion": self.model.mit(repeated).pooler_output,
            "regions": self._project(regions),
        }

    def encode_text(self, texts: Sequence[str]) -> list[Tensor]:
        ids = self.tokenizer(list(texts)).input_ids
        self.refuse_overlong(texts, ids, self.model.config.text_config.max_position_embeddings)
        text, tree = self.model.text_model, TokenTree.of(ids, self.device)
        # As a column, since transformers refuses a row that is longer than a text may be.
        tokens = text.embeddings(tree.pieces[:, None], tree.places[:, None]).transpose(0, 1)
        tokens = through(text.encoder.layers, tokens, partial(attention, attn_mask=tree.sees))
        # A text is read at its end mark, which is the highest piece.
        ends = [path[each.index(max(each))] for each, path in zip(ids, tree.paths, strict=True)]
        return list(self.model.text_projection(text.final_layer_norm(tokens[0, ends]))[:, None])

    def _attend(self, layer: Any, tokens: Float[Tensor, "frame token width"], count: int) -> Tensor:
        """A layer's attention, with the message token that the frames of one clip exchange."""
        message = layer.message_fc(tokens[:, 0].contiguous()).unflatten(0, (-1, count))
        message = message + layer.message_attn(layer.message_ln(message))[0]
        joined = torch.cat([tokens, message.flatten(0, 1)[:, None]], dim=1)
        return tokens + attended(layer, joined, self.attend)[:, :-1]

    def _project(self, tokens: Tensor) -> Tensor:
        projected: Tensor = self.model.visual_projection(
            self.model.vision_model.post_layernorm(tokens)
        )
        return projected


def _region_readout(layer: Any, tokens: Float[Tensor, "clip token width"]) -> Tensor:
    """Query-query attention with no residual and no MLP.

    The ordinary patch tokens match a noun best on the background; these match it on the object.
    """
    own, normed = layer.self_attn, layer.layer_norm1(tokens)
    queries, values = (
        split_heads(part, own.num_heads) for part in project(normed, own.q_proj, own.v_proj)
    )
    mixed = join_heads(attention(queries, queries, values))
    regions: Tensor = own.out_proj(mixed)[:, 1:]
    return regions
