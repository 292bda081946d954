"""A model's frozen encoders together: videos in, features out."""

from collections.abc import Iterable
from itertools import product
from pathlib import Path

import numpy as np
import torch
from jaxtyping import UInt8
from torch import Tensor

from cmqr.features.config import BackboneConfig
from cmqr.features.encoder import shared_encoder, unit
from cmqr.features.language import Language
from cmqr.features.records import BULKY, Features, Footage
from cmqr.features.scene_reader import SceneReader
from cmqr.features.store import FeatureStore
from cmqr.files import cache_dir
from cmqr.hardware import best_device
from cmqr.progress import while_wanted
from cmqr.video import Sampling, Source, Video

TIMELINE = "timeline"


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
        self._stores = [FeatureStore(run, config), self.store] if run else [self.store]
        self.language = Language(config, self.device, self.root, run)
        self.reader = SceneReader(config, self.device, self.root) if config.scene_reader else None
        self._entries = (TIMELINE, *config.visual)

    def load(self) -> None:
        """Downloads and loads every encoder now, so that the first question does not wait."""
        for name in (*self.config.visual, *self.config.textual):
            shared_encoder(name, self.device)
        for name in self.config.textual:
            shared_encoder(name, self.device).encode_text(["warm up"])
        if self.reader:
            self.reader.beginnings(["warm up"])

    def footage(self, source: Source, video: Video | None = None) -> Footage:
        """A video's features and pictures. It is read only if the store lacks some of them."""
        parts: dict[str, Tensor] = {}
        for name in while_wanted(self._entries):
            entry = self._stored(name, source)
            if not entry:
                video = video or source.read(self.config.sampling)
                entry = _timeline(video) if name == TIMELINE else self._encode(name, video.frames)
                if source.worth_storing:
                    self.store.write(self.config.entry(name), source.key, entry)
            parts |= entry
        return _assemble(source.key, parts, self.config)

    def features(self, source: Source) -> Features:
        if source.worth_storing:
            return self.footage(source).features
        return self.encode(source.frames(self.config.sampling))

    def duration(self, source: Source) -> float:
        entry = self._stored(TIMELINE, source)
        return float(entry["span"][2]) if entry else source.read(Sampling(1, 1, 16)).duration

    def pictures(self, source: Source) -> tuple[bytes, ...]:
        """Each clip's key frame as a JPEG."""
        entry = self._stored(TIMELINE, source)
        return _pictures(entry, self.config.clips) if entry else self.footage(source).pictures

    def has(self, source: Source) -> bool:
        return all(self._stored(name, source) for name in self._entries)

    def copy_videos(self, sources: Iterable[Source], root: Path) -> None:
        """Copies what is stored of `sources` to the store under another root."""
        target = FeatureStore(root, self.config)
        for source, name in product(sources, self._entries):
            if entry := self._stored(name, source):
                target.write(self.config.entry(name), source.key, entry)

    def _stored(self, name: str, source: Source) -> dict[str, Tensor] | None:
        stores = self._stores if source.worth_storing else []
        entries = (store.read(self.config.entry(name), source.key) for store in stores)
        return next(filter(None, entries), None)

    def encode(self, frames: UInt8[np.ndarray, "clip frame height width 3"]) -> Features:
        """The features of any number of clips, bypassing the store."""
        parts = {k: v for name in self.config.visual for k, v in self._encode(name, frames).items()}
        return _features(parts, *frames.shape[:2])

    @torch.no_grad()
    def _encode(self, name: str, frames: np.ndarray) -> dict[str, Tensor]:
        """Encodes what repeats once: a still image is one clip of one frame."""
        if all(np.array_equal(clip, frames[0]) for clip in frames[1:]):
            frames = frames[:1]
            if all(np.array_equal(frame, frames[0, 0]) for frame in frames[0, 1:]):
                frames = frames[:, :1]
        config, clips = self.config, torch.from_numpy(frames)
        encoder = shared_encoder(name, self.device)
        if name == config.video:
            encoded = encoder.encode_clips(clips)
        else:
            key_frames = clips[:, clips.shape[1] // 2]
            encoded = encoder.encode_key_frames(
                key_frames, config.key_frame_size, config.key_regions
            )
        return {
            part: unit(value).to(torch.float8_e4m3fn if part in BULKY else torch.float16)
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


def _assemble(key: str, parts: dict[str, Tensor], config: BackboneConfig) -> Footage:
    times, (start, end, duration) = parts.pop("times").clone(), parts.pop("span").tolist()
    pictures = _pictures({name: parts.pop(name) for name in ("jpeg", "jpeg_sizes")}, config.clips)
    features = _features(parts, config.clips, config.frames)
    return Footage(key, features, times, start, end, duration, pictures)
