"""A tiny encoder for the crossroads world, which needs no download."""

import torch
from jaxtyping import UInt8
from torch import Tensor
from torch.nn.functional import adaptive_avg_pool2d

from cmqr.features.encoder import Encoder

LEVELS = 4
GRID = 3


class PixelEncoder(Encoder):
    """How much of each colour lies in each ninth of the frame, and how much of it moved."""

    def encode_clips(self, frames: UInt8[Tensor, "clip frame height width 3"]) -> dict[str, Tensor]:
        clips, count = frames.shape[:2]
        # Each channel is shared between its two nearest levels, so that compression moves little.
        scaled = frames.to(self.device).flatten(0, 1).permute(3, 0, 1, 2) * ((LEVELS - 1) / 255)
        levels = torch.arange(LEVELS, device=self.device)[:, None, None]
        red, green, blue = (1 - (scaled[:, :, None] - levels).abs()).relu()
        colours = (red[:, :, None, None] * green[:, None, :, None] * blue[:, None, None]).flatten(
            1, 3
        )
        amounts = adaptive_avg_pool2d(colours, GRID).flatten(1).unflatten(0, (clips, count))
        moved = amounts.amax(1) - amounts.amin(1)
        return {"appearance": _soften(amounts), "motion": _soften(moved)}


def _soften(amounts: Tensor) -> Tensor:
    """A root, so that a small object is not lost beside the road."""
    return (amounts + 1e-3).sqrt()
