"""Integrated Gradients, and the answer's evidence. Both pass through any reader."""

import math
from dataclasses import replace

import torch
from captum.attr import IntegratedGradients as CaptumGradients
from jaxtyping import Float
from torch import Tensor
from torch.nn.functional import avg_pool2d, interpolate

from cmqr.explain.explanation import IntegratedGradients
from cmqr.explain.inquiry import Inquiry
from cmqr.explain.views import by_word, listed
from cmqr.features.records import BULKY, Features, Text
from cmqr.features.scene_reader import Response
from cmqr.model import Controls
from cmqr.predictor import clips_of

BASELINE = "the average training clip and the average training word, with the selection held fixed"
READER_BASELINE = ", and the reader given masked words and no patches"
STEPS, READER_STEPS = (24, 96), (16, 48)
GOOD_ENOUGH = 0.03
STEPS_AT_ONCE = 24


class Gated:
    """The answer's log-probability with the scene held, as a function of the inputs and of gates
    on what the reader sees."""

    def __init__(self, inquiry: Inquiry, answer: str) -> None:
        self.inquiry, self.answer = inquiry, answer
        selection = inquiry.trace.selection
        self.scene = clips_of(selection.mask[:1])[0] if selection else ()
        self.controls: Controls = replace(
            inquiry.controls, selection=selection.mask[:1] if selection else None
        )

    def owners(self) -> Float[Tensor, "picture copy"]:
        """Each picture that was read, as a mean over the scene's clips that show it."""
        inquiry = self.inquiry
        assert inquiry.prompt is not None
        shows = [
            [
                float(clip in self.scene and own == picture)
                for clip, own in enumerate(inquiry.pictures)
            ]
            for picture in inquiry.prompt.pictures
        ]
        owners = torch.tensor(shows, device=inquiry.device)
        return owners / owners.sum(1, keepdim=True)

    def __call__(
        self,
        features: Features,
        text: Text,
        words: Float[Tensor, "step word"] | None,
        patches: Float[Tensor, "step picture patch"] | None,
    ) -> Float[Tensor, " step"]:
        inquiry = self.inquiry

        def respond(scenes: list[tuple[int, ...]]) -> list[Response | None]:
            if inquiry.reader is None or inquiry.prompt is None or patches is None:
                return [None] * len(scenes)
            return list(inquiry.reader.gated(inquiry.prompt, patches, words))

        return inquiry.predict(features, text, self.controls, respond).answers.log_prob(self.answer)


def evidence(inquiry: Inquiry, answer: str) -> Float[Tensor, "clip row column"] | None:
    """How much the answer's log-probability turns on the reader's attention to each patch.

    The map sums to 1 over the scene, and is 0 on the clips that were not read.
    """
    if inquiry.reader is None or inquiry.prompt is None:
        return None
    gated, side = Gated(inquiry, answer), inquiry.reader.grid
    gates = torch.ones(1, len(inquiry.prompt.pictures), 1 + side**2, device=inquiry.device)
    with torch.enable_grad():
        score = gated(inquiry.features, inquiry.text, None, gates.requires_grad_())
        (slopes,) = torch.autograd.grad(score.sum(), gates)
    grids = slopes[0, :, 1:].abs().view(-1, 1, side, side)
    grids = avg_pool2d(grids, 3, 1, 1, count_include_pad=False)[:, 0]
    by_clip = inquiry.shown(torch.einsum("pc,prk->crk", gated.owners(), grids))
    return (by_clip / by_clip.sum().clamp(min=1e-30)).cpu()


class Path:
    """The line from the baseline to the input, with a gate for each word, clip and region.

    A gate scales its vectors' distance from the mean, so its attribution is the sum of theirs.
    """

    def __init__(self, inquiry: Inquiry, answer: str) -> None:
        self.inquiry, self.gated = inquiry, Gated(inquiry, answer)
        regions, self.copies = inquiry.features.regions, inquiry.features.motion.shape[1]
        grounded = regions is not None and inquiry.trace.whole.coattention
        self.side = math.isqrt(regions.shape[2]) if regions is not None and grounded else 0
        self.sizes = [1, len(inquiry.kept_words), self.copies, self.copies * self.side**2]

    def __call__(self, gates: Float[Tensor, "step gate"]) -> Float[Tensor, " step"]:
        inquiry = self.inquiry
        sentence, words, clips, regions = gates.split(self.sizes, dim=1)

        def moved(name: str, part: Tensor, gate: Tensor) -> Tensor:
            mean = inquiry.network.centring(name).mean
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
            for name, part in inquiry.features.parts().items()
        }
        text = replace(
            inquiry.text,
            words=moved("words", inquiry.text.words, words),
            sentence=moved("sentence", inquiry.text.sentence, sentence),
            present=inquiry.text.present.expand(len(gates), -1),
        )
        patches = None
        if inquiry.reader is not None and inquiry.prompt is not None:
            by_clip = torch.cat([clips[..., None], on_grid(inquiry.reader.grid**2)], dim=2)
            patches = self.gated.owners() @ by_clip
        return self.gated(Features(**parts), text, words, patches)


def integrated_gradients(
    inquiry: Inquiry, answer: str, at_once: int = STEPS_AT_ONCE
) -> IntegratedGradients:
    """Takes more steps if the first few leave too large an error."""
    path, reads = Path(inquiry, answer), inquiry.prompt is not None
    ones = torch.ones(1, sum(path.sizes), device=inquiry.device)
    with torch.no_grad():
        at_input, at_baseline = path(torch.cat([ones, 0 * ones])).tolist()
    difference = at_input - at_baseline
    for steps in READER_STEPS if reads else STEPS:
        shares = CaptumGradients(path).attribute(
            ones, 0 * ones, n_steps=steps, internal_batch_size=min(at_once, 8) if reads else at_once
        )
        error = abs(float(shares.sum()) - difference)
        if error <= GOOD_ENOUGH * abs(difference):
            break
    sentence, words, clips, regions = shares[0].split(path.sizes)
    regions = inquiry.shown(regions.view(path.copies, path.side, path.side))
    return IntegratedGradients(
        baseline=BASELINE + READER_BASELINE * reads,
        words=listed(by_word(inquiry, words)),
        whole_question=listed(sentence[0]),
        clips=listed(inquiry.shown(clips) + regions.sum((1, 2))),
        regions=listed(regions) if path.side else None,
        score_difference=difference,
        convergence_error=error,
        steps=steps,
    )
