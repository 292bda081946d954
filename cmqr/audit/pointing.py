"""The pointing test: does a noun's co-attention land on the video that shows it?"""

import hashlib
import math
import random
from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
import torch
from jaxtyping import Float
from torch import Tensor

from cmqr.adapters.network.explainer import NetworkExplainer
from cmqr.audit.findings import Finding, compared
from cmqr.data.examples import Examples
from cmqr.data.mentions import Mentions
from cmqr.data.things import THINGS
from cmqr.features.extraction import extract
from cmqr.model.cmqr import Cmqr
from cmqr.support.progress import Progress
from cmqr.support.text import NUMBER_WORDS
from cmqr.video import Sampling, Source, Video
from cmqr.video.picture import to_jpeg

NOUNS_A_MOSAIC = 4


@dataclass(frozen=True)
class Mosaic(Source):
    """Four videos tiled two by two, row by row."""

    tiles: tuple[Source, ...]

    @property
    def key(self) -> str:
        return (
            "mosaic-"
            + hashlib.sha256(" ".join(t.key for t in self.tiles).encode()).hexdigest()[:24]
        )

    def read(self, sampling: Sampling) -> Video:
        a, b, c, d = (
            tile.frames(replace(sampling, size=sampling.size // 2)) for tile in self.tiles
        )
        frames = np.concatenate([np.concatenate(row, axis=3) for row in ((a, b), (c, d))], axis=2)
        pictures = tuple(to_jpeg(frame) for frame in frames[:, sampling.key_frame])
        return Video(frames, np.zeros(frames.shape[:2]), 0.0, 0.0, 0.0, pictures)


def nouns_by_video(examples: Examples) -> tuple[dict[str, set[str]], dict[str, set[str]]]:
    """What each video surely shows, and every word that its questions and answers use.

    Everyday things where the data set speaks of them, and otherwise its one-word answers.
    """
    mentions, answers = Mentions(examples.questions, THINGS), defaultdict(set)
    for question in examples.questions:
        if question.answer.isalpha() and question.answer not in ("yes", "no", *NUMBER_WORDS):
            answers[question.excerpt].add(question.answer)
    shown = {video: set(names) for video, names in mentions.shown.items()}
    return (shown if sum(map(bool, shown.values())) >= 2 else answers), mentions.spoken


def plan_trials(examples: Examples, count: int) -> list[tuple[tuple[str, ...], int, str]]:
    """Each trial's four videos, tile and noun. One mosaic serves up to four trials."""
    rng, (shown, spoken) = random.Random(0), nouns_by_video(examples)
    videos = sorted({source.key: name for name, source in examples.sources.items()}.values())
    useful = [video for video in videos if shown.get(video)]
    pool = useful if len(useful) >= 2 * NOUNS_A_MOSAIC else videos
    trials: dict[tuple[tuple[str, ...], int, str], None] = {}
    for _ in range(count if len(pool) >= 4 else 0):
        four = tuple(rng.sample(pool, 4))
        for tile, video in enumerate(four):
            alone = sorted(
                shown.get(video, set()).difference(*(spoken[v] for v in four if v != video))
            )
            if alone and len(trials) < count:
                trials[four, tile, rng.choice(alone)] = None
    return list(trials)


def share_in_tile(heat: Float[Tensor, " clip_region"], clips: int, tile: int) -> float:
    """How much of the hottest region lies in the tile. On an odd grid, some straddle."""
    side = math.isqrt(len(heat) // clips)
    cell = divmod(int(heat.argmax()) % side**2, side)
    first_half = (min(max(side / 2 - position, 0), 1) for position in cell)
    return math.prod(
        1 - share if second else share
        for share, second in zip(first_half, divmod(tile, 2), strict=True)
    )


@torch.no_grad()
def pointing_test(
    model: NetworkExplainer, examples: Examples, count: int, progress: Progress
) -> Finding | None:
    trials = plan_trials(examples, count)
    if not trials:
        return None
    mosaics = {
        four: Mosaic(tuple(examples.sources[video] for video in four)) for four, _, _ in trials
    }
    extract(
        {m.key: m for m in mosaics.values()},
        model.backbone,
        lambda _, *steps: progress("Tiling videos", *steps),
    )
    network = model.checkpoint.network
    # Any options will do for a model that needs some: the map does not depend on them.
    options = () if network.shapes.tasks != ("choice",) else ("left", "right")
    hits = defaultdict(list)
    for four, tile, noun in trials:
        probe = model.ask(mosaics[four], f"where is the {noun}", options).probe
        # The maps of the whole video's branch are the same whatever the reader makes of the scene.
        unread = probe.unread()
        looks, clips = unread.whole.coattention[-1].word_to_region, network.shapes.clips
        assert looks is not None
        hits["model"].append(share_in_tile(looks[0, :, -1].mean(0), clips, tile))
        if isinstance(network, Cmqr) and network.alignment is not None:
            cosines = network.glance(probe.features, probe.text).word_regions
            assert cosines is not None
            hits["backbone alone"].append(share_in_tile(cosines[0, -1], clips, tile))
    method = (
        "Four videos tiled, and “where is the {noun}?”: "
        "is the noun's hottest region in the tile that shows it?"
    )
    videos = [four[tile] for four, tile, _ in trials]
    return compared("pointing", method, hits.pop("model"), hits, videos, 0.25)
