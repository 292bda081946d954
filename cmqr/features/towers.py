"""The transformer layer that X-CLIP's, SigLIP's and BLIP's towers have in common.

The weights are transformers' own. The pass is written out so that int8 rounds a layer's input
once for its three projections, and so that each tower can choose its attention.
"""

from collections.abc import Callable, Iterable
from typing import Any

from jaxtyping import Float
from torch import Tensor, nn
from torch.nn.functional import silu

from cmqr.features.int8 import project

Attend = Callable[[Tensor, Tensor, Tensor], Tensor]
"""From queries, keys and values, as [..., head, token, width], to what each query gathers."""
Tokens = Float[Tensor, "batch token width"]


def split_heads(tokens: Tensor, heads: int) -> Tensor:
    return tokens.unflatten(-1, (heads, -1)).transpose(-2, -3)


def join_heads(heads: Tensor) -> Tensor:
    return heads.transpose(-2, -3).flatten(-2)


def in_two_products(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    """On a CPU the fused kernel does not use bf16 instructions, and two plain products do."""
    scores = (queries * queries.shape[-1] ** -0.5).bfloat16() @ keys.bfloat16().mT
    return (scores.softmax(-1) @ values.bfloat16()).to(queries.dtype)


def attended(layer: Any, tokens: Tokens, attend: Attend) -> Tokens:
    """What a layer's attention adds to the tokens."""
    own, normed = layer.self_attn, layer.layer_norm1(tokens)
    if hasattr(own, "qkv"):
        parts, output = own.qkv(normed).chunk(3, -1), own.projection
    else:
        parts, output = project(normed, own.q_proj, own.k_proj, own.v_proj), own.out_proj
    return output(join_heads(attend(*(split_heads(part, own.num_heads) for part in parts))))


def fed_forward(layer: Any, tokens: Tensor) -> Tensor:
    """The tokens after a layer's MLP. They are changed in place."""
    return tokens.add_(layer.mlp(layer.layer_norm2(tokens)))


def through(layers: Iterable[Any], tokens: Tokens, attend: Attend) -> Tokens:
    for layer in layers:
        tokens = fed_forward(layer, tokens + attended(layer, tokens, attend))
    return tokens


class _QuickGelu(nn.Module):
    """x·sigmoid(1.702x), with no copy of x."""

    def forward(self, inputs: Tensor) -> Tensor:
        return silu(inputs.mul_(1.702), inplace=True).div_(1.702)


def use_fast_activation(tower: Any) -> None:
    """The exact GELU is six times as fast on a CPU as the tanh form, and within 0.001 of it."""
    faster = {"gelu_pytorch_tanh": nn.GELU, "quick_gelu": _QuickGelu}
    if kind := faster.get(tower.config.hidden_act):
        for layer in tower.encoder.layers:
            layer.mlp.activation_fn = kind()
