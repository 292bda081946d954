"""Turns questions into training samples: spliced, frozen, without video, or with clips swapped."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from jaxtyping import Float
from torch import Tensor

from cmqr.data.bank import on_device
from cmqr.data.examples import Batch, Examples
from cmqr.data.splicing import other_videos, splice
from cmqr.features.records import Features
from cmqr.model.config import Task
from cmqr.training.presets import TrainingConfig

MIXED_SPLICES = 0.25


@dataclass(frozen=True, eq=False)
class Sample:
    batch: Batch
    target: Tensor
    clips: Float[Tensor, "batch clip"]
    """All zeros for a sample with no video."""
    own: Float[Tensor, "batch clip"]
    """Which clips come from the question's own video."""


class Augmenter:
    """Works on row numbers on the host, so that a step never waits for the device."""

    def __init__(
        self, examples: Examples, targets: np.ndarray, config: TrainingConfig, bulk: torch.dtype
    ) -> None:
        self.bulk = bulk
        self.examples, self.targets, self.config = examples, targets, config
        rows = examples.clips.rows
        self.still = rows[:, 0] == rows[:, -1]

    def __call__(self, index: np.ndarray, task: Task, rng: np.random.Generator) -> Sample:
        examples, config = self.examples, self.config
        rows = examples.rows(index)
        batch, clips = rows.shape
        frozen, spliced, blind = (
            rng.random((batch, 1)) < share
            for share in (config.freeze, config.splice, config.no_video)
        )
        rows = np.where(frozen, rows[np.arange(batch), rng.integers(clips, size=batch), None], rows)
        spliced_rows, own = self._splice(examples.video_of[index], clips, rng)
        rows, own = np.where(spliced, spliced_rows, rows), own | ~spliced
        present = np.repeat(~blind, clips, axis=1)
        arrays = (self.targets[index], present.astype(np.float32), own.astype(np.float32))
        return Sample(
            examples.batch(index, task, rows, self.bulk),
            *(on_device(a, examples.device) for a in arrays),
        )

    def _splice(
        self, own: np.ndarray, clips: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Two or four true clips side by side, among pairs from other videos."""
        batch, pairs, total = len(own), (clips + 1) // 2, len(self.still)
        length = rng.integers(1, min(2, max(pairs - 1, 1)) + 1, (batch, 1))
        offset = np.arange(pairs) - rng.integers(pairs - length + 1)
        # Mostly stills among stills and videos among videos, or motion alone would find the needle.
        others = other_videos(own, pairs, total, rng)
        for still in np.unique(self.still):
            alike = (self.still[own] == still) & (rng.random(batch) > MIXED_SPLICES)
            others[alike] = rng.choice(np.flatnonzero(self.still == still), (alike.sum(), pairs))
        chosen = np.sort(rng.integers(clips, size=(batch, pairs, 2))).reshape(batch, -1)[:, :clips]
        true_pairs = (offset >= 0) & (offset < length)
        return splice(self.examples.clips.rows, own, others, true_pairs, chosen)


def swap_clips(sample: Sample, keep: Float[Tensor, "batch clip"], k: int, share: float) -> Sample:
    """In a share of the rows, takes the clips outside `keep` from the previous row's such."""
    batch, clips = keep.shape
    rows = torch.arange(batch, device=keep.device)[:, None]
    positions = torch.arange(clips, device=keep.device)
    spare = keep.argsort(dim=1, stable=True)[:, positions % max(clips - k, 1)].roll(1, 0)
    swapped = (keep == 0) & (torch.rand(batch, 1, device=keep.device) < share)
    source = torch.where(swapped, rows.roll(1, 0), rows), torch.where(swapped, spare, positions)
    features: Features = sample.batch.features.map(lambda part: part[source])
    return replace(sample, batch=replace(sample.batch, features=features))
