"""Videos with a planted rule: in one clip, a few squares of one colour appear on a grey ground."""

import csv
import json
import random

import numpy as np

import cmqr
from cmqr.data.folder import VideoFolder
from cmqr.training.presets import Preset
from cmqr.training.run import Splits, train
from cmqr.video.playback import write_mp4

COLOURS = {"red": (230, 30, 30), "green": (30, 200, 30), "blue": (30, 30, 230)}
SIZES = {"train": 96, "val": 18, "test": 24}
COLOUR, WHICH, HOW_MANY = (
    "what colour are the squares?",
    "which is it?",
    "how many squares are there?",
)
PRESET = {
    "backbone": {
        "video": "pixels",
        "key_frame": None,
        "text": "hashed-words",
        "frames": 2,
        "size": 24,
    },
    "model": {
        "width": 24,
        "heads": 2,
        "dropout": 0,
        "feature_dropout": 0,
        "k": 1,
        "dictionary_size": 8,
        "selection_gradient": 0,
    },
    "training": {
        "epochs": 14,
        "learning_rate": 4e-3,
        "splice": 0,
        "freeze": 0,
        "smoothing": 0,
        "reward": 1,
        "exploration": 0.5,
        "settled": 0.3,
    },
}


def facts(name):
    """The colour, the number of squares and the clip of the video with this name."""
    rng = random.Random(name)
    return rng.choice(list(COLOURS)), rng.randint(1, 3), rng.randrange(8)


def write_video(path, colour, squares, clip):
    frames = np.full((16, 48, 48, 3), 128, np.uint8)
    frames[:, 44:, :16] = random.Random(path.name).randrange(100, 156)
    frames[:, 44:, 32:] = random.Random(path.stem).randrange(100, 156)
    for square in range(squares):
        frames[2 * clip : 2 * clip + 2, 16:32, 16 * square : 16 * square + 16] = COLOURS[colour]
    write_mp4(path, ((number / 8, frame) for number, frame in enumerate(frames)), quality=10)


def write_dataset(folder):
    for split, size in SIZES.items():
        rows = [("video", "question", "answer", "options", "type")]
        for name in (f"{split}{number}" for number in range(size)):
            colour, squares, clip = facts(name)
            write_video(folder / "videos" / f"{name}.mp4", colour, squares, clip)
            options = [*(f"the {each} one" for each in COLOURS), ""]
            random.Random(name).shuffle(options)
            rows += [
                (name, COLOUR, colour, "", "colour"),
                (name, WHICH, f"the {colour} one", "|".join(options), "which"),
                (name, HOW_MANY, squares, "", "count"),
            ]
        with (folder / f"{split}.csv").open("w", newline="") as file:
            csv.writer(file).writerows(rows)
    (folder / "preset.json").write_text(json.dumps(PRESET))
    return folder


def data(folder, split="test"):
    return cmqr.read_questions(folder / f"{split}.csv"), VideoFolder([folder / "videos"])


def train_on(folder, out, *settings, **options):
    splits = Splits(data(folder, "train")[0], *data(folder, "val"))
    return train(Preset.model_validate(PRESET).changed(settings), splits, out, **options)
