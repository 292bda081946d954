"""The answer's evidence: its gradient through gates on what the reader sees."""

from dataclasses import replace
from typing import TYPE_CHECKING

import torch
from jaxtyping import Float
from torch import Tensor
from torch.nn.functional import softplus

from cmqr.features.records import Features, Text
from cmqr.features.scene_reader import Response
from cmqr.inference.predictor import clips_of
from cmqr.model import Overrides

if TYPE_CHECKING:
    from cmqr.adapters.network.probe import NetworkProbe

FADE, LOPSIDED = 3.0, 4.0
BLUR = 1 / 12
"""The evidence is smoothed by a Gaussian whose deviation is this share of the frame's side."""


class Gated:
    """The answer's log-probability with the scene held, as a function of the inputs and of gates
    on what the reader sees."""

    def __init__(self, probe: NetworkProbe, answer: str) -> None:
        self.probe, self.answer = probe, answer
        selection = probe.trace.selection
        self.scene = clips_of(selection.mask[:1])[0] if selection else ()
        self.overrides: Overrides = replace(
            probe.overrides, selection=selection.mask[:1] if selection else None
        )

    def owners(self) -> Float[Tensor, "picture copy"]:
        """Each picture that was read, as a mean over the scene's clips that show it."""
        probe = self.probe
        assert probe.prompt is not None
        shows = [
            [
                float(clip in self.scene and own == picture)
                for clip, own in enumerate(probe.pictures)
            ]
            for picture in probe.prompt.pictures
        ]
        owners = torch.tensor(shows, device=probe.device)
        return owners / owners.sum(1, keepdim=True)

    def __call__(
        self,
        features: Features,
        text: Text,
        words: Float[Tensor, "step word"] | None,
        patches: Float[Tensor, "step picture patch"] | None,
    ) -> Float[Tensor, " step"]:
        probe = self.probe

        def respond(scenes: list[tuple[int, ...]]) -> list[Response | None]:
            if probe.reader is None or probe.prompt is None or patches is None:
                return [None] * len(scenes)
            return list(probe.reader.gated(probe.prompt, patches, words))

        return probe.predict(features, text, self.overrides, respond).answers.log_prob(self.answer)


def evidence(probe: NetworkProbe, answer: str) -> Float[Tensor, "clip row column"] | None:
    """Where the answer's log-probability rises with the reader's attention.

    Slopes keep their signs until they are smoothed, so that noise cancels. The map sums to 1
    over the scene, and is 0 on the clips that were not read.
    """
    if probe.reader is None or probe.prompt is None:
        return None
    gated, side = Gated(probe, answer), probe.reader.grid
    gates = torch.ones(1, len(probe.prompt.pictures), 1 + side**2, device=probe.device)
    with torch.enable_grad():
        score = gated(probe.features, probe.text, None, gates.requires_grad_())
        (slopes,) = torch.autograd.grad(score.sum(), gates)
    grids = _smoothed(slopes[0, :, 1:].view(-1, side, side))
    # A rival may name the same thing more finely, as "wolf" does a dog. More attention to the thing
    # then lowers the answer, and what little rises is noise: there the slopes' sizes say where.
    if -grids.min() > LOPSIDED * grids.max():
        grids = grids.abs()
    # Slopes below zero fade out and keep their order, where a cut at zero would leave ties.
    grids = softplus(FADE * grids / grids.square().mean().sqrt().clamp(min=1e-30))
    by_clip = probe.shown(torch.einsum("pc,prk->crk", gated.owners(), grids))
    return (by_clip / by_clip.sum().clamp(min=1e-30)).cpu()


def _smoothed(grids: Float[Tensor, "picture side side"]) -> Float[Tensor, "picture side side"]:
    places = torch.arange(grids.shape[1], device=grids.device) / (BLUR * grids.shape[1])
    blur = (-((places[:, None] - places) ** 2) / 2).softmax(1)
    return blur @ grids @ blur.T
