"""A world where each thing is a colour that fills its video, and so does its name."""

import zlib
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
import pytest
import torch

from cmqr.data.question import Question
from cmqr.features.kinds import BUILT_IN
from cmqr.features.pixels import PixelEncoder
from cmqr.features.word_vectors import HashedWords
from cmqr.video import Source, Video
from cmqr.video.picture import to_jpeg

COLOURS = {
    "dog": (255, 0, 0),
    "cat": (0, 255, 0),
    "car": (0, 0, 255),
    "bird": (255, 255, 0),
    "horse": (0, 255, 255),
    "pizza": (255, 0, 255),
}
PRESET = {
    "backbone": {"video": "pixels", "key_frame": None, "frames": 2, "size": 12},
    "model": {
        "width": 16,
        "heads": 2,
        "dropout": 0,
        "feature_dropout": 0,
        "dictionary_size": 8,
        "selector": "ordered",
        "scene_share": 0.2,
        "absence": True,
    },
    "training": {"epochs": 2, "order": 5, "presence": 8, "part_epochs": 8, "learning_rate": 4e-3},
}


@dataclass(frozen=True)
class Shots(Source):
    """Named as `dog+cat 3`: equal shots of those things, and a number that sets the noise."""

    title: str

    @property
    def key(self):
        return f"shots-{zlib.crc32(self.title.encode())}"

    def read(self, sampling):
        things = self.title.split()[0].split("+")
        colours = np.array([COLOURS[things[c * len(things) // 8]] for c in range(8)])
        shape = (8, sampling.frames, sampling.size, sampling.size, 3)
        noise = np.random.default_rng(zlib.crc32(self.title.encode())).integers(-30, 30, shape)
        frames = (colours[:, None, None, None] + noise).clip(0, 255).astype(np.uint8)
        times = np.arange(8.0 * sampling.frames).reshape(8, -1) / sampling.frames
        return Video(frames, times, 0, 8, 8, tuple(to_jpeg(each) for each in frames[:, 0]))


def encode_text(encoder, texts):
    """A thing's name is what it looks like. Any other word is noise."""

    def vector(word):
        if word in COLOURS:
            frames = torch.tensor(COLOURS[word]).byte().expand(1, 1, 3, 3, 3)
            looks = encoder.encode_clips(frames)["appearance"][0, 0]
            return 12 * (looks - looks.mean())
        words = HashedWords("", encoder.device)
        words.width = 576
        return words.vector(word) / 128

    return [sum(map(vector, text.removeprefix("a photo of a ").split()))[None] for text in texts]


@contextmanager
def shared_space():
    """Inside it, the `pixels` encoder reads text too."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(PixelEncoder, "encode_text", encode_text)
        pixels = BUILT_IN["pixels"]
        patch.setitem(BUILT_IN, "pixels", replace(pixels, outputs=(*pixels.outputs, "captions")))
        yield patch


def questions(numbers):
    asked = [("what is shown", "{}"), ("what is the {} doing", "wait"), ("where is the {}", "here")]
    return [
        Question(f"{thing}{n}{i}", f"{thing} {n}", text.format(thing), answer.format(thing))
        for thing in COLOURS
        for n in numbers
        for i, (text, answer) in enumerate(asked)
    ]
