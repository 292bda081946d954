"""Videos to time: ten seconds of street scenes, at two sizes, and that looped for ten minutes."""

import av

from cmqr.support.files import bundled

SIZES = {"small": (640, 360), "large": (1920, 1080)}
RATE, SECONDS, LOOPS, COPIES = 25, 10, 60, 4


def encode(path, size, settings="", margin=0):
    """A `margin` of that many pixels is cut from the left."""
    with av.open(bundled("examples") / "city.mp4") as source, av.open(path, "w") as target:
        frames = [each.to_ndarray(format="rgb24") for each in source.decode(video=0)]
        frames = [av.VideoFrame.from_ndarray(each[:, margin:].copy()) for each in frames]
        stream = target.add_stream("libx264", RATE, {"preset": "veryfast", "x264-params": settings})
        stream.cctx.width, stream.cctx.height = size
        for number in range(RATE * SECONDS):
            frame = frames[number * len(frames) // (RATE * SECONDS)].reformat(*size, "yuv420p")
            fresh = av.VideoFrame.from_ndarray(frame.to_ndarray(), "yuv420p")
            target.mux(stream.encode(fresh))
        target.mux(stream.encode(None))


def repeat(source_path, path, loops, seconds=SECONDS):
    """Each copy gets its own title, so that it is new to the feature store."""
    with av.open(source_path) as source, av.open(path, "w") as target:
        target.metadata["title"] = path.name
        original = source.streams.video[0]
        stream = target.add_stream_from_template(original)
        for loop in range(loops):
            source.seek(0)
            for packet in (each for each in source.demux(original) if each.size):
                shift = round(loop * seconds / original.time_base)
                packet.pts, packet.dts, packet.stream = (
                    packet.pts + shift,
                    packet.dts + shift,
                    stream,
                )
                target.mux(packet)


def make_videos(folder):
    """No two copies share a picture: the reader knows pictures by their bytes, in any video."""
    for copy in range(COPIES):
        for name, size in SIZES.items():
            encode(folder / f"{name}{copy}.mp4", size, margin=2 * copy)
        repeat(folder / f"large{copy}.mp4", folder / f"long{copy}.mp4", LOOPS)
