"""Cuts the reels from the other examples: python examples/make_reels.py [NAME]..."""

import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from cmqr.video.playback import shown_frames, write_mp4

HERE = Path(__file__).parent
SIZE = 640, 360

# Frames a second, quality, then each shot: its clip, its range there, and its seconds in the reel.
REELS = {
    "reel": (
        24,
        25,
        [("dog", 0, 2, 2), ("pedestrians", 1, 3, 2), ("cockatoo", 1, 3, 2), ("cup", 1, 3, 2)],
    ),
    "order": (
        24,
        27,
        [("cockatoo", 0.5, 2.5, 2), ("city", 7.7, 9.7, 2), ("dog", 0, 2, 2), ("rabbit", 0, 2, 2)],
    ),
    "glimpse": (24, 27, [("pedestrians", 0, 5, 5), ("dog", 0, 1, 1), ("pedestrians", 6, 8, 2)]),
    "long": (
        10,
        32,
        [
            ("pedestrians", 0, 12, 18),
            ("cup", 0, 8, 12),
            ("rabbit", 0, 5, 9),
            ("dog", 0, 2, 5),
            ("city", 0, 10, 16),
            ("cockatoo", 0, 10, 15),
        ],
    ),
}


def frames(shots, rate):
    begun = 0
    for name, start, end, seconds in shots:
        shot = [picture for _, picture in shown_frames(HERE / f"{name}.mp4", 640, (start, end))]
        for step in range(seconds * rate):
            picture = shot[int(step / (seconds * rate) * len(shot))]
            yield begun + step / rate, np.asarray(ImageOps.fit(Image.fromarray(picture), SIZE))
        begun += seconds


if __name__ == "__main__":
    for name in sys.argv[1:] or REELS:
        rate, quality, shots = REELS[name]
        write_mp4(HERE / f"{name}.mp4", frames(shots, rate), quality)
