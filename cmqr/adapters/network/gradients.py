"""Integrated Gradients, which pass through any reader."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING

import torch
from captum.attr import IntegratedGradients as CaptumGradients
from jaxtyping import Float
from torch import Tensor
from torch.nn.functional import interpolate

from cmqr.adapters.network.evidence import Gated
from cmqr.explain.describing import listed
from cmqr.explain.explanation import IntegratedGradients
from cmqr.features.records import BULKY, Features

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
