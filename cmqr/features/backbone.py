"""A model's frozen encoders together: videos in, features out."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import torch
from jaxtyping import UInt8
from torch import Tensor

from cmqr.features.config import BackboneConfig
from cmqr.features.encoder import Encoder, unit
from cmqr.features.language import Language
from cmqr.features.lineup import Lineup
from cmqr.features.lookalike import with_lookalikes_shared
from cmqr.features.records import BULKY, EncodedVideo, Features
from cmqr.features.scene_reader import SceneReader
from cmqr.features.skimming import Skimmer
from cmqr.features.store import FeatureStore
from cmqr.features.store_v1 import FeatureStoreV1
from cmqr.support.errors import CmqrError
from cmqr.support.files import cache_dir
from cmqr.support.hardware import best_device
from cmqr.support.progress import while_wanted
from cmqr.video import Sampling, Source, Stored, Video

TIMELINE = "timeline"
DECODER = 2
"""Raise it when `cmqr.video` gives other frames for some files: cached entries are made again."""


class Backbone:
    """Loads an encoder only when the store lacks what is asked for. Safe to share by threads."""

    def __init__(
        self,
        config: BackboneConfig,
        device: torch.device | None = None,
        root: Path | None = None,
        run: Path | None = None,
    ) -> None:
        """Features are kept under `root`, the cache by default. A saved `run`'s are read first."""
        self.config = config
        self.device = device or best_device()
        self.root = root or cache_dir()
        self.store = FeatureStore(self.root, config)
        self._saved = [FeatureStore(run, config), FeatureStoreV1(run, config)] if run else []
        self._lineup = lineup = Lineup(config, self.device)
        self.language = Language(lineup, self.root, run)
        self.reader = SceneReader(lineup, self.root) if config.scene_reader else None
        self.int8 = lineup.int8
        self.skimmer = Skimmer(lineup, self.store, DECODER)
        self._entries = (TIMELINE, *config.visual)

    def load(self) -> None:
        """Downloads and loads every encoder now, so that the first question does not wait."""
        for name in self.config.visual:
            self._encoder(name)
        for name in self.config.textual:
            self._encoder(name).encode_text(["warm up"])
        if self.reader:
            self.reader.beginnings(["warm up"])

    def watch(self, source: Source, video: Video | None = None) -> EncodedVideo:
        """A video's features and pictures. It is read only if the store lacks some of them.

        A full or read-only cache stops only an extraction, which brings the decoded `video`.
        """
        parts: dict[str, Tensor] = {}
        tolerated = () if video else (CmqrError,)

        @cache
        def seen() -> Video:
            decoded = video or source.read(self.config.sampling)
            return with_lookalikes_shared(decoded) if self.int8 else decoded

        for name in while_wanted(self._entries):
            entry = self._stored(name, source)
            if not entry:
                entry = _timeline(seen()) if name == TIMELINE else self._encode(name, seen().frames)
                if source.worth_storing:
                    with suppress(*tolerated):
                        self.store.write(self._filed(name), source.key, entry, DECODER)
            parts |= entry
        return _assemble(source.key, parts, self.config)

    def features(self, source: Source) -> Features:
        if source.worth_storing:
            return self.watch(source).features
        return self.encode(source.frames(self.config.sampling))

    def duration(self, source: Source) -> float:
        entry = self._stored(TIMELINE, source)
        return float(entry["span"][2]) if entry else source.read(Sampling(1, 1, 16)).duration

    def pictures(self, source: Source) -> tuple[bytes, ...]:
        """Each clip's key frame as a JPEG."""
        entry = self._stored(TIMELINE, source)
        return _pictures(entry, self.config.clips) if entry else self.watch(source).pictures

    def has(self, source: Source) -> bool:
        return all(self._stored(name, source) for name in self._entries)

    def copy_videos(self, sources: Iterable[Source], root: Path) -> None:
        """Copies what is stored of `sources` into a run, whose checkpoint names the revisions."""
        target = FeatureStore(root, self.config)
        for source, name in product(sources, self._entries):
            if entry := self._stored(name, source):
                target.write(self.config.entry(name), source.key, entry)

    def _stored(self, name: str, source: Source) -> dict[str, Tensor] | None:
        for entry in self._candidates(name, source) if source.worth_storing else ():
            # What an encoder gave in another part must not hide that it cannot play this one.
            if entry and ("appearance" in entry) == (name == self.config.video):
                return entry
        return None

    def _candidates(self, name: str, source: Source) -> Iterator[dict[str, Tensor] | None]:
        """A run keeps its own. An entry from an earlier decoder, or in the other precision, serves
        only where there is no file."""
        entry, at_hand = self.config.entry(name), not isinstance(source, Stored)
        for store in self._saved:
            yield store.read(entry, source.key)
        yield self.store.read(self._filed(name), source.key, DECODER if at_hand else None)
        if at_hand:
            return
        yield self.store.read(self._filed(name, not self.int8), source.key)
        if name not in self.config.revisions:
            yield FeatureStoreV1(self.root, self.config).read(entry, source.key)

    def _filed(self, name: str, int8: bool | None = None) -> str:
        encoder = None if name == TIMELINE else name
        return self._lineup.filed(encoder, self.config.entry(name), int8)

    def _encoder(self, name: str) -> Encoder:
        return self._lineup.encoder(name)

    def encode(self, frames: UInt8[np.ndarray, "clip frame height width 3"]) -> Features:
        """The features of any number of clips, bypassing the store."""
        parts = {k: v for name in self.config.visual for k, v in self._encode(name, frames).items()}
        return _features(parts, *frames.shape[:2])

    @torch.no_grad()
    def _encode(self, name: str, frames: np.ndarray) -> dict[str, Tensor]:
        """Encodes what repeats once: a still image is one clip of one frame."""
        places: dict[bytes, int] = {}
        copies = [places.setdefault(clip.tobytes(), len(places)) for clip in frames]
        frames = frames[[copies.index(place) for place in range(len(places))]]
        if len(frames) == 1:
            copies = [0]
            if all(np.array_equal(frame, frames[0, 0]) for frame in frames[0, 1:]):
                frames = frames[:, :1]
        config, clips = self.config, torch.from_numpy(frames)
        encoder = self._encoder(name)
        if name == config.video:
            encoded = encoder.encode_clips(clips)
        else:
            key_frames = clips[:, clips.shape[1] // 2]
            encoded = encoder.encode_key_frames(
                key_frames, config.key_frame_size, config.key_regions
            )
        return {
            part: unit(value)[copies].to(torch.float8_e4m3fn if part in BULKY else torch.float16)
            for part, value in encoded.items()
        }


def _timeline(video: Video) -> dict[str, Tensor]:
    pictures = video.pictures if len(set(video.pictures)) > 1 else video.pictures[:1]
    return {
        "times": torch.from_numpy(video.times),
        "span": torch.tensor([video.start, video.end, video.duration], dtype=torch.float64),
        "jpeg": torch.frombuffer(bytearray(b"".join(pictures)), dtype=torch.uint8),
        "jpeg_sizes": torch.tensor([len(picture) for picture in pictures]),
    }


def _pictures(timeline: dict[str, Tensor], clips: int) -> tuple[bytes, ...]:
    jpegs = timeline["jpeg"].split(timeline["jpeg_sizes"].tolist())
    return tuple(jpeg.numpy().tobytes() for jpeg in jpegs) * (clips // len(jpegs))


def _features(parts: dict[str, Tensor], clips: int, frames: int) -> Features:
    parts["appearance"] = parts["appearance"].expand(-1, frames, -1)
    return Features(**parts).map(lambda part: part.half().expand(clips, *part.shape[1:]))


def _assemble(key: str, parts: dict[str, Tensor], config: BackboneConfig) -> EncodedVideo:
    times, (start, end, duration) = parts.pop("times").clone(), parts.pop("span").tolist()
    pictures = _pictures({name: parts.pop(name) for name in ("jpeg", "jpeg_sizes")}, config.clips)
    features = _features(parts, config.clips, config.frames)
    return EncodedVideo(times.numpy(), start, end, duration, pictures, key, features)
