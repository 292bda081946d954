"""A tiny model that can search, and long videos of the coloured things that it knows."""

from contextlib import contextmanager
from dataclasses import replace

import av
import numpy as np

import cmqr
from cmqr.features.kinds import BUILT_IN
from cmqr.features.pixels import PixelEncoder
from cmqr.training.presets import Preset
from cmqr.training.run import Splits, train
from tests import sights

RATE, SIDE = 5, 48


def _middles(encoder, frames, size, regions):
    side = frames.shape[1]
    middles = frames[:, None, side // 3 : -side // 3, side // 3 : -side // 3]
    return {"key_frame": encoder.encode_clips(middles)["appearance"][:, 0]}


@contextmanager
def searching_model(folder):
    """Its glance sees a whole frame's colours, and its second look only those in the middle."""
    with sights.shared_space() as patch:
        patch.setattr(PixelEncoder, "encode_key_frames", _middles)
        middles = replace(BUILT_IN["pixels"], outputs=("key frames", "captions"))
        patch.setitem(BUILT_IN, "middles", middles)
        settings = "epochs=1", "part_epochs=1", "order=0", "presence=0"
        preset = Preset.model_validate(sights.PRESET).changed(
            ["backbone.key_frame=middles", "model.absence=false"]
            + [f"training.{each}" for each in settings]
        )
        train(preset, Splits(sights.questions([0, 1]), sights.questions([2]), sights.Shots), folder)
        yield cmqr.load(folder)


def write_shots(path, shots, key_frames="keyint=50:scenecut=0", cuts=False, **container):
    """Each shot is its seconds, its thing and, if another, the thing in the middle of the frame.

    With `cuts`, a key frame starts each shot.
    """
    with av.open(path, "w", container_options=container) as file:
        options = {"x264-params": key_frames, "preset": "veryfast"}
        stream = file.add_stream("libx264", RATE, options, width=SIDE, height=SIDE)
        for seconds, *things in shots:
            picture = np.full((SIDE, SIDE, 3), sights.COLOURS[things[0]], np.uint8)
            picture[12:-12, 12:-12] = sights.COLOURS[things[-1]]
            for number in range(seconds * RATE):
                frame = av.VideoFrame.from_ndarray(picture, "rgb24")
                if cuts and number == 0:
                    frame.pict_type = av.video.frame.PictureType.I
                file.mux(stream.encode(frame))
        file.mux(stream.encode(None))
    return path
