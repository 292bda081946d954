"""Cuts reel.mp4 from four of the other examples: python examples/make_reel.py"""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from cmqr.video.playback import shown_frames, write_mp4

HERE = Path(__file__).parent
SHOTS = (("dog", 0.0), ("pedestrians", 1.0), ("cockatoo", 1.0), ("cup", 1.0))
SECONDS, RATE, SIZE = 2.0, 24, (640, 360)


def frames():
    for number, (name, start) in enumerate(SHOTS):
        shot = [
            picture
            for _, picture in shown_frames(HERE / f"{name}.mp4", 640, (start, start + SECONDS))
        ]
        for step in range(int(SECONDS * RATE)):
            picture = shot[int(step / (SECONDS * RATE) * len(shot))]
            yield (
                number * SECONDS + step / RATE,
                np.asarray(ImageOps.fit(Image.fromarray(picture), SIZE)),
            )


if __name__ == "__main__":
    write_mp4(HERE / "reel.mp4", frames(), quality=25)
