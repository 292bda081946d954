"""What `cmqr site` writes, refuses and leaves alone. The browser's tests go through a site."""

import gzip
import json
import shutil

import av
import numpy as np
import pytest

from cmqr import CmqrError
from cmqr.video import VideoFile
from tests.planted import COLOUR, write_photo
from tests.sites import build, write_questions
from viz.site.build import build_site
from viz.site.own import write_copy
from viz.site.packs import Exchange, difference, packed


@pytest.fixture
def building(tiny, planted, tmp_path):
    """A site of one photo, which has next to nothing to compute."""
    (own := tmp_path / "class").mkdir()
    write_photo(own / "photo.png", "red", 1)

    def write(*asked, video="photo", **options):
        rows = [(video, question, "red", "", "") for question in asked]
        questions = write_questions(own / "questions.csv", *rows)
        build(tmp_path / "site", planted / "tiny", questions, [own], **options)
        return tmp_path / "site"

    return write


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_second_build_reuses_the_first_and_replaces_only_its_own_files(building, monkeypatch):
    site = building(COLOUR, "what is it?")
    (site / "CNAME").write_text("mine")
    before = set(site.glob("results/*.pack"))
    monkeypatch.setattr("viz.site.build.question_packs", lambda *_: pytest.fail("computed again"))
    assert set(building(COLOUR).glob("results/*.pack")) < before
    assert "what is it?" not in (site / "index.html").read_text("utf-8")
    assert (site / "CNAME").read_text() == "mine"


def test_a_build_that_fails_or_is_stopped_leaves_the_earlier_site_whole(building, tmp_path):
    def stop(stage, done, total):
        if "lessons" in stage:
            raise KeyboardInterrupt

    before = contents(site := building(COLOUR))
    with pytest.raises(KeyboardInterrupt):
        building("where is it?", progress=stop)
    with pytest.raises(CmqrError, match="no video named “gone”"):
        building(COLOUR, video="gone")
    assert contents(site) == before
    assert {path.name for path in tmp_path.iterdir()} == {"class", "site"}


def test_a_folder_of_other_files_is_never_written_to(building, tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/index.html").write_text("mine")
    with pytest.raises(CmqrError, match="nothing is overwritten"):
        building(COLOUR)
    assert [*contents(tmp_path / "site").values()] == [b"mine"]


def test_a_site_tells_nothing_of_the_machine_that_made_it(building, planted, tmp_path):
    for path, content in contents(building(COLOUR)).items():
        text = gzip.decompress(content) if path.suffix == ".pack" else content
        assert not any(str(each).encode() in text for each in (planted, tmp_path)), path


@pytest.mark.parametrize(
    ("options", "sentence"),
    [
        ({"questions": "test.csv"}, "go together"),
        ({"shipped_examples": False}, "nothing to show"),
        ({"source": "javascript:alert(1)"}, "web address"),
        ({"checkpoint": "mine:predict"}, "needs a checkpoint"),
        ({"checkpoint": "crossroads-plain"}, "cannot see the examples"),
    ],
)
def test_a_mistake_is_refused_in_one_sentence(tmp_path, options, sentence):
    with pytest.raises(CmqrError, match=sentence):
        build_site(tmp_path / "site", **options)
    assert not list(tmp_path.iterdir())


def test_a_published_range_shows_nothing_from_outside_it(planted, tmp_path):
    video = shutil.copy(planted / "videos/test0.mp4", tmp_path / "own.mp4")
    write_copy(VideoFile(video, (1.0, 1.5)), tmp_path / "copy.mp4")
    with av.open(tmp_path / "copy.mp4") as copy:
        first, *others = [frame.time for frame in copy.decode(video=0)]
    assert (first, others[0], others[-1] < 1.5) == (0, pytest.approx(1, abs=0.002), True)


def test_a_map_is_stored_as_factors_only_where_they_give_it():
    first = np.random.default_rng(0).random((3, 4, 9, 9)) / 200
    scaled = first * np.array([1.5, 2, 0])[:, None, None, None] * [[[1]], [[0]], [[1]], [[1]]]
    assert difference(scaled.tolist(), first.tolist()) == {"*": [[1.5, 2, 0], [1, 0, 1, 1]]}
    scaled[0, 0, 0, 0] += 1e-4
    by_word = difference(scaled.tolist(), first.tolist())["~"]
    assert (by_word[0], by_word[1]["*"][0]) == (scaled[0].tolist(), [2, 0, 2, 2])


def test_a_later_pack_holds_only_what_differs_from_the_first_reply():
    first = {"long": "the same", "clips": [{"score": 1, "start": 0}, {"score": 2, "start": 1}]}
    other = first | {"clips": [first["clips"][0], {"score": 3, "start": 1}]}
    _, later = packed([Exchange("a", [{}], first)], [Exchange("a", [{"n": 1}, {"n": 2}], other)])
    assert json.loads(gzip.decompress(later)) == {
        "firsts": {},
        "requests": [["a", {"n": 1}, 0], ["a", {"n": 2}, 0]],
        "replies": [{"~": {"clips": {"~": {"1": {"~": {"score": 3}}}}}}],
    }
