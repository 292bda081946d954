"""Searching a long video for the part that a question is about."""

import json
import sys
from itertools import pairwise

import numpy as np
import pytest
from gradio_client import Client, handle_file
from hypothesis import given
from hypothesis import strategies as st

import cmqr
from cmqr import CmqrError, Explanation, Intervention
from cmqr.adapters.network.explainer import NetworkExplainer
from cmqr.explain.searching import Fits, search
from cmqr.features import skimming
from cmqr.features.pixels import PixelEncoder
from cmqr.support.progress import Abandoned, abandoned_when, reporting_to
from cmqr.video import VideoFile
from cmqr.video.survey import WIDEST_GAP, survey
from cmqr.video.timeline import Timeline
from tests.searchable import searching_model, write_shots
from tests.serving import serving
from viz import cli
from viz.server.state import AppState
from viz.server.uploads import UploadedFile

DOG, CAT = "what is the dog doing?", "where is the cat?"
# The dog is there from 131 to 139 s, which no key frame at every 10 s falls in.
SHOTS = [(43, "car"), (9, "cat"), (79, "horse"), (8, "dog"), (73, "car"), (9, "cat"), (79, "horse")]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    with searching_model(tmp_path_factory.mktemp("searching")) as trained:
        yield trained


@pytest.fixture(scope="module")
def reel(tmp_path_factory):
    return write_shots(tmp_path_factory.mktemp("reel") / "reel.mp4", SHOTS, cuts=True)


@pytest.fixture
def fresh(model, tmp_path):
    """Makes the model anew, as another process would, over one cache that starts empty."""
    return lambda: NetworkExplainer(model.checkpoint, tmp_path / "cache")


@pytest.fixture
def glanced(monkeypatch):
    """The size of each batch of single frames that the video encoder is given."""
    sizes, encode = [], PixelEncoder.encode_clips

    def counting(encoder, frames):
        if encoder.name == "pixels" and frames.shape[1:3] == (1, 12):
            sizes.append(len(frames))
        return encode(encoder, frames)

    monkeypatch.setattr(PixelEncoder, "encode_clips", counting)
    return sizes


def span_of(why):
    return why.clips[0].start, why.clips[-1].end


def test_the_named_thing_is_found_and_explained_from_cut_to_cut(model, reel):
    why = model.explain(reel, DOG, span="auto")
    parts = why.search.parts
    assert span_of(why) == why.search.peaks[0].span == (131, 139)
    assert (why.search.shown, why.search.stands_out, why.duration) == (0, True, 300)
    assert "2:11 to 2:19 fits the question best" in why.search.sentence
    assert (parts[0].start, parts[-1].end) == (0, 300)
    assert all(one.end == other.start for one, other in pairwise(parts))
    assert all((part.fit > 0.5) == (131 <= part.start < 139) for part in parts)
    plain = model.explain(reel, DOG, span=(131, 139))
    assert (plain.search, plain.answers) == (None, why.answers)


def test_the_api_searches_as_python_does(model, reel):
    state = AppState()
    state.models.offered = {"searching": model}
    with serving(state) as address:
        client = Client(address, verbose=False, analytics_enabled=False)
        found = client.predict(handle_file(reel), DOG, span="auto", api_name="/explain")
    assert found == model.explain(reel, DOG, span="auto").to_dict()


@pytest.mark.parametrize("key_frames", ["keyint=50", "keyint=5", "keyint=infinite"])
def test_it_is_found_where_no_key_frame_marks_it(model, tmp_path, key_frames):
    path = write_shots(tmp_path / "reel.mp4", SHOTS, f"{key_frames}:scenecut=0")
    start, end = model.find(path, DOG).peaks[0].span
    assert (131 <= (start + end) / 2 < 139, end - start) == (True, pytest.approx(8))


@pytest.mark.parametrize(
    ("name", "container"),
    [
        ("raw.h264", {}),
        ("live.mkv", {"live": "1"}),
        ("broadcast.ts", {}),
        ("fragments.mp4", {"movflags": "frag_keyframe+empty_moov"}),
    ],
)
def test_it_is_found_in_a_stream_that_states_no_duration(model, tmp_path, name, container):
    why = model.explain(
        write_shots(tmp_path / name, SHOTS, cuts=True, **container), DOG, span="auto"
    )
    assert (*span_of(why), why.duration) == pytest.approx((131, 139, 300))


def test_a_file_that_is_cut_short_is_searched_up_to_there(model, tmp_path):
    path = write_shots(tmp_path / "cut.mkv", SHOTS, cuts=True)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    with pytest.raises(CmqrError, match="cut short at about"):
        model.find(path, DOG)
    assert span_of(model.explain(path, DOG, span=(0, 160), find=True)) == (131, 139)


def test_the_words_that_only_ask_do_not_move_the_curve(model, reel):
    assert model.find(reel, DOG) == model.find(reel, "where is this dog?") != model.find(reel, CAT)
    assert not model.find(reel, "what is this?").stands_out


def test_a_small_thing_is_matched_by_its_region(model, fresh, tmp_path, monkeypatch):
    path = write_shots(tmp_path / "small.mp4", [(20, "car"), (8, "car", "dog"), (20, "car")])
    by_whole_frames, encode = model.find(path, DOG).peaks[0], PixelEncoder.encode_clips

    def with_regions(encoder, frames):
        if frames.shape[2] != 12:
            return encode(encoder, frames)
        pixels = frames[:, 0, 2::4, 2::4].reshape(-1, 1, 1, 1, 3)
        regions = encode(encoder, pixels)["appearance"].view(len(frames), 9, -1)
        return encode(encoder, frames) | {"regions": regions}

    centres = model.checkpoint.network.centres
    monkeypatch.setitem(centres._modules, "regions", centres["appearance"])
    monkeypatch.setattr(PixelEncoder, "encode_clips", with_regions)
    by_regions = fresh().find(path, DOG).peaks[0]
    assert (by_regions.span, by_regions.fit > by_whole_frames.fit) == (by_whole_frames.span, True)
    monkeypatch.setattr(PixelEncoder, "encode_clips", encode)
    assert fresh().find(path, DOG).peaks[0] == by_regions


def test_a_later_question_decodes_no_frame_that_was_looked_at(fresh, reel, monkeypatch):
    model = fresh()
    model.find(reel, CAT)
    monkeypatch.setattr(skimming, "read_frames", None)
    assert model.find(reel, DOG).peaks[0].span == (131, 139)


def test_another_peak_is_explained_beside_the_same_curve(model, reel):
    first = model.explain(reel, CAT, span="auto").search
    assert sorted(peak.start // 10 for peak in first.peaks[:2]) == [4, 21]
    other = model.explain(reel, CAT, span=first.peaks[1].span).with_search(first)
    assert span_of(other) == pytest.approx(first.peaks[1].span)
    assert (other.search.parts, other.search.shown) == (first.parts, 1)
    elsewhere = model.explain(reel, CAT, span=(0, 20)).with_search(first).search
    assert elsewhere.shown is None
    assert elsewhere.sentence.endswith("about 0:00 to 0:20 alone.")


def test_the_second_look_overrules_the_glance(model, tmp_path):
    shots = [(23, "car"), (8, "dog", "cat"), (23, "car"), (8, "horse", "dog"), (20, "car")]
    found = model.find(write_shots(tmp_path / "decoy.mp4", shots, cuts=True), DOG)
    assert [peak.span for peak in found.peaks[:2]] == [(54, 62), (23, 31)]


def test_a_video_that_never_changes_is_one_glance_and_nothing_stands_out(fresh, tmp_path, glanced):
    found = fresh().find(write_shots(tmp_path / "car.mp4", [(120, "car")]), DOG)
    assert (glanced, len(found.peaks), found.stands_out) == ([1], 1, False)
    assert found.sentence.startswith("No part of the video stands out")


def test_glances_are_made_once_and_no_question_affects_another(model, fresh, reel, glanced):
    first, source = fresh(), VideoFile(reel)
    assert not first.has_skimmed(source)
    first.find(reel, CAT)
    assert (first.has_skimmed(source), sum(glanced)) == (True, len(SHOTS))
    assert first.find(reel, DOG) == fresh().find(reel, DOG)
    assert sum(glanced) == len(SHOTS)


def test_damaged_glances_are_made_again_and_an_uploads_are_never_stored(fresh, reel, tmp_path):
    expected = fresh().find(UploadedFile(reel), DOG)
    assert not list(tmp_path.rglob("*.safetensors"))
    fresh().find(reel, DOG)
    (stored,) = tmp_path.rglob("*.safetensors")
    stored.write_bytes(stored.read_bytes()[:-64] + bytes(64))
    assert fresh().find(reel, DOG) == expected


def test_pictures_are_encoded_as_they_come_and_the_work_can_be_left(
    fresh, reel, glanced, monkeypatch
):
    monkeypatch.setattr(skimming, "BATCH", 2)
    model, steps = fresh(), []
    with (
        pytest.raises(Abandoned),
        reporting_to(lambda *step: steps.append(step)),
        abandoned_when(lambda: bool(glanced)),
    ):
        model.find(reel, DOG)
    stage, done, total = steps[-1]
    assert (stage, done < total / 2, glanced) == ("Glancing along the video", True, [2])
    assert model.find(reel, DOG).peaks[0].span == (131, 139)


def test_a_range_is_searched_within_itself(model, reel):
    why = model.explain(reel, CAT, span=(100, 250), find=True)
    assert why == model.explain(VideoFile(reel, (100, 250)), CAT, span="auto")
    assert (why.search.parts[0].start, why.search.parts[-1].end) == (100, 250)
    assert 212 <= why.clips[0].start < why.clips[-1].end <= 221


def test_an_intervention_does_not_move_the_stretch(model, reel):
    why = model.explain(reel, DOG, span="auto", intervention=Intervention(edit_words={3: "cat"}))
    assert (span_of(why), why.change is not None) == ((131, 139), True)


def test_a_short_video_is_read_whole(model, tmp_path):
    path = write_shots(tmp_path / "short.mp4", [(5, "car"), (5, "dog")])
    assert model.explain(path, DOG, span="auto") == model.explain(path, DOG)


def test_what_cannot_search_says_so(model, reel):
    box = cmqr.wrap(lambda frames, question, answers: [0.0, -1.0], name="mine", answers=["a", "b"])
    assert (model.can_find, box.can_find) == (True, False)
    with pytest.raises(CmqrError, match=r"mine cannot search a long video.*give a time range"):
        box.explain(reel, DOG, span="auto")
    with pytest.raises(CmqrError, match='or "auto"'):
        model.explain(reel, DOG, span="best")


def test_a_repeated_option_counts_once(model, reel):
    why = model.explain(reel, DOG, ["dog", "cat", " Dog"], span="auto")
    assert why.options == ["dog", "cat"]


def test_the_command_prints_and_saves_the_search(model, reel, tmp_path, capsys, monkeypatch):
    def run(*more):
        words = "explain", reel, DOG, "--checkpoint", model.checkpoint.folder, *more
        monkeypatch.setattr(sys, "argv", ["cmqr", *map(str, words)])
        with pytest.raises(SystemExit, match="0"):
            cli.main()
        return capsys.readouterr()

    assert "--find looks for the right part" in run().err
    printed, hint = run("--find", "--out", tmp_path / "why.json")
    why = model.explain(reel, DOG, span="auto")
    assert "--find" not in hint
    assert "2:11-2:19" in printed
    curve = next(line for line in printed.splitlines() if line.startswith("0:00 ")).split()[1]
    assert curve.index("█") / len(curve) == pytest.approx(131 / 300, abs=0.02)
    assert Explanation.load(tmp_path / "why.json") == why
    later = json.loads(run("--find", "--start", 100, "--json").out)
    assert (later["search"]["parts"][0]["start"], later["clips"][0]["start"]) == (100, 131)
    peak = json.loads(run("--find", "--start", 10, "--end", 18, "--json").out)
    assert (peak["search"], peak["clips"][0]["start"]) == (None, 10)


@given(
    rate=st.sampled_from([0.2, 3, 25, 29.97]),
    steps=st.lists(st.integers(1, 900), min_size=1, max_size=40),
    skipped=st.floats(0, 0.5),
    seed=st.integers(0, 99),
)
def test_any_timeline_is_covered_by_few_stops_and_its_peaks_lie_apart(rate, steps, skipped, seed):
    frames = min(sum(steps) + int(30 * rate), int(4000 * rate))
    duration, is_key = frames / rate, np.isin(np.arange(frames), np.cumsum([0, *steps]))
    start = skipped * duration
    stops = survey(Timeline("", np.arange(frames) / rate, duration, is_key, False), (start, np.inf))
    gaps = np.diff([start, *stops.times, duration])
    assert gaps.min() >= 0
    assert gaps.max() <= WIDEST_GAP + 1e-5
    assert len(stops.times) <= 2 * max((duration - start) / WIDEST_GAP, 36) + 2

    fits = np.random.default_rng(seed).integers(0, 9, len(stops.times)) / 8
    peaks = search(Fits(stops, fits)).peaks
    assert peaks[0].fit == fits.max()
    edges = np.ravel(sorted(peak.span for peak in peaks))
    assert np.diff([start - 0.01, *edges, duration + 0.01]).min() >= 0
    assert all(3.98 < peak.end - peak.start < 8.02 for peak in peaks)


def test_where_key_frames_are_frequent_nothing_else_is_decoded():
    is_key = np.arange(9000) % 60 == 0
    stops = survey(Timeline("", np.arange(9000) / 29.97, 9000 / 29.97, is_key, False))
    assert (is_key[stops.frames].all(), len(stops.frames) <= 50, len(stops.cuts)) == (True, True, 0)


def test_a_phone_whose_frame_rate_varies_makes_no_cuts():
    rates = np.random.default_rng(0).choice([15, 24, 29, 30, 30, 31], 120)
    times = np.concatenate([second + np.arange(rate) / rate for second, rate in enumerate(rates)])
    is_key = times % 1 == 0
    assert not len(survey(Timeline("", times, 120, is_key, False)).cuts)
    is_key[cut := np.searchsorted(times, 60.5)] = True
    assert times[cut] in survey(Timeline("", times, 120, is_key, False)).cuts
