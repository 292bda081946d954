"""A ResNet read at four depths, for DCN."""

import torch
from jaxtyping import UInt8
from torch import Tensor
from torch.nn.functional import adaptive_max_pool2d, rms_norm

from cmqr.features.stock import Stock

MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class ResNet(Stock):
    """A region is the four depths side by side, each max-pooled to the deepest one's grid."""

    unused = ("num_batches_tracked",)

    def encode_clips(self, frames: UInt8[Tensor, "clip frame height width 3"]) -> dict[str, Tensor]:
        clips, count = frames.shape[:2]
        pixels = self.pixels(frames.flatten(0, 1), MEAN, STD).to(self.dtype)
        output = self.model(pixels, output_hidden_states=True)
        depths = [maps[count // 2 :: count].float() for maps in output.hidden_states[1:]]
        grid = depths[-1].shape[-2:]
        pooled = [adaptive_max_pool2d(maps, grid).flatten(2).mT for maps in depths]
        appearance = output.pooler_output.view(clips, count, -1)
        return {
            "appearance": appearance,
            "motion": appearance.mean(1),
            "regions": torch.cat([rms_norm(maps, maps.shape[-1:]) for maps in pooled], dim=-1),
        }
