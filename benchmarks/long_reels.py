"""Five-minute reels of a data set's videos. A needle shows a thing that no other part does."""

import random
from dataclasses import dataclass, replace
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from cmqr.data.mentions import Mentions
from cmqr.data.things import THINGS, things_in

SECONDS, NEEDLE, NEEDLES, ABSENT = 300, 8, 8, 2
BARE = "where is the {}?"
RATE = 5
"""The sample's videos have three frames a second, so a higher rate would show nothing more."""
NAMES = [thing for thing in THINGS if thing != "camera"]
"""People speak to a camera far more often than one is seen."""
KEY_FRAMES = {"default": "scenecut=40", "sparse": "scenecut=0"}
"""x264's own, at cuts and at least every 10 s; and every 10 s, whatever is shown."""
DRIFT = 32
_OUT_OF_SIGHT = """
    7205 7586 7820 8240 8335 9327 9511 9807
    7157 7211 7233 7234 7375 7547 7772 7782 7825 8061 8246 8265 8301 8312 8477 8751 8799 8862 9024
    9032 9403 9679 9795"""
OUT_OF_SIGHT = {f"video{number}" for number in _OUT_OF_SIGHT.split()}
"""Needles of the MSRVTT-QA sample whose thing is spoken of, as in "hot dog" or "Peter Pan", but
can be made out in fewer than two of four frames. They are model-labelled, from the frames alone."""


@dataclass(frozen=True)
class Needle:
    video: str
    thing: str
    start: float
    questions: dict[str, str]
    """By kind. Each names the thing."""


@dataclass(frozen=True)
class Reel:
    pieces: list[tuple[Path, float, int]]
    """Each file, from which second, and for how many frames of the reel."""
    needles: list[Needle]
    absent: list[str]
    """Questions about things that no piece's own questions speak of."""


def plan_reels(questions, videos):
    """`questions` has a list for each kind. Every video that surely shows a thing is one needle."""
    rng = random.Random(0)
    questions = {
        kind: [replace(each, video=Path(each.video).stem) for each in asked]
        for kind, asked in questions.items()
    }
    mentions = Mentions([each for asked in questions.values() for each in asked], NAMES)
    files = {video: videos / f"{video}.mp4" for video in mentions.videos}
    lengths = {video: _length(path) for video, path in files.items()}
    things = {v: names[0] for v, names in mentions.shown.items() if names and lengths[v] >= NEEDLE}
    waiting, reels = rng.sample(list(things), len(things)), []
    while waiting:
        chosen = []
        for video in waiting:
            apart = (
                things[video] not in mentions.spoken[other]
                and things[other] not in mentions.spoken[video]
                for other in chosen
            )
            if len(chosen) < NEEDLES and all(apart):
                chosen.append(video)
        waiting = [video for video in waiting if video not in chosen]
        others = mentions.lacking(*(things[video] for video in chosen))
        counts = dict.fromkeys(chosen, NEEDLE * RATE)
        for video in rng.sample(others, len(others)):
            if room := SECONDS * RATE - sum(counts.values()):
                counts[video] = min(int(lengths[video] * RATE), room)
        assert sum(counts.values()) == SECONDS * RATE, "too few videos to fill a reel"
        pieces, needles = [], []
        for video in rng.sample(list(counts), len(counts)):
            if video in chosen:
                start = sum(count for *_, count in pieces) / RATE
                asked = _naming(things[video], video, questions, rng)
                needles.append(Needle(video, things[video], start, asked))
            pieces.append(
                (files[video], (lengths[video] - counts[video] / RATE) / 2, counts[video])
            )
        unspoken = sorted(set(NAMES).difference(*(mentions.spoken[video] for video in counts)))
        absent = random.Random(len(reels)).sample(unspoken, ABSENT)
        reels.append(Reel(pieces, needles, [BARE.format(thing) for thing in absent]))
    return reels


def _naming(thing, video, questions, rng):
    asked = {"bare": BARE.format(thing)}
    for kind, pool in questions.items():
        own = [each for each in pool if each.video == video and each.answer not in ("no", "0")]
        if naming := [each.text for each in own if thing in things_in(each.words)]:
            asked[kind] = rng.choice(naming)
    return asked


def _length(path):
    with av.open(path) as container:
        return container.duration / av.time_base


def write_reel(reel, path, key_frames, size=(320, 240), rate=RATE, drift=0):
    """With `drift`, the picture pans by that many pixels and back, so that no frame is a copy."""
    if path.exists():
        return path
    draft, (width, height), number = path.with_suffix(".part"), size, 0
    scaler = VideoReformatter()
    with av.open(draft, "w", "mp4") as target:
        settings = f"keyint={10 * rate}:{KEY_FRAMES[key_frames]}"
        options = {"preset": "veryfast", "x264-params": settings}
        stream = target.add_stream("libx264", rate, options, width=width, height=height)
        for file, start, count in reel.pieces:
            with av.open(file) as source:
                frames = list(source.decode(video=0))
            times = [frame.time for frame in frames]
            wanted = start + np.arange(count * rate // RATE) / rate
            shown = np.searchsorted(times, wanted, side="right").clip(1) - 1
            for index, repeats in zip(*np.unique(shown, return_counts=True), strict=True):
                planes = _planes(scaler.reformat(frames[index], width + drift, height, "yuv420p"))
                for _ in range(repeats):
                    shift = abs(number % (drift + 1) - drift // 2)
                    luma, *chroma = planes
                    parts = [luma[:, 2 * shift :][:, :width]]
                    parts += [plane[:, shift:][:, : width // 2] for plane in chroma]
                    packed = np.concatenate([part.ravel() for part in parts]).reshape(-1, width)
                    target.mux(stream.encode(av.VideoFrame.from_ndarray(packed, "yuv420p")))
                    number += 1
        target.mux(stream.encode(None))
    return draft.replace(path)


def _planes(frame):
    return [np.frombuffer(plane, np.uint8).reshape(plane.height, -1) for plane in frame.planes]
