import re
from dataclasses import replace

import numpy as np
import pytest
import torch

import cmqr
from cmqr import CmqrError
from cmqr.audit import Audit, audit
from cmqr.audit.faithfulness import untrained
from cmqr.audit.pixels import CENTRE, MOVED, Greying
from cmqr.audit.pointing import Mosaic, plan_trials, pointing_test, share_in_tile
from cmqr.audit.when import needle_test, overlap
from cmqr.data.examples import Examples
from cmqr.data.folder import VideoFolder
from cmqr.data.question import Question
from cmqr.model.records import CoAttentionMaps
from cmqr.support.progress import silent
from cmqr.video import Sampling, VideoFile
from tests import black_boxes as boxes
from tests.networks import network
from tests.planted import COLOUR, COLOURS, data, facts, write_video


@pytest.fixture(scope="module")
def examples(tiny, planted):
    questions, library = data(planted, "train")
    return Examples(questions * 4, library, tiny.backbone)


def tamper(monkeypatch, network, change):
    forward = network.forward
    monkeypatch.setattr(network, "forward", lambda *inputs: change(forward(*inputs), *inputs))


def with_map(trace, heat):
    maps = CoAttentionMaps(heat.view(1, 1, 1, -1), None)
    return replace(trace, whole=replace(trace.whole, coattention=(maps,)))


def test_the_audit_finds_the_planted_cause(tiny, planted):
    questions, library = data(planted)
    evidenced = [
        replace(q, spans=((facts(q.video)[2] / 4, (facts(q.video)[2] + 1) / 4),)) for q in questions
    ]
    found = audit(tiny, evidenced, library, sample=12)
    by_name = {each.name: each for each in found.findings}
    assert found.value("grounding Acc@GQA") > 0.85
    assert by_name["grounding mIoU"].controls["random picks"].value < 0.3
    assert found.value("scene removal ratio, unspliced") > 3
    assert by_name["accuracy"].controls["another question's video"].value < 0.6
    assert found.value("deletion, clips") < by_name["deletion, clips"].controls["random"].value
    assert found.to_dict()["pointing"] is None
    assert Audit.from_dict(found.to_dict()).findings == found.findings
    blind = by_name["accuracy"]
    gap = blind.figure.value - blind.controls["no video"].value
    assert blind.differences["no video"].value == pytest.approx(gap)
    assert re.search(rf"– no video .*\+{100 * gap:.1f}", found.to_latex())
    assert "two untrained networks" in by_name["random weights, LGCAM local"].controls


def test_an_untrained_network_keeps_no_learned_tensor():
    trained = network("ordered")
    learned = dict(trained.named_parameters())
    fresh = dict(untrained(trained, seed=1).named_parameters())
    assert fresh.keys() == learned.keys()
    assert [name for name in fresh if (fresh[name] == learned[name]).any()] == []


def test_greying_the_pixels_tells_a_true_map_from_the_centre_and_from_itself_moved(tmp_path):
    model = cmqr.wrap(boxes.sees_red, answers=["yes", "no"])
    point = model.ask(VideoFile(boxes.write_video(tmp_path / "patch.mp4")), boxes.QUESTION)
    rows, columns = torch.meshgrid(torch.arange(8), torch.arange(8), indexing="ij")
    true = -((rows - boxes.ROW) ** 2 + (columns - boxes.COLUMN) ** 2).expand(8, 8, 8)
    greying = Greying(model)
    greying.measure(point, [boxes.CLIP], {"true map": true, "false map": true.mT}, video=0)
    found, false = greying.findings()
    assert (found.figure.value, false.figure.value) == pytest.approx((0.85, 0), abs=1e-4)
    assert {name: each.value for name, each in found.controls.items()} == {CENTRE: 0, MOVED: 0}


def test_an_audit_of_only_training_videos_is_refused(tiny, planted):
    with pytest.raises(CmqrError, match="trained on all"):
        audit(tiny, *data(planted, "train"))


def test_a_random_selector_scores_chance_on_the_needle_test(tiny, examples, monkeypatch):
    def at_random(trace, *_):
        return replace(
            trace,
            selection=replace(trace.selection, logits=torch.rand_like(trace.selection.logits)),
        )

    torch.manual_seed(0)
    tamper(monkeypatch, tiny.checkpoint.network, at_random)
    found, _ = needle_test(tiny.predictor, examples)
    assert found.chance == 0.25
    assert found.figure.value == pytest.approx(0.25, abs=0.04)


def test_a_selector_that_knows_its_video_scores_full_marks_and_chance_when_shuffled(
    tiny, examples, monkeypatch
):
    take, rows_taken = examples.clips.take, []
    monkeypatch.setattr(
        examples.clips, "take", lambda rows, *_: rows_taken.append(rows) or take(rows)
    )
    texts, asked = examples.texts.take, []
    monkeypatch.setattr(examples.texts, "take", lambda index: asked.append(index) or texts(index))

    def knowing(trace, *_):
        own = rows_taken[-1] // 8 == examples.video_of[asked.pop(0)][:, None]
        return replace(
            trace, selection=replace(trace.selection, logits=torch.from_numpy(own).float())
        )

    tamper(monkeypatch, tiny.checkpoint.network, knowing)
    found, _ = needle_test(tiny.predictor, examples)
    assert found.figure.value == 1
    assert found.controls["shuffled questions"].value == pytest.approx(0.25, abs=0.05)


def test_a_random_map_scores_chance_on_the_pointing_test(tiny, planted, monkeypatch):
    questions, library = data(planted)
    named = [replace(q, answer=f"thing{chr(97 + n)}") for n, q in enumerate(questions[::3])]
    torch.manual_seed(0)
    tamper(
        monkeypatch, tiny.checkpoint.network, lambda trace, *_: with_map(trace, torch.rand(8 * 49))
    )
    found = pointing_test(tiny, Examples(named, library, tiny.backbone), 240, silent)
    assert found.count == 240
    assert found.figure.value == pytest.approx(0.25, abs=0.06)


def test_every_trial_asks_about_what_only_its_tile_shows(tiny, planted):
    questions, library = data(planted)
    examples = Examples([q for q in questions if q.text == COLOUR], library, tiny.backbone)
    trials = plan_trials(examples, 12)
    assert len(trials) == 12
    for four, tile, colour in trials:
        frames = Mosaic(tuple(map(library, four))).frames(Sampling(8, 1, 48))
        heat = -np.abs(frames[:, 0].astype(int) - COLOURS[colour]).sum(-1)
        assert share_in_tile(torch.from_numpy(heat).flatten(), 8, tile) == 1


def test_a_region_on_the_border_is_shared_between_its_tiles():
    centre = torch.arange(49) == 24
    assert [share_in_tile(centre.float(), 1, tile) for tile in range(4)] == [0.25] * 4


def test_grounding_overlap_on_paper():
    scores = np.array([0, 5, 9, 0, 0, 0, 0, 4])
    assert overlap(scores, 3, 8, ((2, 6), (7, 8))) == pytest.approx((1 / 5, 1 / 2))


def test_the_audit_watches_each_questions_range_and_takes_any_accepted_answer(tiny, tmp_path):
    # Under one name the videos differ only in their squares, so their empty halves are alike.
    for colour in COLOURS:
        write_video(tmp_path / colour / "same.mp4", colour, squares=2, clip=1)

    def accuracy(span):
        asked = [
            Question(colour, f"{colour}/same", COLOUR, "unsaid", also_right=(colour,), span=span)
            for colour in COLOURS
        ]
        return audit(tiny, asked, VideoFolder([tmp_path]), sample=1).value("accuracy")

    assert accuracy((0.0, 1.0)) == 1
    assert accuracy((1.0, 2.0)) < 0.34
