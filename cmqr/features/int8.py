"""Frozen linear layers in 8-bit integers, on oneDNN's kernels, which come with torch.

A transformer's activations have a few channels far larger than the rest, and rounding to one scale
wipes the rest out. So inputs and weights are both turned by a Hadamard matrix first, which spreads
each channel over its block and leaves their product as it was. That needs no sample data.
"""

from collections.abc import Callable, Mapping
from functools import cache, partial, reduce
from typing import Any, cast

import torch
from jaxtyping import Float, UInt8
from torch import Tensor, nn
from torch.nn.functional import pad

from cmqr.support.progress import stop_if_abandoned

FORMAT = 1
"""Raise it when `round_weights` gives other numbers: what was cached is made again."""
BLOCK = 32
HADAMARD = reduce(torch.kron, [torch.tensor([[1.0, 1.0], [1.0, -1.0]])] * (BLOCK.bit_length() - 1))
FEW_BLOCKS = 4096
"""For a sentence, starting each operation is the cost. For a picture, it is the memory moved."""
LARGEST_WEIGHT = 64
"""Seven bits. With eight, AVX2 overflows the 16 bits in which it adds two products."""
ZERO = 128
STEPS = torch.tensor(ZERO - 1.0)
PARTS = ("weights", "scale", "offset")

Rounded = tuple[UInt8[Tensor, "token width"], Float[Tensor, "token 1"]]
"""Whole numbers around `ZERO`, and what one step is worth in each token."""


def _turned(rows: Tensor) -> tuple[Float[Tensor, "row width"], Float[Tensor, "row 1"]]:
    """The rows after the turn, and the largest size in each."""
    if lacking := -rows.shape[-1] % BLOCK:
        rows = pad(rows, (0, lacking))
    blocks, width = rows.detach().reshape(-1, BLOCK), rows.shape[-1]
    if blocks.shape[0] < FEW_BLOCKS:
        turned = blocks.mm(HADAMARD).view(-1, width)
        largest = turned.abs().amax(1, keepdim=True)
    else:
        turned = torch.ops.mkldnn._linear_pointwise(blocks, HADAMARD, None, "none", [], "")
        turned = turned.view(-1, width)
        largest = torch.maximum(turned.amax(1, keepdim=True), -turned.amin(1, keepdim=True))
    return turned, largest.clamp_(min=1e-20)


@cache
def _zeros(width: int) -> Float[Tensor, " width"]:
    """With half a step, since the cast rounds down. Only a whole row has a vector kernel."""
    return torch.full((width,), ZERO + 0.5)


def _round_tokens(tokens: Tensor) -> Rounded:
    """Each token has a step of its own, so that no token's rounding depends on another."""
    turned, largest = _turned(tokens)
    step = largest.div_(STEPS)
    torch.addcdiv(_zeros(turned.shape[1]), turned, step, out=turned)
    # The cast straight to bytes has no vector kernel.
    return turned.short().byte(), step


def round_weights(weights: Mapping[str, Float[Tensor, "outputs inputs"]]) -> dict[str, Tensor]:
    """What `matrices` takes, as tensors that can be stored."""
    rounded: dict[str, Tensor] = {}
    for name, matrix in weights.items():
        turned, largest = _turned(matrix)
        step = largest / LARGEST_WEIGHT
        whole, scale = turned.div_(step).round_(), step[:, 0] / BLOCK
        parts = whole.to(torch.int8), scale, -ZERO * whole.sum(1) * scale
        rounded |= {f"{name}:{part}": each for part, each in zip(PARTS, parts, strict=True)}
    return rounded


class Matrix:
    """Rounded weights, laid out for this CPU's kernel."""

    def __init__(self, weights: Tensor, scale: Tensor, offset: Tensor) -> None:
        packed = torch.ops.onednn.qlinear_prepack(weights, None)
        self._weights = packed, scale.clone(), torch.zeros(len(scale), dtype=torch.long)
        self._offset = offset.clone()

    def times(self, tokens: Rounded, bias: Tensor | None = None) -> Float[Tensor, "token outputs"]:
        whole, step = tokens
        found = torch.ops.onednn.qlinear_pointwise.default(
            whole, 1.0, 0, *self._weights, self._offset, 1.0, 0, torch.float32, "none", [], ""
        )
        return found.mul_(step) if bias is None else torch.addcmul(bias, found, step, out=found)


def matrices(rounded: Mapping[str, Tensor]) -> dict[str, Matrix]:
    names = {key.partition(":")[0] for key in rounded}
    return {name: Matrix(*(rounded[f"{name}:{part}"] for part in PARTS)) for name in names}


class Int8Linear(nn.Module):
    """Stands in for a frozen `nn.Linear`. Only gradients ask for the `transposed` matrix."""

    def __init__(self, layer: nn.Linear, matrix: Matrix, transposed: Callable[[], Matrix]) -> None:
        super().__init__()
        self.weight, self.bias = layer.weight, layer.bias
        self.matrix, self.transposed = matrix, transposed

    def forward(self, tokens: Tensor) -> Tensor:
        return project(tokens, self)[0]


def linear_layers(model: nn.Module) -> dict[str, nn.Linear]:
    """Those that can be replaced. torch's attention reads its own subclass's weights directly."""
    return {name: each for name, each in model.named_modules() if type(each) is nn.Linear}


def install(
    model: nn.Module, forward: Mapping[str, Matrix], backward: Callable[[], Mapping[str, Matrix]]
) -> None:
    """Puts the matrices in place of the linear layers that they are named for."""
    for name, layer in linear_layers(model).items():
        transposed = partial(lambda name: backward()[name], name)
        model.set_submodule(name, Int8Linear(layer, forward[name], transposed))


class _AsIfExact(torch.autograd.Function):
    """Rounding has no slope, so the gradient is that of the plain product."""

    @staticmethod
    def forward(context: Any, tokens: Tensor, layer: Int8Linear, product: Tensor) -> Tensor:
        context.layer = layer
        return product

    @staticmethod
    def backward(context: Any, slope: Tensor) -> tuple[Tensor, None, None]:
        stop_if_abandoned()
        found = context.layer.transposed().times(_round_tokens(slope))
        return found.view(*slope.shape[:-1], -1), None, None


def project(tokens: Tensor, *layers: nn.Module) -> list[Tensor]:
    """Several linear layers' outputs for the same tokens, which are rounded only once."""
    if not isinstance(layers[0], Int8Linear):
        return [layer(tokens) for layer in layers]
    rounded, found = _round_tokens(tokens), []
    followed = tokens.requires_grad and torch.is_grad_enabled()
    for layer in cast(tuple[Int8Linear, ...], layers):
        product = layer.matrix.times(rounded, layer.bias).view(*tokens.shape[:-1], -1)
        found.append(_AsIfExact.apply(tokens, layer, product) if followed else product)
    return found
