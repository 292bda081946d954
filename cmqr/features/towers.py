"""The transformer that X-CLIP's, SigLIP's and BLIP's towers have in common.

Its parts have the names that the published weights have. It is written out so that int8 rounds a
layer's input once for three projections, so that each tower can choose its attention, and so that a
command need not import transformers, which takes longer than an answer.
"""

from collections.abc import Callable
from functools import partial
from typing import Literal

from jaxtyping import Float
from pydantic import BaseModel
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention, silu

from cmqr.features.int8 import project

Attend = Callable[..., Tensor]
"""From queries, keys and values, as [..., head, token, width], to what each query gathers.
`attn_mask` is added to the scores."""
Tokens = Float[Tensor, "batch token width"]
ALL = slice(None)


def split_heads(tokens: Tensor, heads: int) -> Tensor:
    return tokens.unflatten(-1, (heads, -1)).transpose(-2, -3)


def join_heads(heads: Tensor) -> Tensor:
    return heads.transpose(-2, -3).flatten(-2)


def in_two_products(
    queries: Tensor, keys: Tensor, values: Tensor, attn_mask: Tensor | None = None
) -> Tensor:
    """On a CPU the fused kernel does not use bf16 instructions, and two plain products do."""
    scores = (queries * queries.shape[-1] ** -0.5).bfloat16() @ keys.bfloat16().mT
    if attn_mask is not None:
        scores += attn_mask.bfloat16()
    return (scores.softmax(-1) @ values.bfloat16()).to(queries.dtype)


class _QuickGelu(nn.Module):
    """x·sigmoid(1.702x), with no copy of x."""

    def forward(self, inputs: Tensor) -> Tensor:
        return silu(inputs.mul_(1.702), inplace=True).div_(1.702)


Activation = Literal["gelu", "gelu_pytorch_tanh", "quick_gelu"]
ACTIVATIONS: dict[Activation, Callable[[], nn.Module]] = {
    "gelu": nn.GELU,
    "gelu_pytorch_tanh": partial(nn.GELU, "tanh"),
    "quick_gelu": _QuickGelu,
}


class Sizes(BaseModel):
    """A tower's part of a config.json, which leaves out what its architecture has by default."""

    hidden_size: int = 768
    intermediate_size: int = 3072
    num_hidden_layers: int = 12
    num_attention_heads: int = 12
    hidden_act: Activation = "gelu"
    layer_norm_eps: float = 1e-5

    def norm(self) -> nn.LayerNorm:
        return nn.LayerNorm(self.hidden_size, self.layer_norm_eps)

    def square(self) -> nn.Linear:
        return nn.Linear(self.hidden_size, self.hidden_size)


class Mlp(nn.Module):
    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.fc1 = nn.Linear(sizes.hidden_size, sizes.intermediate_size)
        self.activation = ACTIVATIONS[sizes.hidden_act]()
        self.fc2 = nn.Linear(sizes.intermediate_size, sizes.hidden_size)

    def forward(self, tokens: Tensor) -> Tensor:
        return self.fc2(self.activation(self.fc1(tokens)))


class SelfAttention(nn.Module):
    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.heads = sizes.num_attention_heads
        self.q_proj, self.k_proj, self.v_proj, self.out_proj = (sizes.square() for _ in range(4))

    def forward(
        self, tokens: Tensor, attend: Attend = scaled_dot_product_attention, asking: slice = ALL
    ) -> Tensor:
        """What the `asking` tokens gather from all of them."""
        queries, keys, values = project(tokens, self.q_proj, self.k_proj, self.v_proj)
        parts = (split_heads(part, self.heads) for part in (queries[:, asking], keys, values))
        return self.out_proj(join_heads(attend(*parts)))


class Layer(nn.Module):
    def __init__(
        self, sizes: Sizes, attention: Callable[[Sizes], nn.Module] = SelfAttention
    ) -> None:
        super().__init__()
        self.layer_norm1, self.self_attn = sizes.norm(), attention(sizes)
        self.layer_norm2, self.mlp = sizes.norm(), Mlp(sizes)

    def attended(self, tokens: Tokens, attend: Attend, asking: slice = ALL) -> Tensor:
        """The `asking` tokens after attention."""
        return tokens[:, asking] + self.self_attn(self.layer_norm1(tokens), attend, asking)

    def fed_forward(self, tokens: Tokens) -> Tokens:
        """The tokens after the MLP. They are changed in place."""
        return tokens.add_(self.mlp(self.layer_norm2(tokens)))


class Stack[Each: Layer](nn.Module):
    def __init__(self, sizes: Sizes, layer: Callable[[Sizes], Each]) -> None:
        super().__init__()
        self.each = [layer(sizes) for _ in range(sizes.num_hidden_layers)]
        self.layers = nn.ModuleList(self.each)

    def forward(
        self, tokens: Tokens, attend: Attend = scaled_dot_product_attention, wanted: slice = ALL
    ) -> Tensor:
        """The `wanted` tokens after the last layer."""
        for layer in self.each:
            asking = wanted if layer is self.each[-1] else ALL
            tokens = layer.fed_forward(layer.attended(tokens, attend, asking))
        return tokens
