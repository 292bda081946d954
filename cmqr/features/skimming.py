"""Glances along a whole long video, a frame at a time."""

from collections.abc import Generator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass

import numpy as np
import torch
from jaxtyping import Float, Int, UInt8
from torch import Tensor
from torch.nn.functional import adaptive_avg_pool2d

from cmqr.features.encoder import unit
from cmqr.features.lineup import Lineup
from cmqr.features.store import FeatureStore
from cmqr.support.errors import CmqrError
from cmqr.support.progress import tracked, while_wanted
from cmqr.video import VideoFile
from cmqr.video.reader import read_frames
from cmqr.video.survey import Survey

ENTRY = "skim-1"
"""Raise the number when a survey would stop elsewhere: cached skims are made again."""
BATCH = 16
CELLS, UNCHANGED = 14, 6
"""Frames look alike if no cell of a grid this fine differs by more than this, out of 255."""


@dataclass(frozen=True, eq=False)
class Skim:
    """A stop that looks like the one before shares its glance."""

    survey: Survey
    glances: Float[Tensor, "glance appearance"]
    glance_of: Int[Tensor, " stop"]

    @property
    def frames(self) -> Int[np.ndarray, " glance"]:
        return self.survey.frames[np.unique(self.glance_of.numpy(), return_index=True)[1]]


class Skimmer:
    """Holds one batch of pictures at a time, however long the video is."""

    def __init__(self, lineup: Lineup, store: FeatureStore, decoder: int) -> None:
        self.config = lineup.config
        self._lineup, self._store, self._decoder = lineup, store, decoder

    def skim(self, source: VideoFile) -> Skim:
        """By the video encoder, unless the store has it."""
        if source.worth_storing and (
            entry := self._store.read(self._entry(), source.key, self._decoder)
        ):
            return _unpacked(entry)
        skim = self._glance(source)
        if source.worth_storing:
            with suppress(CmqrError):  # A full or read-only cache stops no question.
                self._store.write(self._entry(), source.key, _packed(skim), self._decoder)
        return skim

    @torch.no_grad()
    def look_again(self, source: VideoFile, frames: Sequence[int]) -> Float[Tensor, "frame key"]:
        """By the key frame encoder, which sees more and costs more. `frames` are in order."""
        assert self.config.key_frame is not None
        pictures = torch.stack(list(self._pictures(source, frames)))
        encode, size = (
            self._lineup.encoder(self.config.key_frame).encode_key_frames,
            self.config.key_frame_size,
        )
        batches = while_wanted(pictures.split(BATCH))
        return torch.cat([unit(encode(batch, size, False)["key_frame"]) for batch in batches])

    @torch.no_grad()
    def _glance(self, source: VideoFile) -> Skim:
        survey, encoder = source.survey(), self._lineup.encoder(self.config.video)
        frames, frame_of = np.unique(survey.frames, return_inverse=True)
        glances, waiting, is_new, last = [], [], [], torch.tensor(torch.inf)
        with closing(self._pictures(source, frames.tolist())) as pictures:
            for number in tracked("Glancing along the video", range(len(frames))):
                picture = next(pictures)
                cells = adaptive_avg_pool2d(picture.permute(2, 0, 1).float(), CELLS)
                is_new.append(bool((cells - last).abs().max() > UNCHANGED))
                if is_new[-1]:
                    last = cells
                    waiting.append(picture)
                if waiting and (len(waiting) == BATCH or number == len(frames) - 1):
                    encoded = encoder.encode_clips(torch.stack(waiting)[:, None])
                    glances.append(unit(encoded["appearance"][:, 0]).half())
                    waiting.clear()
        return Skim(survey, torch.cat(glances), torch.tensor(is_new).cumsum(0)[frame_of] - 1)

    def _pictures(
        self, source: VideoFile, frames: Sequence[int]
    ) -> Generator[UInt8[Tensor, "height width 3"], None, None]:
        for picture in read_frames(source.path, frames, self.config.sampling):
            yield torch.from_numpy(picture)

    def _entry(self) -> str:
        return self._lineup.filed(self.config.video, f"{ENTRY}-{self.config.video}")


def _packed(skim: Skim) -> dict[str, Tensor]:
    # An empty array, as the cuts may be, has a stride of 0 until it is laid out again.
    tensors = {
        name: torch.from_numpy(np.array(each)).clone(memory_format=torch.contiguous_format)
        for name, each in vars(skim.survey).items()
    }
    return tensors | {"glances": skim.glances, "glance_of": skim.glance_of}


def _unpacked(entry: dict[str, Tensor]) -> Skim:
    stops = (entry[name].clone().numpy() for name in ("times", "frames", "cuts"))
    survey = Survey(float(entry["start"]), float(entry["end"]), *stops)
    return Skim(survey, entry["glances"].clone(), entry["glance_of"].clone())
