"""How well each word matches each region by the backbones' cosines: the co-attention's prior."""

import math

import torch
from jaxtyping import Float
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, interpolate

from cmqr.features.records import Features
from cmqr.model.config import ModelConfig, Shapes


class RegionMatch(nn.Module):
    """On the video encoder's grid, and averaged with the key frame encoder's where it has one."""

    typical: Tensor
    """The mean of everyday things' centred vectors, in one text tower and then the other."""

    def __init__(self, config: ModelConfig, shapes: Shapes) -> None:
        super().__init__()
        self.config = config
        typical = torch.zeros(shapes.widths["sentence"])
        self.register_buffer("typical", typical, persistent=config.contrast > 0)

    def forward(
        self,
        features: Features,
        words: Float[Tensor, "#batch word width"],
        key_words: Float[Tensor, "#batch word key"] | None,
    ) -> Float[Tensor, "#batch word clip_region"]:
        assert features.regions is not None
        config, split = self.config, words.shape[-1]
        common = config.contrast * self.typical
        cosines = _grids(words - common[:split], features.regions)
        if features.key_regions is not None and key_words is not None:
            second = _grids(key_words - common[split:], features.key_regions).float()
            second = interpolate(second, cosines.shape[-2:], mode="bilinear", antialias=True)
            cosines = (1 - config.key_share) * cosines + config.key_share * second
        if not self.training:
            around = avg_pool2d(cosines, 3, 1, 1, count_include_pad=False)
            cosines = (1 - config.neighbours) * cosines + config.neighbours * around
        return cosines.unflatten(1, (words.shape[1], -1)).flatten(2)


def _grids(words: Tensor, regions: Tensor) -> Float[Tensor, "batch word_clip row column"]:
    side = math.isqrt(regions.shape[2])
    cosines = torch.einsum("bwv,brv->bwr", words, regions.flatten(1, 2)) / regions.shape[3]
    return cosines.reshape(len(cosines), -1, side, side)
