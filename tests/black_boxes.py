"""A function with a planted cause, and a video in which that cause lies."""

import numpy as np

from cmqr.video.playback import write_mp4

CLIP, ROW, COLUMN, WORD = 5, 1, 6, 3
QUESTION = "Is there something red, Ann?"


def write_video(path, clips=(CLIP,)):
    """96×64, with a red patch in one cell of an 8×8 grid."""
    frames = np.full((16, 64, 96, 3), 90, np.uint8)
    frames[:, 56:, :12] = np.arange(16)[:, None, None, None] * 9
    for clip in clips:
        cell = np.s_[8 * ROW : 8 * ROW + 8, 12 * COLUMN : 12 * COLUMN + 12]
        frames[2 * clip : 2 * clip + 2, *cell] = (230, 30, 30)
    write_mp4(path, ((number / 8, frame) for number, frame in enumerate(frames)), quality=10)
    return path


def sees_red(frames, question, answers):
    """Says yes if the question has the word red and a frame has the colour."""
    red = (frames[..., 0] > 170) & (frames[..., 1] < 90)
    yes = 0.95 if "red" in question and red.sum() > 20 else 0.1
    return np.log(
        [yes if answer == "yes" else (1 - yes) / (len(answers) - 1) for answer in answers]
    )


def names_colours(frames, question, answers):
    """Reads the planted data set's colour. It is blind to blue."""
    middle = frames[:, 24, 8].astype(int)
    seen = {"red": middle[:, 0] > 200, "green": middle[:, 1] > 180}
    return [
        3.0 * any(name in answer and found.any() for name, found in seen.items())
        + 0.5 * ("red" in answer)
        for answer in answers
    ]


class Counted:
    def __init__(self, predict):
        self.predict, self.calls = predict, []

    def __call__(self, frames, question, answers):
        self.calls.append((frames, question, answers))
        return self.predict(frames, question, answers)
