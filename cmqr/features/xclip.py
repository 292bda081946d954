"""X-CLIP: appearance, motion, regions and text, all in one space."""

from collections.abc import Sequence
from functools import partial

import torch
from jaxtyping import Float, UInt8
from pydantic import BaseModel
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention as attention

from cmqr.features.embeddings import (
    PatchEmbeddings,
    TextSizes,
    TextTower,
    VisionSizes,
    blank,
)
from cmqr.features.int8 import project
from cmqr.features.pretrained import Pretrained
from cmqr.features.token_tree import TokenTree
from cmqr.features.towers import (
    Activation,
    Attend,
    Layer,
    SelfAttention,
    Sizes,
    Stack,
    join_heads,
    split_heads,
)

# X-CLIP was trained with ImageNet's statistics, not CLIP's.
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class _Vision(VisionSizes):
    patch_size: int = 32
    hidden_act: Activation = "quick_gelu"
    num_frames: int = 8
    mit_hidden_size: int = 512
    mit_intermediate_size: int = 2048
    mit_num_hidden_layers: int = 1
    mit_num_attention_heads: int = 8

    @property
    def across_frames(self) -> Sizes:
        own = self.model_dump()
        return Sizes(**own | {name[4:]: own[name] for name in own if name.startswith("mit_")})


class _Text(TextSizes):
    hidden_size: int = 512
    intermediate_size: int = 2048
    num_attention_heads: int = 8
    hidden_act: Activation = "quick_gelu"
    vocab_size: int = 49408
    max_position_embeddings: int = 77


class _Config(BaseModel):
    vision_config: _Vision = _Vision()
    text_config: _Text = _Text()
    projection_dim: int = 512


class _MessageLayer(Layer):
    """A layer with one more token, which the frames of one clip exchange."""

    self_attn: SelfAttention

    def __init__(self, sizes: Sizes) -> None:
        super().__init__(sizes)
        self.message_fc, self.message_ln = sizes.square(), sizes.norm()
        self.message_attn = SelfAttention(sizes)

    def forward(
        self, tokens: Float[Tensor, "frame token width"], count: int, attend: Attend, asking: slice
    ) -> Tensor:
        """`count` frames make a clip. The message is the last token."""
        message = self.message_fc(tokens[:, 0].contiguous()).unflatten(0, (-1, count))
        message = message + self.message_attn(self.message_ln(message))
        joined = torch.cat([tokens, message.flatten(0, 1)[:, None]], dim=1)
        return self.fed_forward(self.attended(joined, attend, asking))

    def regions(self, tokens: Float[Tensor, "clip token width"]) -> Tensor:
        """Query-query attention with no residual and no MLP.

        The ordinary patch tokens match a noun best on the background; these match it on the object.
        """
        own = self.self_attn
        parts = project(self.layer_norm1(tokens), own.q_proj, own.v_proj)
        queries, values = (split_heads(part, own.heads) for part in parts)
        return own.out_proj(join_heads(attention(queries, queries, values)))[:, 1:]


class _VisionTower(nn.Module):
    def __init__(self, sizes: _Vision) -> None:
        super().__init__()
        positions = nn.Embedding(1 + sizes.patches, sizes.hidden_size)
        self.embeddings = PatchEmbeddings(sizes, positions, blank(sizes.hidden_size), bias=False)
        self.pre_layernorm, self.post_layernorm = sizes.norm(), sizes.norm()
        self.encoder = Stack(sizes, _MessageLayer)

    def forward(
        self, pixels: Float[Tensor, "frame 3 rows columns"], count: int, attend: Attend
    ) -> tuple[Float[Tensor, "frame width"], Float[Tensor, "clip region width"]]:
        """Each frame's summary, and the regions of each clip's middle frame."""
        tokens = self.pre_layernorm(self.embeddings(pixels))
        *early, last = self.encoder.each
        for layer in early:
            tokens = layer(tokens, count, attend, slice(-1))
        summary = last(tokens, count, attend, slice(1))[:, 0]
        regions = last.regions(tokens[count // 2 :: count])
        return self.post_layernorm(summary), self.post_layernorm(regions)


class _AcrossFrames(nn.Module):
    """Its multi-frame integration transformer. Frames repeat to make up the number it knows."""

    def __init__(self, sizes: _Vision) -> None:
        super().__init__()
        self.position_embedding = blank(1, sizes.num_frames, sizes.mit_hidden_size)
        self.encoder = Stack(sizes.across_frames, Layer)

    def forward(self, frames: Float[Tensor, "clip frame width"]) -> Float[Tensor, "clip width"]:
        expected = self.position_embedding.shape[1]
        repeated = frames[:, torch.arange(expected) * frames.shape[1] // expected]
        return (self.encoder(repeated + self.position_embedding) + repeated).mean(1)


class _Model(nn.Module):
    def __init__(self, config: _Config) -> None:
        super().__init__()
        vision, text, shared = config.vision_config, config.text_config, config.projection_dim
        self.vision_model, self.mit = _VisionTower(vision), _AcrossFrames(vision)
        self.text_model = TextTower(text)
        self.visual_projection = nn.Linear(vision.hidden_size, shared, bias=False)
        self.text_projection = nn.Linear(text.hidden_size, shared, bias=False)


class XClip(Pretrained[_Model]):
    """Takes any number of frames a clip, of any size, where the stock model insists on eight."""

    def build(self, config: bytes) -> _Model:
        return _Model(_Config.model_validate_json(config))

    @property
    def vocabulary_size(self) -> int:
        return self.model.text_model.sizes.vocab_size

    def encode_clips(self, frames: UInt8[Tensor, "clip frame height width 3"]) -> dict[str, Tensor]:
        clips, count = frames.shape[:2]
        pixels = self.pixels(frames.flatten(0, 1), MEAN, STD).to(self.dtype)
        summary, regions = self.model.vision_model(pixels, count, self.attend)
        appearance = self.model.visual_projection(summary).unflatten(0, (clips, count))
        return {
            "appearance": appearance,
            "motion": self.model.mit(appearance),
            "regions": self.model.visual_projection(regions),
        }

    def encode_text(self, texts: Sequence[str]) -> list[Tensor]:
        tower, ids = self.model.text_model, [self.tokenizer.encode(text).ids for text in texts]
        self.refuse_overlong(texts, ids, tower.sizes.max_position_embeddings)
        tree = TokenTree.of(ids, self.device)
        tokens = tower(tree.pieces[None], tree.places, partial(attention, attn_mask=tree.sees))
        # A text is read at its end mark, which is the highest piece.
        ends = [path[each.index(max(each))] for each, path in zip(ids, tree.paths, strict=True)]
        return list(self.model.text_projection(tokens[0, ends])[:, None])
