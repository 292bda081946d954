"""Integrated Gradients, and the answer's evidence. Both pass through any reader."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING

import torch
from captum.attr import IntegratedGradients as CaptumGradients
from jaxtyping import Float
from torch import Tensor
from torch.nn.functional import interpolate, softplus

from cmqr.explain.describing import listed
from cmqr.explain.explanation import IntegratedGradients
from cmqr.features.records import BULKY, Features, Text
from cmqr.features.scene_reader import Response
from cmqr.inference.predictor import clips_of
from cmqr.model import Overrides

if TYPE_CHECKING:
    from cmqr.adapters.network.probe import NetworkProbe

BASELINE = "the average training clip and the average training word, with the selection held fixed"
READER_BASELINE = ", and the reader given masked words and no patches"
STEPS, READER_STEPS = (24, 96), (16, 48)
GOOD_ENOUGH, READER_GOOD_ENOUGH = 0.03, 0.1
"""A step through the reader costs far more, and the shares settle long before their sum does."""
STEPS_AT_ONCE = 24
WORDS_AT_ONCE = 64
"""Over all the steps in one batch of the reader's, whose memory grows with them."""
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


class Path:
    """The line from the baseline to the input, with a gate for each word, clip and region.

    A gate scales its vectors' distance from the mean, so its attribution is the sum of theirs.
    """

    def __init__(self, probe: NetworkProbe, answer: str) -> None:
        self.probe, self.gated = probe, Gated(probe, answer)
        regions, self.copies = probe.features.regions, probe.features.motion.shape[1]
        grounded = regions is not None and probe.trace.whole.coattention
        self.side = math.isqrt(regions.shape[2]) if regions is not None and grounded else 0
        self.sizes = [1, len(probe.kept_words), self.copies, self.copies * self.side**2]

    def __call__(self, gates: Float[Tensor, "step gate"]) -> Float[Tensor, " step"]:
        probe = self.probe
        sentence, words, clips, regions = gates.split(self.sizes, dim=1)

        def moved(name: str, part: Tensor, gate: Tensor) -> Tensor:
            mean = probe.network.centring(name).mean
            return torch.addcmul(
                mean, part - mean, gate.reshape(*gate.shape, *[1] * (part.ndim - gate.ndim))
            )

        def on_grid(cells: int) -> Float[Tensor, "step copy cell"]:
            if not self.side:
                return clips[..., None].expand(-1, -1, cells)
            grids = regions.unflatten(1, (self.copies, self.side, self.side))
            return interpolate(grids, math.isqrt(cells), mode="nearest-exact").flatten(2)

        parts = {
            name: moved(name, part, on_grid(part.shape[2]) if name in BULKY else clips)
            for name, part in probe.features.parts().items()
        }
        text = replace(
            probe.text,
            words=moved("words", probe.text.words, words),
            sentence=moved("sentence", probe.text.sentence, sentence),
            present=probe.text.present.expand(len(gates), -1),
        )
        patches = None
        if probe.reader is not None and probe.prompt is not None:
            by_clip = torch.cat([clips[..., None], on_grid(probe.reader.grid**2)], dim=2)
            patches = self.gated.owners() @ by_clip
        return self.gated(Features(**parts), text, words, patches)


def integrated_gradients(
    probe: NetworkProbe, answer: str, at_once: int = STEPS_AT_ONCE
) -> IntegratedGradients:
    """Takes more steps if the first few leave too large an error."""
    path, reads = Path(probe, answer), probe.prompt is not None
    ones = torch.ones(1, sum(path.sizes), device=probe.device)
    if reads:
        at_once = min(at_once, max(1, WORDS_AT_ONCE // len(probe.kept_words)))
    with torch.no_grad():
        at_input, at_baseline = path(torch.cat([ones, 0 * ones])).tolist()
    difference = at_input - at_baseline
    for steps in READER_STEPS if reads else STEPS:
        shares = CaptumGradients(path).attribute(
            ones, 0 * ones, n_steps=steps, internal_batch_size=at_once
        )
        error = abs(float(shares.sum()) - difference)
        if error <= (READER_GOOD_ENOUGH if reads else GOOD_ENOUGH) * abs(difference):
            break
    sentence, words, clips, regions = shares[0].split(path.sizes)
    regions = probe.shown(regions.view(path.copies, path.side, path.side))
    return IntegratedGradients(
        baseline=BASELINE + READER_BASELINE * reads,
        words=listed(probe.by_word(words)),
        whole_question=listed(sentence[0]),
        clips=listed(probe.shown(clips) + regions.sum((1, 2))),
        regions=listed(regions) if path.side else None,
        score_difference=difference,
        convergence_error=error,
        steps=steps,
    )
