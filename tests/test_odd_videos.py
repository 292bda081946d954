"""Videos from old encoders, cameras and broken transfers."""

import ctypes
from fractions import Fraction
from types import SimpleNamespace

import av
import numpy as np
import pytest
import torch

from cmqr import CmqrError, read_video
from cmqr.features.extraction import extract
from cmqr.video import Sampling, Source, VideoFile, mpeg4
from cmqr.video.bounds import check_duration
from cmqr.video.playback import shown_frames, write_mp4
from tests.media import RATE, remux, scene, sound, write
from tests.test_video import QUIET_X265, assert_right_frames, numbers

EVERY_FRAME = Sampling(25, 4, 32)
GREEN = (40, 180, 60)


def test_a_palette_that_only_the_first_packet_has_still_colours_the_rest(tmp_path):
    palette = np.full((256, 4), 255, np.uint8)
    palette[:3, 1:] = [(0, 0, 0), (60, 60, 60), (255, 0, 0)]
    with av.open(tmp_path / "palette.avi", "w") as container:
        stream = container.add_stream("rawvideo", RATE, width=128, height=96, pix_fmt="pal8")
        for number in range(100):
            places = (scene(number)[:, :, None] == palette[:4, 1:]).all(-1).argmax(-1)
            frame = av.VideoFrame.from_ndarray((places.astype(np.uint8), palette), "pal8")
            container.mux(stream.encode(frame))
    assert_right_frames(read_video(tmp_path / "palette.avi"))


@pytest.mark.parametrize("second_starts", [0, 30, 1000 * RATE, 20_000 * RATE])
@pytest.mark.parametrize(("name", "codec"), [("a.ts", "libx264"), ("a.mpg", "mpeg2video")])
def test_two_recordings_put_end_to_end_play_in_order(tmp_path, name, codec, second_starts):
    path = tmp_path / name
    first = write(path, codec, range(50)).read_bytes()
    second = write(path, codec, range(50, 100), shift=50 - second_starts).read_bytes()
    path.write_bytes(first + second)
    video = read_video(path, EVERY_FRAME)
    assert video.duration == pytest.approx(4)
    assert numbers(video).ravel().tolist() == list(range(100))


@pytest.mark.parametrize("name", ["late.mp4", "late.mkv", "late.ts"])
def test_a_picture_that_starts_after_the_sound_has_the_times_that_a_player_shows(tmp_path, name):
    video = read_video(path := write(tmp_path / name, shift=-2 * RATE, first=sound))
    # Only MP4 hides the sound encoder's run-up of 0.128 s.
    slack = 0.001 if name.endswith("mp4") else 0.13
    assert video.duration == pytest.approx(6, abs=slack)
    assert video.times - numbers(video) / RATE == pytest.approx(2, abs=slack)
    assert not numbers(read_video(path, span=(0, 2))).any()
    write_mp4(tmp_path / "preview.mp4", shown_frames(path, 128))
    later = read_video(tmp_path / "preview.mp4", span=(3, 5))
    assert later.times - numbers(later) / RATE == pytest.approx(2, abs=slack)


def test_the_last_frame_stays_until_the_sound_ends(tmp_path):
    video = read_video(write(tmp_path / "a.mp4", numbers=range(50), first=sound))
    assert video.duration == pytest.approx(4, abs=0.1)
    assert (numbers(video)[4:] == 49).all()


def as_xvid(packets, packed):
    """Stamps in the file's order, with two slots left empty at the start, as Xvid does."""
    bodies = [bytes(packet) for packet in packets]
    is_b = [body[body.index(b"\0\0\1\xb6") + 4] >> 6 == 2 for body in bodies]
    if packed:
        bodies[0] = bodies[0].replace(b"\0\0\1\xb3", b"\0\0\1\xb2DivX503b1393p\0\0\1\xb3", 1)
        for at in np.flatnonzero(is_b):
            bodies[at - 1] = bodies[at] if is_b[at - 1] else bodies[at - 1] + bodies[at]
            if not is_b[min(at + 1, len(is_b) - 1)] or at + 1 == len(is_b):
                bodies[at] = b"\0\0\1\xb6\x50\x4f"
    for number, (old, body) in enumerate(zip(packets, bodies, strict=True)):
        packet = av.Packet(body)
        packet.pts = packet.dts = number + (number > 0) + (number > 2)
        packet.time_base, packet.duration = Fraction(1, RATE), 1
        packet.is_keyframe = old.is_keyframe
        yield packet


@pytest.mark.parametrize("packed", [True, False])
@pytest.mark.parametrize("name", ["xvid.avi", "xvid.mp4", "xvid.mkv"])
def test_xvids_b_frames_come_at_their_times_in_any_container(tmp_path, name, packed):
    source = write(tmp_path / "source.avi", "mpeg4", options={"bf": "2", "g": "15"})
    path = remux(source, tmp_path / name, lambda packets: as_xvid(packets, packed))
    assert numbers(read_video(path, EVERY_FRAME)).ravel().tolist() == list(range(100))
    assert_right_frames(read_video(path, Sampling(3, 1, 32), (2, 4)))


def test_an_unpacked_frame_ends_in_the_zeros_that_a_decoder_reads_on_into():
    planes = [b"\0\0\1\xb6" + first + b"\xff" * 20 for first in (b"\x50", b"\x90")]
    packed = av.Packet(b"".join(planes)), av.Packet(b"\0\0\1\xb6\x50\x4f")
    found = [packet for _, packet in mpeg4.unpacked(enumerate(packed))]
    read = [ctypes.string_at(each.buffer_ptr, each.size + 64) for each in found]
    assert read == [plane + bytes(64) for plane in planes]


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        *((f"a.{kind}", "libx264", {"bf": "0"}) for kind in ("avi", "mp4", "ts")),
        ("a.mkv", "libx264", {"x264-params": "cqm=jvt:b-adapt=0"}),
        ("hevc.mp4", "libx265", {"x265-params": QUIET_X265["x265-params"] + ":bframes=0"}),
    ],
)
def test_lost_packets_are_refused_with_their_time_and_the_rest_can_be_read(
    tmp_path, name, codec, options
):
    whole = write(
        tmp_path / f"whole-{name}", codec, options={"g": "30", "sc_threshold": "0"} | options
    )
    path = remux(whole, tmp_path / name, lambda packets: packets[:40] + packets[43:])
    with pytest.raises(CmqrError, match=r"damaged or cut short at about 1\.[4-8] s"):
        read_video(path)
    for span in (0, 1.3), (2.5, 4):
        assert_right_frames(read_video(path, span=span))


@pytest.mark.parametrize("name", ["a.avi", "a.mp4", "a.ts"])
def test_frames_that_were_never_recorded_are_no_damage(tmp_path, name):
    path = write(tmp_path / name, numbers=[*range(40), *range(43, 100)], options={"bf": "0"})
    assert_right_frames(read_video(path, EVERY_FRAME))


def flat(path, size, yuv, **tags):
    planes = np.broadcast_to(np.array(yuv, np.uint8)[:, None, None], (3, *size[::-1]))
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", RATE, {"preset": "ultrafast", "qp": "0"})
        stream.cctx.width, stream.cctx.height, stream.cctx.pix_fmt = *size, "yuv444p"
        for name, value in tags.items():
            setattr(stream.cctx, name, value)
        frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(planes), "yuv444p")
        container.mux(stream.encode(frame) + stream.encode(None))
    return path


def colour(path):
    return read_video(path, Sampling(1, 1, 16)).frames[0, 0, 8, 8].tolist()


@pytest.mark.parametrize(
    ("size", "yuv", "tags"),
    [
        ((1280, 720), (138, 89, 71), {}),
        ((720, 1280), (138, 89, 71), {}),
        ((720, 576), (123, 96, 75), {}),
        ((360, 640), (123, 96, 75), {}),
        ((1280, 720), (123, 96, 75), {"colorspace": 6}),
        ((64, 64), (138, 89, 71), {"colorspace": 1}),
        ((64, 64), (115, 185, 119), {"colorspace": 8}),
    ],
    ids=["hd", "tall hd", "sd", "tall sd", "hd tagged 601", "sd tagged 709", "ycgco"],
)
def test_colours_follow_the_tag_or_else_the_size(tmp_path, size, yuv, tags):
    assert colour(flat(tmp_path / "a.mp4", size, yuv, **tags)) == pytest.approx(GREEN, abs=3)


@pytest.mark.parametrize(("size", "matrix"), [((48, 64), 6), ((720, 1280), 1)])
def test_a_preview_says_what_its_colours_are(tmp_path, size, matrix):
    write_mp4(path := tmp_path / "a.mp4", [(0, np.full((*size, 3), GREEN, np.uint8))])
    with av.open(path) as container:
        frame = next(container.decode(video=0))
    assert (frame.colorspace, frame.color_primaries, frame.color_trc) == (matrix, 1, 1)
    assert colour(path) == pytest.approx(GREEN, abs=3)


@pytest.mark.parametrize(("codec", "pixels"), [("qtrle", "argb"), ("prores_ks", "yuva444p10le")])
@pytest.mark.parametrize(("alpha", "left"), [(255, (255, 255, 255)), (0, (0, 200, 0))])
def test_a_video_is_laid_over_white_unless_its_alpha_is_unused(
    tmp_path, codec, pixels, alpha, left
):
    picture = np.full((64, 64, 4), (0, 200, 0, 0), np.uint8)
    picture[:, 32:] = 200, 0, 0, alpha
    with av.open(tmp_path / "title.mov", "w") as container:
        stream = container.add_stream(codec, RATE, width=64, height=64, pix_fmt=pixels)
        for _ in range(3):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgba")))
        container.mux(stream.encode())
    row = read_video(tmp_path / "title.mov", Sampling(1, 1, 32)).frames[0, 0, 16]
    assert row[[4, 28]] == pytest.approx(np.array([left, (200, 0, 0)]), abs=4)


def test_no_video_ends_an_extraction(tmp_path):
    class Faulty(Source):
        key = "faulty.mp4"

        def read(self, sampling):
            raise OSError(95, "Operation not supported")

    encoded = []
    backbone = SimpleNamespace(
        device=torch.device("cpu"),
        config=SimpleNamespace(sampling=Sampling(1, 1, 16)),
        has=lambda source: False,
        watch=lambda source, video: encoded.append(source.name),
    )
    sources = {
        "faulty": Faulty(),
        "ictcp": VideoFile(flat(tmp_path / "ictcp.mp4", (64, 64), (99, 99, 99), colorspace=14)),
        "good": VideoFile(flat(tmp_path / "good.mp4", (64, 64), (99, 99, 99))),
    }
    failures = extract(sources, backbone)
    assert encoded == ["good.mp4"]
    assert failures["faulty"].startswith("faulty.mp4 could not be read")
    assert failures["ictcp"].startswith("ictcp.mp4 stores its colours")


def test_a_video_just_past_the_limit_is_told_by_how_much():
    with pytest.raises(CmqrError, match="lasts 4 hours 1 second, and the limit is 4 hours;"):
        check_duration("a.mp4", 4 * 3600 + 0.2)
