"""Trains networks on the filmed story, and sets four effects of speeding side by side."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import torch
from jaxtyping import Int
from torch import Tensor
from torch.nn.functional import nll_loss

from cmqr.causal import Story
from cmqr.crossroads.averaging import adjusted_chances, chances, encoded
from cmqr.crossroads.film import Film
from cmqr.features.backbone import Backbone
from cmqr.model import Network, Shapes, build
from cmqr.support.progress import Progress, silent
from cmqr.training.presets import load_preset

QUESTION = "was there a near miss?"
RECIPE = load_preset("crossroads-plain").changed(["backbone.clips=4", "model.feature_dropout=0"])
BRAKING = torch.tensor([False, False, True, True])
"""Which of a film's clips show the mediator."""
TAKES = 96
"""Of each kind of shot, for training. A third as many more are kept for the new videos."""
TRAINING_VIDEOS, NEW_VIDEOS, DONORS = 8000, 4000, 2
EPOCHS, BATCH, RATE = 4, 125, 3e-3


@dataclass(frozen=True, eq=False)
class Videos:
    """What was drawn from the causal model, less rush hour, and the clips that show it."""

    speeding: Int[Tensor, " video"]
    late: Int[Tensor, " video"]
    near_miss: Int[Tensor, " video"]
    clips: Int[Tensor, "video clip"]

    def effect(self, near_miss: Tensor) -> float:
        """The mean of a chance over the speeding videos, less its mean over the others."""
        return float(near_miss[self.speeding == 1].mean() - near_miss[self.speeding == 0].mean())


class Studio:
    """A pool of encoded shots, from which any number of videos is put together."""

    def __init__(self, seed: int) -> None:
        backbone = Backbone(RECIPE.backbone, torch.device("cpu"))
        self.seed, self.rng = seed, np.random.default_rng(seed)
        self.takes = TAKES + TAKES // 3
        takes = range(seed * self.takes, (seed + 1) * self.takes)
        self.films = [Film(hasty, hasty, take) for take in takes for hasty in (False, True)]
        self.clips, self.question = encoded(backbone, self.films, QUESTION)

    def film(self, story: Story, count: int, held_out: bool = False) -> Videos:
        _, speeding, late, near_miss = map(torch.from_numpy, story.model().sample(count, self.rng))
        pool = (TAKES, self.takes) if held_out else (0, TAKES)
        first, second = torch.from_numpy(self.rng.integers(*pool, (2, count, 1)))
        films = torch.where(BRAKING, 2 * second + late[:, None], 2 * first + speeding[:, None])
        return Videos(speeding, late, near_miss, films * len(BRAKING) + torch.arange(len(BRAKING)))

    def train(self, videos: Videos, lgcam: bool, progress: Progress = silent) -> Network:
        """The rate falls to nothing, since the probability matters and not only the answer."""
        torch.manual_seed(self.seed)
        network = build(RECIPE.model.model_copy(update={"front_door": lgcam}), self._shapes())
        network.start_from(self.clips[videos.clips[:BATCH]], self.question, torch.empty(0))
        optimizer = torch.optim.AdamW(network.parameters(), RATE, fused=True)
        count = len(videos.clips)
        batches = [rows for _ in range(EPOCHS) for rows in torch.randperm(count).split(BATCH)]
        schedule = torch.optim.lr_scheduler.OneCycleLR(
            optimizer, RATE, len(batches), pct_start=0.1, cycle_momentum=False
        )
        stage = f"Training the {'network with LGCAM' if lgcam else 'plain network'}"
        for step, rows in enumerate(batches, 1):
            trace = network.forward(self.clips[videos.clips[rows]], self.question)
            nll_loss(trace.log_probs, videos.near_miss[rows]).backward()
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
            progress(stage, step, len(batches))
        return network.eval()

    def seen(self, network: Network, videos: Videos) -> Tensor:
        """Each video's chance of a near miss, as the network gives it."""
        return chances(network, self.question, self.clips, videos.clips)[:, 1]

    def adjusted(self, network: Network, videos: Videos, training: Videos) -> Tensor:
        """The same by eq. 5, with training videos drawn at their own frequencies as the donors."""
        drawn = self.rng.integers(len(training.clips), size=(len(videos.clips), DONORS))
        inputs = videos.clips, BRAKING[None], training.clips[torch.from_numpy(drawn)]
        return adjusted_chances(network, self.question, self.clips, *inputs)[:, 1]

    def _shapes(self) -> Shapes:
        parts = self.clips.parts() | {
            "words": self.question.words,
            "sentence": self.question.sentence,
        }
        return Shapes(
            clips=RECIPE.backbone.clips,
            frames=RECIPE.backbone.frames,
            widths={name: part.shape[-1] for name, part in parts.items()},
            aligned=RECIPE.backbone.aligned,
            answers=2,
        )


def run_story(story: Story, seed: int = 0, progress: Progress = silent) -> dict[str, Any]:
    """Each effect is the chance of a near miss with speeding, less that without.

    The networks are asked about new videos, of shots that they were not trained on.
    """
    progress("Filming", 0, 1)
    studio = Studio(seed)
    progress("Filming", 1, 1)
    training = studio.film(story, TRAINING_VIDEOS)
    new = studio.film(story, NEW_VIDEOS, held_out=True)
    plain, lgcam = (studio.train(training, each, progress) for each in (False, True))
    progress("Averaging", 0, 1)
    seen, exact = studio.seen(plain, new), story.effects()
    found = {
        "truth": exact["truth"],
        "plain": new.effect(seen),
        "lgcam": new.effect(studio.seen(lgcam, new)),
        "front_door": new.effect(studio.adjusted(plain, new, training)),
        "algebra": {"seen": exact["naive"], "front_door": exact["front_door"]},
        "pairs": [_pair(v, m, training, new, seen) for v, m in product((0, 1), repeat=2)],
    }
    progress("Averaging", 1, 1)
    return found


def _pair(speeding: int, late: int, training: Videos, new: Videos, seen: Tensor) -> dict[str, Any]:
    """How often a pair was trained on, how often it ended badly, and what the network expects."""
    known, asked = ((each.speeding == speeding) & (each.late == late) for each in (training, new))
    return {
        "speeding": bool(speeding),
        "late": bool(late),
        "videos": int(known.sum()),
        "near_misses": float(training.near_miss[known].float().mean()) if known.any() else None,
        "plain": float(seen[asked].mean()) if asked.any() else None,
    }
