"""Pictures, animated pictures and folders of frames."""

import numpy as np
import pytest
from PIL import Image, ImageCms

from cmqr import CmqrError, read_video
from cmqr.support import limits
from cmqr.video import Sampling, VideoFile
from cmqr.video.playback import plays_in_browsers, shown_frames, write_mp4
from tests.media import is_upright, number_in, scene
from tests.test_video import assert_right_frames


def seen(path):
    return read_video(path, Sampling(1, 1, 64)).frames[0, 0]


def frames(count=50):
    return [Image.fromarray(scene(number)) for number in range(count)]


@pytest.mark.parametrize(
    ("name", "mode", "options"),
    [
        ("a.tif", "RGB", {"compression": "jpeg"}),
        ("a.jpg", "CMYK", {}),
        ("a.heic", "RGB", {"tile_size": 64}),
        ("a.avif", "RGB", {"speed": 10}),
        ("a.bmp", "P", {}),
        ("misnamed.mp4", "RGB", {"format": "WEBP"}),
        ("depth.jpg", "RGB", {"format": "MPO", "save_all": True, "append_images": frames(1)}),
    ],
)
def test_a_picture_is_a_video_of_one_frame(tmp_path, name, mode, options):
    Image.fromarray(scene(77)).convert(mode).save(tmp_path / name, **options)
    video = read_video(tmp_path / name)
    assert (video.duration, number_in(video.frames[7, 3])) == (0, 77)
    assert is_upright(video.frames[0, 0])
    assert not plays_in_browsers(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "mode"),
    [("a.png", "RGBA"), ("a.png", "LA"), ("a.webp", "RGBA"), ("a.tif", "RGBA"), ("a.gif", "RGBA")],
)
def test_what_is_transparent_is_white(tmp_path, name, mode):
    pixels = np.zeros((64, 64, 4), np.uint8)
    pixels[:32, :, 3], pixels[48:, :, 0] = 255, 200
    Image.fromarray(pixels).convert(mode).save(tmp_path / name, lossless=True, exact=True)
    picture = seen(tmp_path / name)
    assert (picture[:28].max(), picture[36:].min()) == (0, 255)


def test_sixteen_bit_grey_is_scaled_and_not_clipped(tmp_path):
    Image.fromarray(np.full((8, 8), 100 * 257, np.uint16)).save(tmp_path / "deep.png")
    assert np.unique(seen(tmp_path / "deep.png")).tolist() == [100]


def test_a_colour_profile_is_applied(tmp_path):
    standard = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = standard.replace(b"rXYZ", b"tmp_").replace(b"bXYZ", b"rXYZ").replace(b"tmp_", b"bXYZ")
    Image.new("RGB", (8, 8), "red").save(tmp_path / "a.png", icc_profile=swapped)
    assert seen(tmp_path / "a.png")[0, 0].tolist() == pytest.approx([0, 0, 255], abs=3)


@pytest.mark.parametrize("name", ["a.webp", "a.png", "a.avif"])
def test_an_animated_picture_gives_each_frame_at_its_time(tmp_path, name):
    first, *rest = frames()
    first.save(tmp_path / name, save_all=True, append_images=rest, duration=40, quality=100)
    video = read_video(tmp_path / name)
    assert video.duration == pytest.approx(2)
    assert_right_frames(video)


def test_a_folder_of_frames_is_a_video_in_the_order_of_their_numbers(tmp_path):
    (folder := tmp_path / "walk").mkdir()
    for number, frame in enumerate(frames()):
        frame.save(folder / f"frame{number}.png")
    (folder / "._frame1.png").touch()
    (folder / "Thumbs.db").touch()
    source = VideoFile(folder)
    assert source.read(Sampling()).duration == 2
    assert_right_frames(source.read(Sampling()))
    write_mp4(tmp_path / "preview.mp4", shown_frames(folder, 320))
    assert_right_frames(read_video(tmp_path / "preview.mp4"))
    key = source.key
    renamed = folder.rename(tmp_path / "run")
    assert VideoFile(renamed).key == key
    frames(1)[0].save(renamed / "frame9.png")
    assert VideoFile(renamed).key != key


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.webp", "a.heic"])
def test_a_picture_that_is_cut_short_says_so(tmp_path, name):
    noise = np.random.default_rng(0).integers(0, 255, (64, 64, 3), np.uint8)
    Image.fromarray(noise).save(path := tmp_path / name)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(CmqrError, match=f"^{name} .*cut short"):
        read_video(path)


def test_a_picture_past_the_limit_and_an_empty_folder_are_refused(tmp_path, monkeypatch):
    with pytest.raises(CmqrError, match="no frames in it"):
        read_video(tmp_path)
    frames(1)[0].save(tmp_path / "a.png")
    monkeypatch.setattr(limits, "FRAME_PIXELS", 100)
    with pytest.raises(CmqrError, match="128 by 96 pixels, and the limit is"):
        read_video(tmp_path / "a.png")
