"""Writes one scene in many containers and codecs. Each frame spells its number in eight bars."""

from fractions import Fraction

import av
import numpy as np

RATE = 25


def scene(number, width=128, height=96):
    picture = np.full((height, width, 3), 60, np.uint8)
    for bit in range(8):
        picture[: height // 2, bit * width // 8 : (bit + 1) * width // 8] = 255 * (
            number >> bit & 1
        )
    picture[-height // 4 :, : width // 4] = (255, 0, 0)
    return picture


def number_in(frame):
    height, width = frame.shape[:2]
    return sum(
        int(frame[height // 4, (2 * bit + 1) * width // 16].mean() > 128) << bit for bit in range(8)
    )


def is_upright(frame):
    red, green, _ = frame[-frame.shape[0] // 8, frame.shape[1] // 8].astype(int)
    return red > green + 80


def write(
    path, codec="libx264", numbers=range(100), *, layout=None, options=None, muxing=None, **extras
):
    """Extras: pixels, size, turn, shift, first (another stream), and the codec's attributes."""
    size, turn, first = (
        extras.pop("size", (128, 96)),
        extras.pop("turn", 0),
        extras.pop("first", None),
    )
    shift = extras.pop("shift", 0)
    with av.open(f"file:{path}", "w", layout, options=muxing or {}) as container:
        other = first and first(container)
        stream = container.add_stream(codec, RATE, options or {})
        stream.cctx.width, stream.cctx.height = size[::-1] if turn % 2 else size
        stream.cctx.pix_fmt = extras.pop("pixels", "yuv420p")
        for name, value in extras.items():
            setattr(stream.cctx, name, value)
        if turn:
            stream.set_display_rotation(-90 * turn)
        if other:
            other()
        for number in numbers:
            frame = av.VideoFrame.from_ndarray(
                np.ascontiguousarray(np.rot90(scene(number, *size), turn)), "rgb24"
            )
            frame.pts, frame.time_base = number - shift, Fraction(1, RATE)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def sound(container):
    stream = container.add_stream("aac", 8000, layout="mono")

    def fill():
        frame = av.AudioFrame.from_ndarray(np.zeros((1, 32000), np.float32), "fltp", "mono")
        frame.sample_rate, frame.pts = 8000, 0
        container.mux(stream.encode(frame) + stream.encode(None))

    return fill


def cover_art(container):
    stream = container.add_stream("mjpeg", 1, width=256, height=256, pix_fmt="yuvj420p")
    stream.disposition = av.stream.Disposition.attached_pic.value
    picture = av.VideoFrame.from_ndarray(np.zeros((256, 256, 3), np.uint8), "rgb24")
    return lambda: container.mux(stream.encode(picture) + stream.encode(None))


def remux(source, target, change=lambda packets: packets, first=None):
    """Copies the picture's packets as `change` leaves them. `first` adds another stream."""
    with av.open(source) as old, av.open(target, "w") as new:
        stream = new.add_stream_from_template(old.streams.video[0])
        other = first and first(new)
        packets = change([packet for packet in old.demux(video=0) if packet.size])
        if other:
            other()
        for packet in packets:
            packet.stream = stream
            new.mux(packet)
    return target
