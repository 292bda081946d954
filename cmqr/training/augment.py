"""Turns questions into training samples: spliced, frozen, without video, or with clips swapped."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from jaxtyping import Float, Int
from torch import Tensor

from cmqr.data.bank import on_device
from cmqr.data.examples import Batch
from cmqr.data.splicing import hide, other_videos
from cmqr.features.records import Features
from cmqr.inference.predictor import Predictor
from cmqr.inference.reading import as_reading
from cmqr.model.config import Task
from cmqr.model.records import Reading
from cmqr.training.curriculum import Curriculum
from cmqr.training.presets import TrainingConfig
from cmqr.training.start import right_columns


@dataclass(frozen=True, eq=False)
class Sample:
    batch: Batch
    targets: Int[Tensor, "batch answer"]
    """The accepted answers' columns, the preferred one first, and then -1."""
    clips: Float[Tensor, "batch clip"]
    """All zeros for a sample with no video."""
    own: Float[Tensor, "batch clip"]
    """Which clips come from the question's own video."""
    scene: Float[Tensor, "batch clip"] | None = None
    reading: Reading | None = None
    """Of that scene."""


class Augmenter:
    """Works on row numbers on the host, so that a step never waits for the device."""

    def __init__(
        self,
        curriculum: Curriculum,
        predictor: Predictor,
        config: TrainingConfig,
        bulk: torch.dtype,
    ) -> None:
        self.examples, self.scenes = curriculum.examples, curriculum.scenes
        self.predictor, self.config, self.bulk = predictor, config, bulk

    def __call__(self, index: np.ndarray, task: Task, rng: np.random.Generator) -> Sample:
        examples, config = self.examples, self.config
        rows, videos = examples.rows(index), examples.video_of[index]
        batch, clips = rows.shape
        frozen, spliced, blind = (
            rng.random((batch, 1)) < share
            for share in (config.freeze, config.splice, config.no_video)
        )
        # A reel's question is about its very order, which must be left alone.
        plain = (rows == examples.clips.rows[videos]).all(1, keepdims=True)
        frozen, spliced = frozen & plain, spliced & plain
        if self.scenes is None:
            still = rng.integers(clips, size=batch)
            spliced_rows, own = hide(examples.clips.rows, videos, rng)
        else:
            # The scene stays where it is, so that its reading still holds.
            own = self.scenes.masks[index]
            still = (rng.random(own.shape) * own).argmax(1)
            others = other_videos(videos, (clips + 1) // 2, len(examples.videos), rng)
            around = examples.clips.rows[others.repeat(2, axis=1)[:, :clips], np.arange(clips)]
            spliced_rows = np.where(own, rows, around)
        rows = np.where(frozen, rows[np.arange(batch), still, None], rows)
        rows = np.where(spliced, spliced_rows, rows)
        found = examples.batch(index, task, rows, self.bulk, self.predictor.network.grounded)

        reading = self._reading(found, blind[:, 0])
        unlisted = reading.unlisted if reading else [()] * batch
        targets = [
            right_columns(question, task, self.predictor.listed, written)
            for question, written in zip(found.questions, unlisted, strict=True)
        ]
        masks = np.repeat(~blind, clips, axis=1), own | ~spliced, own
        present, own_clips, scene = (on_device(a, examples.device).float() for a in masks)
        accepted = on_device(padded(targets), examples.device)
        return Sample(found, accepted, present, own_clips, scene if reading else None, reading)

    def _reading(self, batch: Batch, blind: np.ndarray) -> Reading | None:
        if self.scenes is None:
            return None
        responses = [
            None if unseen else self.scenes.responses[i]
            for i, unseen in zip(batch.index, blind, strict=True)
        ]
        lists = [self.predictor.answer_list(batch.task, q.options) for q in batch.questions]
        listed = batch.options[1].shape[1] if batch.options else len(lists[0].labels)
        width = self.predictor.network.shapes.widths["reading"]
        return as_reading(responses, lists, listed, width).to(self.examples.device)


def padded(rows: Sequence[Sequence[int]]) -> np.ndarray:
    longest = max(1, *map(len, rows))
    return np.array([[*row, *[-1] * (longest - len(row))] for row in rows])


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
