"""Tests of the causal scene: is it where the evidence is, and does the answer rest on it?"""

import numpy as np
import torch
from torch import Tensor

from cmqr.audit.findings import Finding, compared
from cmqr.audit.reels import STRAY_BELOW
from cmqr.data.examples import Batch, Examples
from cmqr.data.splicing import needles
from cmqr.evaluation.intervals import ratio
from cmqr.inference.predictor import Predictor
from cmqr.model import Network, Overrides
from cmqr.model.cmqr import Cmqr
from cmqr.model.selector import top_k

RANDOM_REMOVALS = 3
GROUNDED_ABOVE = 0.5


def backbone_scores(network: Network, batch: Batch) -> Tensor | None:
    """The frozen backbones' centred question-clip cosines, summed, with nothing learned."""
    if not isinstance(network, Cmqr) or network.alignment is None:
        return None
    return network.alignment.clip_cosines(*network.centred(batch.features, batch.text)).sum(-1)


@torch.no_grad()
def needle_test(predictor: Predictor, examples: Examples) -> list[Finding]:
    rng, network = np.random.default_rng(0), predictor.network
    rows, own = needles(examples.clips.rows, examples.video_of, rng)
    hits: dict[str, np.ndarray] = {}
    stray = np.zeros(len(examples))

    def record(name: str, index: np.ndarray, scores: Tensor | None) -> None:
        if scores is not None:
            hits.setdefault(name, np.zeros(len(examples)))[index] = own[
                index, scores.argmax(-1).cpu().numpy()
            ]

    shuffled = rng.permutation(len(examples))
    for batch in predictor.batches(examples, rows=rows):
        texts = batch.text, examples.texts.take(shuffled[batch.index])
        selection, control = (network.select(batch.features, text) for text in texts)
        assert selection is not None and control is not None
        record("model", batch.index, selection.logits)
        record("shuffled questions", batch.index, control.logits)
        record("backbone alone", batch.index, backbone_scores(network, batch))
        stray[batch.index] = ((selection.scores < STRAY_BELOW) * selection.mask).amax(1).cpu()
    method = (
        "Two of the video's clips among three such pairs from others: is the top-scored clip one "
        "of them? With splicing on, this is the selector's own training task, on other videos."
    )
    strays = f"The share of those scenes that hold a clip scored under {STRAY_BELOW:.0%}."
    return [
        compared("needle", method, hits.pop("model"), hits, examples.origin_of, float(own.mean())),
        compared("stray clips, needle", strays, stray, {}, examples.origin_of),
    ]


def removal_test(
    predictor: Predictor, examples: Examples, index: np.ndarray, spliced: bool
) -> list[Finding]:
    rows = examples.rows(np.arange(len(examples)))
    if spliced:
        rows = needles(examples.clips.rows, examples.video_of, np.random.default_rng(0))[0]
    generator, tries = torch.Generator().manual_seed(0), 1 + RANDOM_REMOVALS
    drops = np.zeros((len(examples), 2))
    for batch in predictor.batches(examples, index, rows):
        before = predictor(batch)
        assert before.trace.selection is not None
        scene = before.trace.selection.mask[:, None]
        noise = torch.rand(len(scene), RANDOM_REMOVALS, scene.shape[2], generator=generator)
        random = top_k(noise.to(scene.device), torch.ones_like(scene), scene.sum(2, keepdim=True))
        # A question's removals go side by side, since they share its pictures.
        repeated = batch.index.repeat(tries)
        kept = Overrides(1 - torch.cat([scene, random], 1).flatten(0, 1))
        after = predictor(examples.batch(repeated, batch.task, rows[repeated]), kept).answers
        left = after.log_prob([each for each in before.answers.best for _ in range(tries)]).exp()
        lost = (before.answers.confidence[:, None] - left.view(-1, tries)).cpu()
        drops[batch.index] = torch.stack([lost[:, 0], lost[:, 1:].mean(1)], 1)
    (scene_drop, random_drop), videos = drops[index].T, examples.origin_of[index]
    kind = "spliced" if spliced else "unspliced"
    method = "How far the answer's probability falls when the causal scene is removed."
    controls = {"as many random clips": random_drop}
    findings = [
        compared(f"scene removal, {kind}", method, scene_drop, controls, videos, shares=False)
    ]
    if random_drop.sum() > 0:
        times = ratio(scene_drop, random_drop, videos)
        method = "That fall, as a multiple of the fall for random clips."
        findings.append(
            Finding(
                f"scene removal ratio, {kind}", method, len(index), times, chance=1.0, form=".2f"
            )
        )
    return findings


def overlap(
    scores: np.ndarray, k: int, duration: float, spans: tuple[tuple[float, float], ...]
) -> tuple[float, float]:
    """IoU and IoP, with the best evidence span, of the run of picked clips around the top one."""
    picked = np.argsort(-scores, kind="stable")[:k].tolist()
    first = last = picked[0]
    while first - 1 in picked:
        first -= 1
    while last + 1 in picked:
        last += 1
    start, end = first * duration / len(scores), (last + 1) * duration / len(scores)
    shared = [(max(min(end, b) - max(start, a), 0), max(end, b) - min(start, a)) for a, b in spans]
    return max(both / either for both, either in shared), max(
        both / (end - start) for both, _ in shared
    )


def grounding_test(predictor: Predictor, examples: Examples, index: np.ndarray) -> list[Finding]:
    """NExT-GQA's scores (Xiao et al. 2024), beside those of random picks."""
    rng = np.random.default_rng(0)
    rows, videos = [], []
    for batch in predictor.batches(examples, index):
        prediction = predictor(batch)
        selection = prediction.trace.selection
        assert selection is not None
        scenes = selection.logits.cpu().numpy(), selection.mask.sum(1).int().tolist()
        for i, answer, scores, k in zip(batch.index, prediction.answers.best, *scenes, strict=True):
            question, video = examples.questions[i], examples.video_of[i]
            duration = max(examples.backbone.duration(examples.videos[video]), 1e-3)
            overlaps = [
                overlap(each, k, duration, question.spans)
                for each in (scores, rng.random(len(scores)))
            ]
            rows.append(
                [
                    (
                        iou,
                        iop,
                        iou >= GROUNDED_ABOVE,
                        iop >= GROUNDED_ABOVE,
                        question.credit(answer) * (iop >= GROUNDED_ABOVE),
                    )
                    for iou, iop in overlaps
                ]
            )
            videos.append(examples.origin_of[i])
    methods = {
        "mIoU": "Intersection over union of the picked span and the evidence.",
        "mIoP": "The share of the picked span that lies in the evidence.",
        "IoU@0.5": "How often IoU is at least a half.",
        "IoP@0.5": "How often IoP is at least a half.",
        "Acc@GQA": "Right answer, with IoP at least a half.",
    }
    return [
        compared(f"grounding {name}", method, model, {"random picks": random}, videos)
        for (name, method), (model, random) in zip(
            methods.items(), np.array(rows, float).T, strict=True
        )
    ]
