"""A word's match with regions, on a grid whose answer is known."""

import pytest
import torch

from cmqr.features.records import Features
from cmqr.model.config import ModelConfig, Shapes
from cmqr.model.region_match import RegionMatch

SIDE = 5
SHAPES = Shapes(clips=1, frames=1, widths={"sentence": 2}, aligned=True, answers=0)
WORD = torch.tensor([[[1.0, 1.0]]])
"""Its first part is what every thing has, and its second is its own."""


def best_region(regions, **settings):
    match = RegionMatch(ModelConfig(**settings), SHAPES).eval()
    match.typical.copy_(torch.tensor([1.0, 0.0]))
    unused = torch.zeros(1, 1, 1, 2), torch.zeros(1, 1, 2)
    features = Features(*unused, regions=regions.view(1, 1, -1, 2))
    return divmod(int(match(features, WORD, None).argmax()), SIDE)


@pytest.mark.parametrize(("contrast", "best"), [(0, (0, 0)), (0.5, (3, 3))])
def test_with_contrast_the_thing_beats_a_region_that_looks_like_anything(contrast, best):
    regions = torch.zeros(SIDE, SIDE, 2)
    regions[0, 0, 0], regions[3, 3, 1] = 1.0, 0.7
    assert best_region(regions, contrast=contrast, neighbours=0) == best


@pytest.mark.parametrize(("neighbours", "best"), [(0, (0, 1)), (0.8, (3, 2))])
def test_with_its_neighbours_a_broad_match_beats_a_speck(neighbours, best):
    regions = torch.zeros(SIDE, SIDE, 2)
    regions[2:5, 1:4, 1] = 0.6
    regions[0, 1, 1], regions[3, 2, 1] = 1.0, 0.8
    assert best_region(regions, neighbours=neighbours) == best
