import json
import sys

import httpx
import numpy as np
import pytest

import cmqr
from cmqr import CmqrError, Intervention
from cmqr.crossroads import World
from cmqr.explain.adjustment import adjust
from tests.black_boxes import CLIP, QUESTION, Counted, sees_red, write_video
from tests.serving import serving
from viz.cli import main
from viz.server.state import AppState

OPTIONS = ("yes", "no")


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    """The function says yes at 95% if any clip is red, and otherwise at 10%."""
    folder = tmp_path_factory.mktemp("donors")
    red = {"own": (CLIP,), "elsewhere": (2,), "never": (), "first": (0,), "early": (0, 1)}
    return {name: write_video(folder / f"{name}.mp4", clips) for name, clips in red.items()}


def yes(found):
    return next(each for each in found.answers if each.text == "yes")


def test_the_adjusted_answer_is_the_mean_over_the_other_videos_with_the_mediator_kept(videos):
    found = cmqr.wrap(sees_red).adjust(
        videos["own"], QUESTION, OPTIONS, over=list(videos.values()), keep=[0, 1]
    )
    # Of the four others, one is red outside the two kept clips.
    assert len(found.donors) == 4
    assert yes(found).seen == pytest.approx(0.95)
    assert yes(found).adjusted == pytest.approx((0.95 + 3 * 0.1) / 4)
    assert (yes(found).lowest, yes(found).highest) == pytest.approx((0.1, 0.95))
    assert "from 95% to 31%, and the answer becomes “no”" in found.sentence


def test_keeping_the_cause_leaves_the_answer_and_a_video_counts_as_often_as_it_occurs(videos):
    model, over = cmqr.wrap(sees_red), [videos["elsewhere"]] * 3 + [videos["never"]]
    kept, lost = (
        model.adjust(videos["own"], QUESTION, OPTIONS, over=over, keep=[clip]) for clip in (CLIP, 0)
    )
    assert "stays at 95%, and is still the answer" in kept.sentence
    assert yes(lost).adjusted == pytest.approx((3 * 0.95 + 0.1) / 4)


def test_the_donors_are_bounded_and_an_unreadable_one_is_named(videos, tmp_path):
    (broken := tmp_path / "broken.mp4").write_bytes(b"no video")
    model = cmqr.wrap(counted := Counted(sees_red))
    others = [videos[name] for name in ("elsewhere", "never", "first")]
    found = model.adjust(videos["own"], QUESTION, OPTIONS, over=others, keep=[0], donors=2)
    assert len(found.donors) == 2
    assert len(counted.calls) <= 2 + 2
    found = model.adjust(videos["own"], QUESTION, OPTIONS, over=[broken, *others], keep=[0])
    assert (len(found.donors), list(found.unreadable)) == (3, ["broken.mp4"])


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"keep": None}, "choose the clips"),
        ({"keep": []}, "at least one clip"),
        ({"keep": range(8)}, "leave at least one"),
        ({"keep": [8]}, "no clip 8"),
        ({"over": []}, "no other video"),
        ({"donors": 0}, "1 to 200"),
    ],
)
def test_what_cannot_be_averaged_is_refused_with_its_cause(videos, settings, cause):
    settings = {"over": [videos["never"]], "keep": [0]} | settings
    with pytest.raises(CmqrError, match=cause):
        cmqr.wrap(sees_red).adjust(videos["own"], QUESTION, OPTIONS, **settings)


def test_a_network_keeps_its_scene_and_the_interventions_already_made():
    model, (own, *others) = cmqr.load("crossroads-causal"), World().crossings("shifted")[:4]
    question = own.questions[0].text
    dropped = [clip for clip in range(8) if clip not in own.causal_clips()][:3]
    point = model.ask(own, question, (), Intervention(drop_clips=dropped))
    found = adjust(point, model.intervene, others)
    assert set(found.kept) <= set(own.causal_clips())
    best = found.answers[0]
    one_by_one = [
        model.ask(own, question, (), Intervention(dropped, found.kept, replace_rest=each))
        for each in others
    ]
    chances = [float(each.probe.log_prob(best.text)[0].exp()) for each in one_by_one]
    assert best.adjusted == pytest.approx(np.mean(chances))


def test_a_reader_reads_no_clip_of_a_donor(reading, planted, monkeypatch):
    own, *others = sorted((planted / "videos").glob("test*.mp4"))[:4]
    point = reading.ask(cmqr.video.VideoFile(own), "what colour is the square?")
    reader, shown = reading.backbone.reader, set()
    read = reader.read
    monkeypatch.setattr(
        reader, "read", lambda asked: shown.update(*(p.pictures for p in asked)) or read(asked)
    )
    found = adjust(point, reading.intervene, others)
    assert shown == {point.video.pictures[clip] for clip in found.kept}


def test_the_command_takes_files_and_folders(videos, monkeypatch, capsys):
    asked = ["cmqr", "adjust", str(videos["own"]), QUESTION, "--keep", "0", "--keep", "1"]
    asked += ["--checkpoint", "tests.black_boxes:sees_red", "--option", "yes", "--option", "no"]

    def run(*more):
        monkeypatch.setattr(sys, "argv", [*asked, *map(str, more)])
        with pytest.raises(SystemExit, match="0"):
            main()
        return capsys.readouterr().out

    found = json.loads(run("--over", videos["own"].parent, "--json"))
    assert found["answers"][1]["adjusted"] == pytest.approx(0.3125)
    assert "only if all of these hold" in run("--over", videos["never"])


def test_the_app_averages_over_the_training_videos_or_an_open_data_set():
    own = World().crossings("test")[0]
    ask = {
        "video": f"crossroads:{own.key}",
        "checkpoint": "crossroads-causal",
        "question": own.questions[0].text,
    }
    with serving(AppState()) as address, httpx.Client(trust_env=False, timeout=300) as client:
        choices = client.post(f"{address}/api/adjust/choices", json=ask).json()
        assert [name for name, _ in choices] == ["usual", "crossroads-shifted", "crossroads-test"]
        for over, split in (("usual", "train"), ("crossroads-shifted", "shifted")):
            found = client.post(f"{address}/api/adjust", json={"ask": ask, "over": over}).json()
            assert [f"-{split}-" in each["video"] for each in found["donors"]] == [True] * 12
        refusal = client.post(f"{address}/api/adjust", json={"ask": ask, "over": "other"})
        assert "no videos of a data set" in refusal.json()["error"]
