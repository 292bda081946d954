"""Under causal attention, texts that begin alike can share the tokens of that beginning."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import torch
from jaxtyping import Bool, Int
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence


@dataclass(frozen=True, eq=False)
class TokenTree:
    """Several texts as one row of tokens, each of which sees only its own text so far."""

    pieces: Int[Tensor, " token"]
    places: Int[Tensor, " token"]
    sees: Bool[Tensor, "token token"]
    paths: list[list[int]]
    """Each text's tokens."""

    @classmethod
    def of(cls, texts: Sequence[Sequence[int]], device: torch.device) -> Self:
        numbers: dict[tuple[int, ...], int] = {}
        paths = [
            [numbers.setdefault(tuple(text[: n + 1]), len(numbers)) for n in range(len(text))]
            for text in texts
        ]
        related = torch.zeros(len(numbers), len(numbers), dtype=torch.bool)
        for path in map(torch.tensor, paths):
            related[path[:, None], path] = True
        pieces, places = torch.tensor([[each[-1], len(each) - 1] for each in numbers]).to(device).T
        return cls(pieces, places, related.tril().to(device), paths)


def side_by_side(
    trees: Sequence[TokenTree],
) -> tuple[Int[Tensor, "row token"], Int[Tensor, "row token"], Bool[Tensor, "row 1 token token"]]:
    """Their pieces, places and what each token sees. A token of padding sees only itself."""
    pieces = pad_sequence([tree.pieces for tree in trees], batch_first=True)
    places = pad_sequence([tree.places for tree in trees], batch_first=True)
    sees = torch.eye(pieces.shape[1], device=pieces.device).bool().repeat(len(trees), 1, 1, 1)
    for row, tree in zip(sees, trees, strict=True):
        row[0, : len(tree.sees), : len(tree.sees)] = tree.sees
    return pieces, places, sees
