"""Tests of the causal scene: is it where the evidence is, and does the answer rest on it?"""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from cmqr.data.examples import Batch, Examples
from cmqr.data.splicing import needles, other_videos
from cmqr.evaluation.audit.findings import Finding
from cmqr.evaluation.intervals import mean, ratio
from cmqr.model import Controls, Network
from cmqr.model.cmqr import Cmqr
from cmqr.model.selector import top_k
from cmqr.predictor import Predictor

RANDOM_REMOVALS = 3
GROUNDED_ABOVE = 0.5


def backbone_scores(network: Network, batch: Batch) -> Tensor | None:
    """The frozen backbones' centred question-clip cosines, summed, with nothing learned."""
    if not isinstance(network, Cmqr) or network.alignment is None:
        return None
    return network.alignment.clip_cosines(*network.centred(batch.features, batch.text)).sum(-1)


def needle_test(predictor: Predictor, examples: Examples) -> Finding:
    rng = np.random.default_rng(0)
    rows, own = needles(examples.clips.rows, examples.video_of, rng)
    hits: dict[str, np.ndarray] = {}

    def record(name: str, index: np.ndarray, scores: Tensor | None) -> None:
        if scores is not None:
            hits.setdefault(name, np.zeros(len(examples)))[index] = own[
                index, scores.argmax(-1).cpu().numpy()
            ]

    shuffled = rng.permutation(len(examples))
    for batch in predictor.batches(examples, rows=rows):
        other = replace(batch, text=examples.texts.take(shuffled[batch.index]))
        for name, each in (("model", batch), ("shuffled questions", other)):
            selection = predictor(each).selection
            record(name, batch.index, selection.logits if selection else None)
        record("backbone alone", batch.index, backbone_scores(predictor.network, batch))
    found = {name: mean(each, examples.video_of) for name, each in hits.items()}
    method = (
        "Two of the video's clips among three such pairs from others: "
        "is the top-scored clip one of them?"
    )
    return Finding("needle", method, len(examples), found.pop("model"), found, float(own.mean()))


def removal_test(
    predictor: Predictor, examples: Examples, index: np.ndarray, spliced: bool
) -> list[Finding]:
    rows = (
        needles(examples.clips.rows, examples.video_of, np.random.default_rng(0))[0]
        if spliced
        else None
    )
    generator = torch.Generator().manual_seed(0)
    drops = np.zeros((len(examples), 2))
    for batch in predictor.batches(examples, index, rows):
        trace = predictor(batch)
        assert trace.selection is not None
        scene, best = trace.selection.mask, trace.log_probs.argmax(-1, keepdim=True)
        noise = torch.rand(RANDOM_REMOVALS, *scene.shape, generator=generator).to(scene.device)
        removals = [scene, *top_k(noise, torch.ones_like(noise), predictor.network.config.k)]
        after = torch.cat(
            [predictor(batch, Controls(1 - gone)).log_probs.gather(1, best) for gone in removals], 1
        )
        lost = (trace.log_probs.gather(1, best).exp() - after.exp()).cpu()
        drops[batch.index] = torch.stack([lost[:, 0], lost[:, 1:].mean(1)], 1)
    (scene_drop, random_drop), videos = drops[index].T, examples.video_of[index]
    kind = "spliced" if spliced else "unspliced"
    method = "How far the answer's probability falls when the causal scene is removed."
    controls = {"as many random clips": mean(random_drop, videos)}
    findings = [
        Finding(f"scene removal, {kind}", method, len(index), mean(scene_drop, videos), controls)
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


def wrong_video_credit(predictor: Predictor, examples: Examples) -> np.ndarray:
    """Each question's accuracy when it is asked of another question's video."""
    others = other_videos(examples.video_of, 1, len(examples.videos), np.random.default_rng(0))[
        :, 0
    ]
    credit = np.zeros(len(examples))
    for batch in predictor.batches(examples, rows=examples.clips.rows[others]):
        for i, answer in zip(
            batch.index, predictor.best(examples, batch, predictor(batch)), strict=True
        ):
            credit[i] = examples.questions[i].credit(answer)
    return credit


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
    rng, k = np.random.default_rng(0), predictor.network.config.k
    rows, videos = [], []
    for batch in predictor.batches(examples, index):
        trace = predictor(batch)
        assert trace.selection is not None
        answers = predictor.best(examples, batch, trace)
        for i, answer, scores in zip(
            batch.index, answers, trace.selection.logits.cpu().numpy(), strict=True
        ):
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
            videos.append(video)
    methods = {
        "mIoU": "Intersection over union of the picked span and the evidence.",
        "mIoP": "The share of the picked span that lies in the evidence.",
        "IoU@0.5": "How often IoU is at least a half.",
        "IoP@0.5": "How often IoP is at least a half.",
        "Acc@GQA": "Right answer, with IoP at least a half.",
    }
    return [
        Finding(
            f"grounding {name}",
            method,
            len(videos),
            mean(model, videos),
            {"random picks": mean(random, videos)},
        )
        for (name, method), (model, random) in zip(
            methods.items(), np.array(rows, float).T, strict=True
        )
    ]
