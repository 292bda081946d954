"""Which file or folder a question's video name means."""

import pytest

from cmqr import CmqrError
from cmqr.data.folder import VideoFolder

FRAMES = ["1/0001.jpg", "1/0002.jpg", "2/0001.jpg", "2/0002.jpg", "2/0003.jpg", "2/0004.jpg"]
PHOTOS = [f"val/COCO_val2014_{number:012d}.jpg" for number in (42, 73, 133, 139)]
VIDEOS = ["v_abc123.mp4", "video7010.mp4", "cam.h264", "12.mp4", "walk.mp4", "walk/0001.png"]


@pytest.fixture
def folder(tmp_path):
    for name in (*FRAMES, "3/0001.jpg", *PHOTOS, *VIDEOS, "5.jpg", "6.jpg"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    return VideoFolder([tmp_path])


@pytest.mark.parametrize(
    ("name", "file"),
    [
        *((name, "3") for name in ("3", "3/", "3.0", "3.mp4")),
        ("2/0003.jpg", "2/0003.jpg"),
        ("5", "5.jpg"),
        *((name, PHOTOS[0]) for name in ("COCO_val2014_000000000042", "42")),
        ("abc123", "v_abc123.mp4"),
        ("7010", "video7010.mp4"),
        ("video12", "12.mp4"),
        ("cam", "cam.h264"),
        ("walk", "walk.mp4"),
        ("walk.avi", "walk.mp4"),
    ],
)
def test_a_name_finds_its_video_as_data_sets_write_it(tmp_path, folder, name, file):
    assert folder(name).path == tmp_path / file


@pytest.mark.parametrize("name", ["4", "0004", "4.mp4", "5.mp4", "vid7010", "123"])
def test_a_name_never_finds_a_frame_or_another_video(folder, name):
    with pytest.raises(CmqrError, match="no video named"):
        folder(name)


def test_a_folder_of_frames_is_listed_once_and_photos_one_by_one(folder):
    assert set(folder.files) == {"1", "2", "3", "walk", "5.jpg", "6.jpg", *PHOTOS, *VIDEOS[:-1]}


def test_links_are_followed_but_never_in_a_circle(tmp_path):
    for name in ("videos/day/walk.mp4", "elsewhere/run.mp4"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).touch()
    (tmp_path / "videos/more").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "elsewhere/back").symlink_to(tmp_path / "videos")
    folder = VideoFolder([tmp_path / "videos"])
    assert set(folder.files) == {"day/walk.mp4", "more/run.mp4"}
    assert folder("walk").path == tmp_path / "videos/day/walk.mp4"
