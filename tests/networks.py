"""Small networks with random weights, and inputs for them."""

import torch

from cmqr.features.records import Features, Text
from cmqr.model import ModelConfig, Shapes, build

WIDTHS = {
    "appearance": 15,
    "motion": 15,
    "key_frame": 6,
    "regions": 15,
    "key_regions": 6,
    "words": 15,
    "sentence": 21,
}
KINDS = {
    "shipped": {},
    "ordered": {"selector": "ordered", "absence": True},
    "paper": {"k": 1, "dictionary_draw": "random", "coattention_layers": 0, "depth": 2},
    "dcn": {"network": "dcn", "coattention_layers": 3},
}


def network(kind="shipped", **settings):
    torch.manual_seed(0)
    config = ModelConfig(
        width=8, heads=2, coattention_heads=2, dictionary_size=5, **KINDS[kind] | settings
    )
    shapes = Shapes(
        clips=8,
        frames=2,
        widths=WIDTHS,
        aligned=kind in ("shipped", "ordered"),
        answers=7,
        tasks=("open", "choice", "count"),
    )
    built = build(config, shapes).eval()
    with torch.no_grad():
        # Some layers start at zero, which would hide a leak through them.
        for weights in built.parameters():
            weights += 0.2 * torch.randn_like(weights)
        built.head.answer_vectors.normal_()
        if getattr(built, "lexicon", None):
            built.lexicon.map.normal_()
    return built


def inputs(batch=2, seed=1):
    torch.manual_seed(seed)
    shapes = ((2, 15), (15,), (6,), (4, 15), (9, 6))
    features = Features(*(torch.randn(batch, 8, *shape) for shape in shapes))
    return features, Text(
        torch.randn(batch, 5, 15), torch.randn(batch, 21), torch.ones(batch, 5, dtype=torch.bool)
    )


def mask(*clips):
    return torch.tensor([[float(clip in clips) for clip in range(8)]])
