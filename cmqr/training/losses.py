"""What training minimises."""

import torch
from jaxtyping import Float
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, mse_loss, one_hot

from cmqr.model import Network, Overrides, Trace
from cmqr.model.heads import ABSENT
from cmqr.model.records import Branch, Candidates, Selection
from cmqr.model.selector import top_k
from cmqr.training.augment import Sample, swap_clips
from cmqr.training.presets import TrainingConfig

LEAST_EXPLORATION = 0.03


def accepted_loss(log_probs: Float[Tensor, "batch answer"], targets: Tensor) -> Tensor:
    """Half for giving any accepted answer, and half for the preferred one. With one, eq. 10."""
    each = torch.where(targets >= 0, log_probs.gather(1, targets.clamp(min=0)), ABSENT)
    return -(each.logsumexp(1) + each[:, 0]) / 2 * (targets[:, 0] >= 0)


def answer_loss(branch: Branch, targets: Tensor, smoothing: float, sigmoid: bool) -> Tensor:
    """Cross-entropy; squared error for counts; DCN's binary cross-entropy. By row."""
    if branch.count is not None:
        return (branch.count - targets[:, 0]).square()
    present = branch.logits > ABSENT / 2
    if sigmoid:
        wanted = one_hot(targets + 1, branch.logits.shape[1] + 1).amax(1)[:, 1:].float()
        each = binary_cross_entropy_with_logits(branch.logits, wanted, reduction="none")
        return (each * present).sum(-1)
    spread = -(branch.log_probs * present).sum(-1) / present.sum(-1)
    return (1 - smoothing) * accepted_loss(branch.log_probs, targets) + smoothing * spread


def spread_loss(branch: Branch, clips: Float[Tensor, "batch clip"]) -> Tensor:
    """How far LGCAM's weights are from even, as a KL divergence.

    Nothing else bounds its logits. Weight that piles on one position makes that one louder and
    silences the rest, and once the softmax saturates it gets no gradient to come back by.
    """
    total = clips.new_zeros(())
    for weights in branch.front_door.values():
        for alpha in (weights.local, weights.global_):
            positions = (clips.sum(1) * alpha.shape[2])[:, None, None]
            total = total + (alpha * (alpha * positions + 1e-6).log()).sum((1, 2)).mean()
    return total


def agreement_loss(whole: Branch, causal: Branch) -> Tensor:
    """Eq. 11: the KL divergence between the two branches' answers."""
    if whole.count is not None and causal.count is not None:
        return mse_loss(whole.count, causal.count)
    # A slot that the reader left empty is open to the whole video's branch, which cannot know.
    first = torch.where(causal.logits > ABSENT / 2, whole.log_probs, ABSENT).log_softmax(-1)
    return (first.exp() * (first - causal.log_probs)).sum(-1).mean()


def own_clips_loss(
    weights: Float[Tensor, "batch row clip"], sample: Sample, rows: Tensor
) -> Tensor:
    """Minus the log of the share of `weights` on the question's own clips, in spliced samples."""
    share = ((weights * sample.own[:, None]).sum(-1) + 1e-6) / (weights.sum(-1) + 1e-6)
    counted = rows * ((1 - sample.own.amin(1)) * sample.clips.amax(1))[:, None]
    return -(share.log() * counted).sum() / counted.sum().clamp(min=1)


def reward_loss(
    selection: Selection, losses: Float[Tensor, " batch"], sample: Sample, freedom: float
) -> Tensor:
    """Makes picks that answered better than the batch's likelier (the score-function gradient).

    `freedom` rewards the scores' entropy. Without it the selector settles on whatever the causal
    branch learns to read first, which is the shortcut.
    """
    seeing, log_scores = sample.clips.amax(1), (selection.scores + 1e-6).log()
    excess = seeing * (losses - (losses * seeing).sum() / seeing.sum().clamp(min=1))
    picked = (selection.mask.detach() * log_scores).sum(1)
    return (excess * picked + freedom * (selection.scores * log_scores).sum(1)).mean()


class Objective(nn.Module):
    """A network with its loss (eq. 12), as one module for accelerate to wrap."""

    def __init__(self, network: Network, config: TrainingConfig) -> None:
        super().__init__()
        self.network = network
        self.config = config

    def train(self, mode: bool = True) -> Objective:
        super().train(mode)
        for part in self.network.separate_parts():
            part.eval()
        return self

    def forward(self, sample: Sample, done: float) -> Tensor:
        """`done` is the share of training that is over."""
        config, network = self.config, self.network
        candidates = network.head.candidates(sample.batch.task, sample.batch.options)
        if config.swap != "none" and done >= config.settled:
            keep = self._kept_by_swap(sample, candidates)
            sample = swap_clips(sample, keep, network.config.k, config.swap_share)
        batch = sample.batch
        # Drawn on the host, so that a step never waits for the device.
        luck = float(torch.rand(())) if config.branch_dropout else 1.0
        overrides = Overrides(
            sample.clips,
            sample.scene,
            local_branch=luck >= config.branch_dropout / 2,
            global_branch=not config.branch_dropout / 2 <= luck < config.branch_dropout,
        )
        trace: Trace = network(
            batch.features, batch.text, candidates, overrides, lambda _: sample.reading
        )

        scoring = sample.targets, config.smoothing, network.sigmoid
        loss = answer_loss(trace.whole, *scoring).mean()
        if trace.causal is not None and trace.selection is not None:
            causal = answer_loss(trace.causal, *scoring)
            loss = loss + config.causal_weight * causal.mean()
            loss = loss + config.kl_weight * agreement_loss(trace.whole, trace.causal)
            if config.reward and not network.config.ordered:
                freedom = config.exploration * max(1 - done / config.settled, LEAST_EXPLORATION)
                loss = loss + config.reward * reward_loss(
                    trace.selection, causal.detach(), sample, freedom
                )
        if trace.shares is not None:
            loss = loss + accepted_loss(trace.log_probs, sample.targets).mean()
        if config.spread_weight:
            loss = loss + config.spread_weight * spread_loss(trace.whole, sample.clips)
        if config.splice > 0:
            loss = loss + self._splicing_loss(trace, sample)
        return loss

    def _splicing_loss(self, trace: Trace, sample: Sample) -> Tensor:
        """Teaches the selector, and the co-attention, to find the question's own clips."""
        loss = sample.own.new_zeros(())
        if trace.selection is not None and not self.network.config.ordered:
            found = own_clips_loss(trace.selection.scores[:, None], sample, loss + 1)
            loss = loss + self.config.selector_weight * found
        for maps in trace.whole.coattention:
            if maps.word_to_region is not None:
                by_clip = maps.word_to_region.mean(1).unflatten(-1, (sample.own.shape[1], -1))
                found = own_clips_loss(by_clip.sum(-1), sample, sample.batch.text.present)
                loss = loss + self.config.grounding_weight * found
        return loss

    @torch.no_grad()
    def _kept_by_swap(self, sample: Sample, candidates: Candidates) -> Tensor:
        if self.config.swap == "rejected" and self.network.config.selection:
            selection = self.network(sample.batch.features, sample.batch.text, candidates).selection
            return (selection.mask > 0).float()
        return top_k(
            torch.rand_like(sample.own), torch.ones_like(sample.own), self.network.config.k
        )
