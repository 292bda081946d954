"""How well each part of a long video fits a question, by the backbones' own cosines.

The constants were chosen on the training and validation videos.
"""

from collections.abc import Sequence
from functools import partial

import torch
from jaxtyping import Float
from torch import Tensor

from cmqr.explain.searching import Fits
from cmqr.features.backbone import Backbone
from cmqr.features.skimming import BATCH, Seen, Skim
from cmqr.model import Network
from cmqr.support.recent import Recent
from cmqr.support.text import FUNCTION_WORDS
from cmqr.video import VideoFile

FEWEST_LOOKS, MOST_LOOKS, GLANCES_A_LOOK = 12, 24, 6
"""How many of the best glances get a second look."""
LOOK_SHARE, REGION_SHARE, BEST_REGIONS = 0.7, 0.6, 1 / 16
CONTRAST = 0.5
UNCONFIRMED = 0.5
"""A glance that got no second look is taken to have matched that look this much as well."""
HALF_FIT, SPREAD = 0.22, 0.05
"""The cosine that is a fit of a half, and the logistic curve's scale around it."""


class CosineFinder:
    """Both sides are centred on the checkpoint's training means, which removes what every
    question, and every frame, has in common."""

    def __init__(self, backbone: Backbone, network: Network) -> None:
        self.backbone, self.network = backbone, network
        self._skims = Recent[Skim](16)

    def skim(self, source: VideoFile) -> Skim:
        return self._skims.get(source.key, partial(self.backbone.skimmer.skim, source))

    def has_skimmed(self, source: VideoFile) -> bool:
        return source.key in self._skims

    @torch.no_grad()
    def fits(self, source: VideoFile, words: Sequence[str]) -> Fits:
        self.backbone.language.check(" ".join(words))
        # The text towers learnt from captions, and "a photo of a dog" finds more than a question.
        subject = " ".join([word for word in words if word not in FUNCTION_WORDS] or words)
        caption = self._caption(subject)
        skim = self.skim(source)
        split = skim.glances.whole.shape[1]
        match = self._match(skim.glances, caption[:split], "appearance", "regions")
        if self.backbone.config.key_frame is not None:
            count = min(max(len(match) // GLANCES_A_LOOK, FEWEST_LOOKS), MOST_LOOKS)
            best = match.argsort(descending=True, stable=True)[:count]
            looks = self.backbone.skimmer.look_again(source, skim, best.tolist())
            second = UNCONFIRMED * match
            second[best] = self._match(looks, caption[split:], "key_frame", "key_regions")
            match = match.lerp(second, LOOK_SHARE)
        fits = torch.sigmoid((match.double() - HALF_FIT) / SPREAD)
        return Fits(skim.survey, fits[skim.glance_of].numpy())

    def _caption(self, subject: str) -> Float[Tensor, " sentence"]:
        """Less a share of the mean answer's, as some frames look a bit like anything."""
        caption = self._centred("sentence", self.backbone.language.answers([subject])[0])
        if not self.network.shapes.answers:
            return caption
        return caption - CONTRAST * self._centred("sentence", self.network.head.centre.mean)

    def _match(
        self, seen: Seen, caption: Float[Tensor, " width"], whole: str, regions: str
    ) -> Float[Tensor, " frame"]:
        """Of each whole frame and of its best regions, so that a small thing is found too."""
        caption = caption / len(caption)
        match = self._centred(whole, seen.whole) @ caption
        if seen.regions is None:
            return match
        cosines = [self._centred(regions, batch) @ caption for batch in seen.regions.split(BATCH)]
        best = torch.cat(cosines).topk(max(int(seen.regions.shape[1] * BEST_REGIONS), 1)).values
        return match.lerp(best.mean(1), REGION_SHARE)

    def _centred(self, name: str, vectors: Tensor) -> Tensor:
        return self.network.centring(name).forward(vectors.float().to(self.backbone.device)).cpu()
