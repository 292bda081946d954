"""How pictures and word pieces enter a tower."""

import math

import torch
from jaxtyping import Float, Int
from torch import Tensor, nn
from torch.nn.functional import interpolate, linear

from cmqr.features.towers import ALL, Attend, Layer, Sizes, Stack
from cmqr.support.recent import Recent


class VisionSizes(Sizes):
    image_size: int = 224
    patch_size: int = 16

    @property
    def patches(self) -> int:
        return (self.image_size // self.patch_size) ** 2


class TextSizes(Sizes):
    vocab_size: int
    max_position_embeddings: int


def blank(*shape: int) -> nn.Parameter:
    """For weights that a file will give."""
    return nn.Parameter(torch.empty(shape))


class TextEmbeddings(nn.Module):
    def __init__(self, sizes: TextSizes) -> None:
        super().__init__()
        self.token_embedding = nn.Embedding(sizes.vocab_size, sizes.hidden_size)
        self.position_embedding = nn.Embedding(sizes.max_position_embeddings, sizes.hidden_size)

    def forward(
        self, pieces: Int[Tensor, "text token"], places: Int[Tensor, " token"]
    ) -> Float[Tensor, "text token width"]:
        return self.token_embedding(pieces) + self.position_embedding(places)


class TextTower(nn.Module):
    """X-CLIP's and SigLIP's."""

    def __init__(self, sizes: TextSizes) -> None:
        super().__init__()
        self.sizes, self.embeddings = sizes, TextEmbeddings(sizes)
        self.encoder, self.final_layer_norm = Stack(sizes, Layer), sizes.norm()

    def forward(
        self, pieces: Tensor, places: Tensor, attend: Attend, wanted: slice = ALL
    ) -> Float[Tensor, "text token width"]:
        return self.final_layer_norm(self.encoder(self.embeddings(pieces, places), attend, wanted))


class PatchEmbeddings(nn.Module):
    """A picture of any size as tokens: a summary, if the tower has one, then patches row by row."""

    class_embedding: nn.Parameter | None

    def __init__(
        self,
        sizes: VisionSizes,
        positions: nn.Embedding | nn.Parameter,
        summary: nn.Parameter | None = None,
        bias: bool = True,
    ) -> None:
        super().__init__()
        self.side = sizes.patch_size
        self.patch_embedding = nn.Conv2d(3, sizes.hidden_size, self.side, self.side, bias=bias)
        self.position_embedding, self.class_embedding = positions, summary
        self._by_grid = Recent[Tensor](4)

    def forward(
        self, pixels: Float[Tensor, "picture 3 rows columns"]
    ) -> Float[Tensor, "picture token width"]:
        # As a matrix product, the convolution takes half the time.
        patches = pixels.unfold(2, self.side, self.side).unfold(3, self.side, self.side)
        rows, columns = grid = patches.shape[2:4]
        flat = patches.permute(0, 2, 3, 1, 4, 5).flatten(3).flatten(1, 2)
        tokens = linear(flat, self.patch_embedding.weight.flatten(1), self.patch_embedding.bias)
        if self.class_embedding is not None:
            tokens = torch.cat([self.class_embedding.expand(len(tokens), 1, -1), tokens], dim=1)
        return tokens + self._by_grid.get(grid, lambda: self._positions(rows, columns))

    def _positions(self, rows: int, columns: int) -> Float[Tensor, "token width"]:
        table = self.position_embedding
        learnt = table.weight if isinstance(table, nn.Embedding) else table[0]
        side = math.isqrt(len(learnt) - (self.class_embedding is not None))
        summary, square = learnt.tensor_split([len(learnt) - side**2])
        planes = interpolate(square.T.view(1, -1, side, side), (rows, columns), mode="bicubic")
        return torch.cat([summary, planes[0].flatten(1).T])
