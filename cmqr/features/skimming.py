"""Glances along a whole long video, a frame at a time."""

from collections.abc import Generator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import torch
from jaxtyping import Float, Int, UInt8
from torch import Tensor

from cmqr.features.encoder import unit
from cmqr.features.lineup import Lineup
from cmqr.features.lookalike import look_alike
from cmqr.features.records import Tensors
from cmqr.features.store import FeatureStore
from cmqr.support.errors import CmqrError
from cmqr.support.progress import tracked, while_wanted
from cmqr.video import VideoFile
from cmqr.video.reader import read_frames
from cmqr.video.survey import Survey

ENTRY = "skim-2"
"""Raise the number when a survey would stop elsewhere: cached skims are made again."""
BATCH = 32
GLANCE_SIZE = 160
"""Half the work of 224 pixels. A few more second looks win back nearly all that it loses."""


@dataclass(frozen=True, eq=False)
class Seen(Tensors):
    """What one encoder made of some frames."""

    whole: Float[Tensor, "frame width"]
    regions: Float[Tensor, "frame region width"] | None = None

    @classmethod
    def of(cls, whole: Tensor, regions: Tensor | None) -> Self:
        small = None if regions is None else unit(regions).to(torch.float8_e4m3fn)
        return cls(unit(whole).half(), small)

    @classmethod
    def joined(cls, batches: Sequence[Self]) -> Self:
        parts = [batch.parts() for batch in batches]
        return cls(**{name: torch.cat([each[name] for each in parts]) for name in parts[0]})


@dataclass(frozen=True, eq=False)
class Skim:
    """A stop that looks like the one before shares its glance."""

    survey: Survey
    glances: Seen
    glance_of: Int[Tensor, " stop"]
    looks: dict[int, Seen] = field(default_factory=dict)
    """The second looks that questions have asked for so far, by frame."""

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
    def look_again(self, source: VideoFile, skim: Skim, glances: Sequence[int]) -> Seen:
        """By the key frame encoder, which sees more and costs more.

        A vector's last bits depend on its batch. So each frame is encoded alone, and it does not
        matter which question first asked for it.
        """
        config, frames = self.config, skim.frames[list(glances)].tolist()
        assert config.key_frame is not None
        new = sorted(frame for frame in frames if frame not in skim.looks)
        with closing(self._pictures(source, new, config.size)) as pictures:
            for frame in while_wanted(new):
                encoded = self._lineup.encoder(config.key_frame).encode_key_frames(
                    torch.from_numpy(next(pictures)), config.key_frame_size, config.key_regions
                )
                skim.looks[frame] = Seen.of(encoded["key_frame"], encoded.get("key_regions"))
        return Seen.joined([skim.looks[frame] for frame in frames])

    @torch.no_grad()
    def _glance(self, source: VideoFile) -> Skim:
        survey, encoder = source.survey(), self._lineup.encoder(self.config.video)
        frames, frame_of = np.unique(survey.frames, return_inverse=True)
        batches, waiting, is_new, last = [], [], [], None
        size = min(self.config.size, GLANCE_SIZE)
        with closing(self._pictures(source, frames.tolist(), size)) as pictures:
            for number in tracked("Glancing along the video", range(len(frames))):
                picture = next(pictures)
                is_new.append(last is None or not look_alike(last, picture))
                if is_new[-1]:
                    waiting.append(last := picture)
                if waiting and (len(waiting) == BATCH or number == len(frames) - 1):
                    encoded = encoder.encode_clips(torch.from_numpy(np.stack(waiting)))
                    batches.append(Seen.of(encoded["appearance"][:, 0], encoded.get("regions")))
                    waiting.clear()
        return Skim(survey, Seen.joined(batches), torch.tensor(is_new).cumsum(0)[frame_of] - 1)

    def _pictures(
        self, source: VideoFile, frames: Sequence[int], size: int
    ) -> Generator[UInt8[np.ndarray, "1 height width 3"]]:
        """Each as a clip of one frame."""
        for picture in read_frames(source.path, frames, replace(self.config.sampling, size=size)):
            yield picture[None]

    def _entry(self) -> str:
        return self._lineup.filed(self.config.video, f"{ENTRY}-{self.config.video}")


def _packed(skim: Skim) -> dict[str, Tensor]:
    # An empty array, as the cuts may be, has a stride of 0 until it is laid out again.
    tensors = {
        name: torch.from_numpy(np.array(each)).clone(memory_format=torch.contiguous_format)
        for name, each in vars(skim.survey).items()
    }
    return tensors | skim.glances.parts() | {"glance_of": skim.glance_of}


def _unpacked(entry: dict[str, Tensor]) -> Skim:
    stops = (entry[name].clone().numpy() for name in ("times", "frames", "cuts"))
    survey = Survey(float(entry["start"]), float(entry["end"]), *stops)
    glances = Seen(entry["whole"], entry.get("regions")).map(Tensor.clone)
    return Skim(survey, glances, entry["glance_of"].clone())
