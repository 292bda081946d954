import socket
from fractions import Fraction

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from cmqr import CmqrError, read_video
from cmqr.support import limits
from cmqr.video import Sampling
from cmqr.video.picture import from_jpeg
from cmqr.video.playback import plays_in_browsers, shown_frames, write_mp4
from tests.media import RATE, cover_art, is_upright, number_in, scene, sound, write

QUIET_X265 = {"x265-params": "log-level=none"}
GOOD = {
    "plain.mp4": {},
    "Vidéo (1) 视频 %d.MP4": {"layout": "mp4"},
    "short-groups.mp4": {"options": {"g": "12", "x264-params": "open-gop=1"}},
    "hevc.mov": {"codec": "libx265", "options": QUIET_X265},
    "av1.mp4": {"codec": "libsvtav1"},
    "vp9.webm": {"codec": "libvpx-vp9", "options": {"deadline": "realtime"}},
    "webcam.webm": {"codec": "libvpx", "muxing": {"live": "1"}},
    "b-frames.avi": {},
    "mpeg4.avi": {"codec": "mpeg4", "options": {"bf": "2"}},
    "stream.ts": {},
    "dvd.mpg": {"codec": "mpeg2video", "options": {"bf": "2"}},
    "raw.h264": {},
    "windows.wmv": {"codec": "wmv2"},
    "animated.gif": {"codec": "gif", "pixels": "rgb8"},
    "odd-444.mkv": {"pixels": "yuv444p", "size": (131, 97)},
    "ten-bit.mp4": {"pixels": "yuv420p10le"},
    "fragmented.mp4": {"muxing": {"movflags": "frag_keyframe+empty_moov"}},
    "hlg.mov": {
        "codec": "libx265",
        "options": QUIET_X265,
        "pixels": "yuv420p10le",
        "color_trc": 18,
        "color_primaries": 9,
    },
    "portrait.mp4": {"size": (96, 160)},
    "turned-left.mp4": {"turn": 1},
    "upside-down.mp4": {"turn": 2},
    "turned-right.mp4": {"turn": 3},
    "sound-first.mp4": {"first": sound},
    "cover-first.mp4": {"first": cover_art},
}


def numbers(video):
    return np.array([[number_in(frame) for frame in clip] for clip in video.frames])


def assert_right_frames(video, first=0):
    assert np.array_equal(numbers(video), (video.times * RATE).round() + first)
    assert is_upright(video.frames[0, 0])
    assert is_upright(from_jpeg(video.pictures[0]))


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return write(
        tmp_path_factory.mktemp("video") / "plain.mp4",
        options={"g": "20"},
        muxing={"movflags": "faststart"},
    )


@pytest.mark.parametrize("name", GOOD)
def test_a_good_file_gives_the_same_frames_at_the_same_times_and_a_preview_to_match(
    tmp_path, plain, name
):
    path = write(tmp_path / name, **GOOD[name])
    video = read_video(path)
    assert video.frames.shape == (8, 4, 224, 224, 3)
    assert np.array_equal(numbers(video), numbers(read_video(plain)))
    assert_right_frames(video)
    write_mp4(tmp_path / "preview.mp4", shown_frames(path, 320))
    assert plays_in_browsers(tmp_path / "preview.mp4")
    assert_right_frames(read_video(tmp_path / "preview.mp4"))


@given(
    start=st.floats(0, 3.5),
    length=st.floats(0.01, 9),
    clips=st.integers(1, 9),
    frames=st.integers(1, 5),
)
def test_any_range_gives_the_frames_on_screen_at_evenly_spaced_times(
    plain, start, length, clips, frames
):
    video = read_video(plain, Sampling(clips, frames, 32), (start, start + length))
    wanted = np.linspace(start, min(start + length, 4), 2 * clips * frames + 1)[1::2]
    assert_right_frames(video)
    assert np.abs(wanted - video.times.ravel() - 0.5 / RATE).max() <= 0.5 / RATE + 1e-5


def test_an_edit_list_hides_the_frames_before_it(tmp_path):
    video = read_video(write(tmp_path / "trimmed.mp4", shift=25))
    assert video.duration == pytest.approx(3)
    assert_right_frames(video, first=25)


def test_clips_divide_time_and_not_frames(tmp_path):
    video = read_video(
        write(tmp_path / "variable.mkv", numbers=[*range(50), *range(50, 100, 5), 99])
    )
    assert_right_frames(video)
    assert video.times[4, 0] == pytest.approx(2, abs=0.1)


@pytest.mark.parametrize("name", ["long.mp4", "long.ts", "long.mkv", "long.avi"])
def test_a_long_file_is_read_at_key_frames_near_the_wanted_times(tmp_path, name):
    path = write(
        tmp_path / name,
        numbers=range(12_000),
        size=(32, 16),
        options={"g": "100", "sc_threshold": "0", "preset": "superfast"},
    )
    video = read_video(path, Sampling(4, 2, 32))
    assert np.array_equal(numbers(video), (video.times * RATE).round() % 256)
    assert np.abs(video.times.ravel() - np.arange(30, 480, 60)).max() <= 2.1


def test_4k_is_scaled_down(tmp_path):
    video = read_video(
        write(
            tmp_path / "4k.mp4",
            numbers=range(3),
            size=(3840, 2160),
            options={"preset": "ultrafast"},
        )
    )
    assert set(numbers(video).ravel()) == {0, 1, 2}
    assert from_jpeg(video.pictures[0]).shape == (270, 480, 3)


def test_pixels_that_are_not_square_give_a_picture_of_the_true_shape(tmp_path):
    video = read_video(write(tmp_path / "wide.mp4", sample_aspect_ratio=Fraction(2, 1)))
    assert from_jpeg(video.pictures[0]).shape == (96, 256, 3)


def test_hdr_paper_white_comes_out_near_white_and_not_grey(tmp_path):
    with av.open(tmp_path / "pq.mkv", "w") as container:
        stream = container.add_stream("libx264", RATE, width=32, height=32, pix_fmt="yuv420p10le")
        stream.cctx.color_trc = 16
        frame = av.VideoFrame.from_ndarray(
            np.full((32, 32, 3), round(0.58 * 255), np.uint8), "rgb24"
        )
        container.mux(stream.encode(frame) + stream.encode(None))
    assert read_video(tmp_path / "pq.mkv").frames.min() > 235


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_photo_is_turned_as_its_exif_says(tmp_path, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(scene(77)).save(tmp_path / "photo.jpg", exif=exif, quality=95)
    expected = np.array(ImageOps.exif_transpose(Image.open(tmp_path / "photo.jpg")))
    video = read_video(tmp_path / "photo.jpg")
    assert video.duration == 0
    assert np.abs(from_jpeg(video.pictures[7]).astype(int) - expected).mean() < 6


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"hello, world" * 400, "not a video"),
        (b"\0\0\0\x20ftypisom" + bytes(900), "cut short"),
    ],
    ids=["empty", "text", "header only"],
)
@pytest.mark.parametrize("name", ["bad.mp4", "bad.txt"])
def test_a_bad_file_gets_a_sentence_with_its_name_and_the_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(CmqrError, match=f"^{name} .*{cause}"):
        read_video(tmp_path / name)


def test_sound_alone_is_named_as_such(tmp_path):
    with av.open(tmp_path / "song.mp4", "w") as container:
        sound(container)()
    with pytest.raises(CmqrError, match="sound but no picture"):
        read_video(tmp_path / "song.mp4")


@pytest.mark.parametrize(
    "damage", [lambda rest: b"", lambda rest: bytes(len(rest))], ids=["cut", "zeroed"]
)
def test_a_file_damaged_halfway_says_where_and_its_first_part_can_still_be_read(
    tmp_path, plain, damage
):
    content = plain.read_bytes()
    half = len(content) * 2 // 3
    (tmp_path / "half.mp4").write_bytes(content[:half] + damage(content[half:]))
    with pytest.raises(CmqrError, match=r"damaged or cut short at about [12]\.\d s"):
        read_video(tmp_path / "half.mp4")
    assert_right_frames(read_video(tmp_path / "half.mp4", span=(0, 1)))


@pytest.mark.parametrize("name", ["list.m3u8", "list.mp4", "list.ffconcat"])
def test_a_playlist_is_refused_and_what_it_points_at_is_not_touched(tmp_path, name):
    write(tmp_path / "secret.ts")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}/a.ts"
        lists = [
            f"#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\n{target}\n#EXT-X-ENDLIST\n"
            for target in ("secret.ts", address)
        ]
        for text in (*lists, "ffconcat version 1.0\nfile secret.ts\n"):
            (tmp_path / name).write_text(text)
            with pytest.raises(CmqrError, match="is a playlist"):
                read_video(tmp_path / name)
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


@pytest.mark.parametrize(("limit", "value"), [("DURATION_SECONDS", 3), ("FRAME_PIXELS", 100)])
def test_a_file_past_a_limit_is_refused(plain, monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(CmqrError, match="the limit is"):
        read_video(plain)


@pytest.mark.parametrize("span", [(5, 6), (2, 1), (-1, 2)])
def test_a_range_outside_the_video_is_refused(plain, span):
    with pytest.raises(CmqrError, match="empty or outside"):
        read_video(plain, span=span)


@pytest.mark.parametrize("name", ["plain.mp4", "turned-left.mp4"])
def test_decord_gives_the_same_frames_on_h264_mp4(tmp_path, name):
    pytest.importorskip("decord")
    path = write(tmp_path / name, **GOOD[name])
    ours, theirs = read_video(path), read_video(path, Sampling(reader="decord"))
    assert_right_frames(theirs)
    assert np.array_equal(ours.times, theirs.times)
    assert np.abs(ours.frames.astype(int) - theirs.frames).mean() < 3


@pytest.mark.parametrize(
    "name", ["hevc.mov", "stream.ts", "b-frames.avi", "animated.gif", "trimmed.mp4"]
)
def test_decord_is_refused_on_what_it_misreads(tmp_path, name):
    with pytest.raises(CmqrError, match=r"^Decord (is safe only|misreads)"):
        read_video(
            write(tmp_path / name, **GOOD.get(name, {"shift": 25})), Sampling(reader="decord")
        )
