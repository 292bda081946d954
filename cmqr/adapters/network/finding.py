"""How well each part of a long video fits a question, by the backbones' own cosines.

The selector was taught to choose among the clips of one video. Among many videos it finds the
right one less often than these cosines do.
"""

from collections.abc import Sequence
from functools import partial

import torch

from cmqr.explain.searching import Fits
from cmqr.features.backbone import Backbone
from cmqr.features.skimming import Skim
from cmqr.model import Network
from cmqr.support.recent import Recent
from cmqr.video import VideoFile

FEWEST_LOOKS, MOST_LOOKS, GLANCES_A_LOOK = 8, 24, 6
"""How many of the best glances get a second look."""
LOOK_SHARE = 0.6
UNCONFIRMED = 0.5
"""A glance that got no second look is taken to have matched that look this much as well."""
HALF_FIT, SPREAD = 0.15, 0.05
"""The cosine that is a fit of a half, and the logistic curve's scale around it."""


class CosineFinder:
    """Both sides are centred on the checkpoint's training means, which removes what every
    question, and every frame, has in common."""

    def __init__(self, backbone: Backbone, network: Network) -> None:
        self.backbone, self.network = backbone, network
        self._skims = Recent[Skim](32)

    def skim(self, source: VideoFile) -> Skim:
        return self._skims.get(source.key, partial(self.backbone.skimmer.skim, source))

    def has_skimmed(self, source: VideoFile) -> bool:
        return source.key in self._skims

    @torch.no_grad()
    def fits(self, source: VideoFile, words: Sequence[str]) -> Fits:
        self.backbone.language.check(" ".join(words))
        question = self._centred("sentence", self.backbone.language.questions([words]).sentence[0])
        skim = self.skim(source)
        split = skim.glances.shape[1]
        match = self._centred("appearance", skim.glances) @ question[:split] / split
        if self.backbone.config.key_frame is not None:
            count = min(max(len(match) // GLANCES_A_LOOK, FEWEST_LOOKS), MOST_LOOKS)
            best = match.argsort(descending=True, stable=True)[:count].sort()[0]
            looks = self.backbone.skimmer.look_again(source, skim.frames[best.numpy()].tolist())
            second = UNCONFIRMED * match
            second[best] = self._centred("key_frame", looks) @ question[split:] / looks.shape[1]
            match = match.lerp(second, LOOK_SHARE)
        fits = torch.sigmoid((match.double() - HALF_FIT) / SPREAD)
        return Fits(skim.survey, fits[skim.glance_of].numpy())

    def _centred(self, name: str, vectors: torch.Tensor) -> torch.Tensor:
        return self.network.centring(name).forward(vectors.float().to(self.backbone.device)).cpu()
