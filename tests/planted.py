"""Videos with a planted rule: in one clip, a few squares of one colour appear on a grey ground."""

import csv
import json
import random

import numpy as np
from PIL import Image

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
READING = (
    *("model.selector=ordered", "model.k=2", "model.scene_share=0.2", "model.merge_forms=true"),
    *("backbone.scene_reader_size=24", "training.order=0", "training.kl_weight=0"),
    *("training.spread_weight=0.03", "training.branch_dropout=0.1", "training.splice=0.2"),
    *("training.freeze=0.1", "training.epochs=14", "training.part_epochs=3"),
)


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


def write_varied(path):
    """No two of its clips are alike, so each scene is another reading."""
    frames = np.random.default_rng(0).integers(256, size=(8, 3, 3, 3), dtype=np.uint8)
    frames = frames.repeat(2, 0).repeat(16, 1).repeat(16, 2)
    write_mp4(path, ((number / 8, frame) for number, frame in enumerate(frames)))
    return path


def write_photo(path, colour, squares):
    picture = np.full((48, 48, 3), 128, np.uint8)
    picture[16:32, : 16 * squares] = COLOURS[colour]
    Image.fromarray(picture).save(path)
    return path


def write_dataset(folder):
    for split, size in SIZES.items():
        rows = [("video", "question", "answer", "options", "type", "quarters")]
        for name in (f"{split}{number}" for number in range(size)):
            colour, squares, clip = facts(name)
            write_video(folder / "videos" / f"{name}.mp4", colour, squares, clip)
            quarter = [clip // 2]
            options = [*(f"the {each} one" for each in COLOURS), ""]
            random.Random(name).shuffle(options)
            rows += [
                (name, COLOUR, colour, "", "colour", quarter),
                (name, WHICH, f"the {colour} one", "|".join(options), "which", quarter),
                (name, HOW_MANY, squares, "", "count", quarter),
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
