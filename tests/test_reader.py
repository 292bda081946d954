"""The reader, and a small model that has one."""

import math
from copy import deepcopy
from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close
from transformers import BlipForQuestionAnswering

from cmqr import CmqrError, Intervention
from cmqr.answers.distribution import AnswerList, Answers
from cmqr.answers.forms import base_form
from cmqr.audit import audit
from cmqr.data.examples import Examples
from cmqr.evaluation.run import evaluate
from cmqr.explain.what_if import smallest_change
from cmqr.features.blip import LIKELY, MEAN, STD, Blip
from cmqr.features.scene_reader import Response
from cmqr.inference.predictor import Predictor
from cmqr.inference.reading import as_reading
from cmqr.model.close_reading import SLOTS
from cmqr.training.calibration import calibrate
from cmqr.video import VideoFile
from tests.planted import COLOUR, data, facts, write_photo

QUESTIONS = [("what", "colour", "is", "it"), ("how", "many", "dogs")]


@pytest.fixture
def blip(reader_folder, monkeypatch):
    monkeypatch.setenv("CMQR_PRECISION", "fp32")
    return Blip(reader_folder, torch.device("cpu"))


@pytest.fixture
def looked(blip):
    """Two questions on scenes that overlap, and the patches of each one's scene."""
    pictures = torch.randint(255, (3, 20, 30, 3), generator=torch.Generator().manual_seed(0))
    patches = [blip.encode_picture(each.byte(), 24) for each in pictures]
    scenes = torch.tensor([[True, True, False], [False, True, True]])
    questions = blip.look(QUESTIONS, scenes, [blip.remember(each) for each in patches])
    return questions, [torch.cat([each.tokens for each in two]) for two in pairwise(patches)]


@cache
def stock_model(folder):
    return BlipForQuestionAnswering.from_pretrained(folder).requires_grad_(False)


def stock_log_prob(blip, words, patches, answer):
    model, (question,), (pieces,) = (
        stock_model(blip.name),
        blip.pieces([" ".join(words) + "?"]),
        blip.pieces([answer]),
    )
    states = model.text_encoder(torch.tensor([question]), encoder_hidden_states=patches[None])[0]
    ids = torch.tensor([[blip.start, *pieces[1:]]])
    logits = model.text_decoder(ids, encoder_hidden_states=states).logits
    return float(logits[0, :-1].log_softmax(-1).gather(1, ids[0, 1:, None]).sum())


def test_pictures_are_encoded_as_transformers_encodes_them(blip):
    picture = torch.randint(255, (24, 24, 3), dtype=torch.uint8)
    pixels = blip.pixels(picture[None], MEAN, STD)
    stock = stock_model(blip.name).vision_model(pixels, interpolate_pos_encoding=True)[0][0]
    assert_close(blip.encode_picture(picture, 24).tokens, stock, atol=1e-4, rtol=1e-4)


def test_each_question_scores_answers_as_transformers_does_on_its_own_scene(blip, looked):
    questions, scenes = looked
    answers = [("red",), ("eating dogs", "red", "eating")]
    _, found, lengths = blip.score(questions, answers)
    asked = [(row, answer) for row, each in enumerate(answers) for answer in each]
    stock = [stock_log_prob(blip, QUESTIONS[row], scenes[row], answer) for row, answer in asked]
    assert found.tolist() == pytest.approx(stock, abs=1e-3)
    assert lengths == [2, 5, 2, 3]


def test_the_reader_writes_every_likely_answer_with_its_true_probability(blip, looked):
    questions, scenes = looked
    for row, written in enumerate(blip.write(questions)[1]):
        words = [w for w in blip.tokenizer.get_vocab() if w.isalnum()]
        stock = {w: stock_log_prob(blip, QUESTIONS[row], scenes[row], w) for w in words}
        likely = {w: score for w, score in stock.items() if score >= math.log(LIKELY)}
        assert likely
        assert {w: dict(written).get(w) for w in likely} == pytest.approx(likely, abs=1e-3)


@pytest.mark.parametrize(
    "forms",
    ["eat|eating|Eats", "dance|dancing", "run|running", "ride|riding", "box|boxes", "grey|gray",
     "kitchen|in kitchen|in the kitchen|a kitchen", "palm tree|palm trees", "two|2", "baby|babies"],
)  # fmt: skip
def test_the_forms_of_one_answer_share_a_base(forms):
    assert len({base_form(each) for each in forms.split("|")}) == 1


@pytest.mark.parametrize(
    "pair",
    ["cap|cape", "glass|glasses", "car|caring", "on table|under table", "on|in", "box|boxing"],
)
def test_answers_that_only_look_alike_do_not(pair):
    assert len({base_form(each) for each in pair.split("|")}) == 2


def test_forms_are_ranked_as_one_and_a_written_answer_joins_its_family():
    listed = AnswerList(["sleep", "eat", "eating"], merge=True, open=True)
    written = Response(torch.zeros(3), ("eats", "yawn", "sleep"), torch.zeros(3), torch.ones(3))
    reading = as_reading([written], [listed], 3, 2)
    columns = torch.tensor([[0.35, 0.1, 0.2, 0.15, 0.19, *[0] * (SLOTS - 3), 0.01]]).log()
    answers = Answers.of(columns.clamp(min=-1e4), [listed], reading.unlisted)
    assert reading.unlisted == (("eats", "yawn"),)
    assert dict(answers.top(0, 5)) == pytest.approx({"eating": 0.45, "sleep": 0.35, "yawn": 0.19})
    assert answers.shown_as("Eat") == answers.best[0] == "eating"
    assert float(answers.log_prob("anything else").exp()) == pytest.approx(0.01)


@pytest.fixture
def video(planted):
    return planted / "videos/test0.mp4"


def test_a_model_with_a_reader_learns_the_planted_rule_and_needs_the_video(reading, planted):
    cases = evaluate(reading, *data(planted))[0].cases
    assert set(cases.task) == {"open", "choice"}
    assert cases.groupby("type").correct.mean().min() > 0.85
    assert cases.no_video_correct.mean() < 0.65


def test_the_reader_is_shown_the_scene_and_nothing_else(reading, planted, video, monkeypatch):
    shown, read = [], reading.backbone.reader._read
    monkeypatch.setattr(
        reading.backbone.reader,
        "_read",
        lambda prompts, keep: shown.extend(prompts) or read(prompts, keep),
    )
    why = reading.explain(video, "what colour?", intervention=Intervention(select=[1, 6]))
    assert {why.pictures[1], why.pictures[6]} in [set(each.pictures) for each in shown]
    other = planted / "videos/test1.mp4"
    rest = reading.explain(
        video, "what colour?", intervention=Intervention(select=[1, 6], replace_rest=other)
    )
    assert (rest.causal, rest.reading.answers) == (why.causal, why.reading.answers)
    assert rest.reading.glance != why.reading.glance


def test_the_evidence_lies_in_the_scene_and_every_attribution_adds_up(reading, video):
    why = reading.explain(video, COLOUR, attribution=True)
    found, gradients = why.attribution, why.attribution.integrated_gradients
    evidence, scene = np.array(found.evidence), [clip.selected for clip in why.clips]
    assert scene[facts("test0")[2]]
    assert evidence.shape == (8, 3, 3)
    assert (evidence[scene].sum(), evidence.sum()) == pytest.approx((1, 1), abs=1e-4)
    assert sum(found.shapley) == pytest.approx(
        math.log(found.trust.probability / found.trust.no_video), abs=1e-3
    )
    total = sum(gradients.clips) + sum(gradients.words) + gradients.whole_question
    assert total == pytest.approx(gradients.score_difference, rel=0.1)


def test_a_verdict_is_the_attribution_without_its_gradients(reading, video):
    do = Intervention(drop_clips=[2])
    quick = reading.explain(video, COLOUR, intervention=do, verdict=True).attribution.model_dump()
    whole = reading.explain(
        video, COLOUR, intervention=do, attribution=True
    ).attribution.model_dump()
    assert (quick.pop("integrated_gradients"), quick["trust"].pop("agreement")) == (None, {})
    assert whole.pop("integrated_gradients")["steps"]
    assert set(whole["trust"].pop("agreement")) == {"clips"}
    assert quick == whole


def test_an_intervention_that_is_remembered_does_not_follow_the_callers_list(reading, video):
    clips = [3]
    first = reading.explain(video, COLOUR, intervention=Intervention(drop_clips=clips))
    clips.append(4)
    second = reading.explain(video, COLOUR, intervention=Intervention(drop_clips=clips))
    assert second.clips[4].dropped
    assert reading.explain(video, COLOUR, intervention=Intervention(drop_clips=[3])) == first


def test_gates_of_one_leave_the_reading_as_it_is_and_gates_of_zero_blind_it(reading, planted):
    reader = reading.backbone.reader
    names = {facts(f"test{n}")[0]: f"test{n}" for n in range(9)}
    first, second, *_ = (
        reading.ask(VideoFile(planted / f"videos/{name}.mp4"), COLOUR).probe.prompt
        for name in names.values()
    )

    def state(prompt, gate):
        return reader.gated(prompt, torch.full((1, len(prompt.pictures), 10), gate))[0].state

    assert_close(state(first, 1.0), reader.read([first])[0].state, atol=0.1, rtol=0.05)
    assert not torch.allclose(state(first, 1.0), state(second, 1.0), atol=0.01)
    assert_close(state(first, 0.0), state(second, 0.0))


def test_a_photo_is_one_picture_to_every_view_and_intervention(reading, tmp_path, video):
    photo = write_photo(tmp_path / "photo.png", "red", 2)
    why = reading.explain(photo, COLOUR, attribution=True)
    assert (why.answer, why.attribution.trust.level) == ("red", "untested")
    assert [
        len(x) for x in (why.clips, why.pictures, why.attribution.shapley, why.attribution.evidence)
    ] == [1] * 4
    assert (why.clips[0].score, *why.lgcam.appearance.local) == pytest.approx((1, 1), abs=1e-4)
    everything = [(0, row, column) for row in range(why.grid) for column in range(why.grid)]
    grey, green = (
        reading.explain(each, COLOUR, intervention=Intervention(blank=everything))
        for each in (photo, write_photo(tmp_path / "other.png", "green", 2))
    )
    assert grey.answers == green.answers
    dropped = reading.explain(photo, COLOUR, intervention=Intervention(drop_clips=[0]))
    assert dropped.answers == why.no_video
    with pytest.raises(CmqrError, match="One picture"):
        reading.explain(photo, COLOUR, intervention=Intervention(replace_rest=video))


CLIPS = st.lists(st.integers(0, 7), max_size=3, unique=True)
DONOR = st.none() | st.sampled_from(["test1", "test2"])
INTERVENTIONS = st.builds(
    Intervention,
    drop_clips=CLIPS,
    select=st.none() | CLIPS.filter(bool),
    k=st.none() | st.integers(1, 4),
    replace_rest=DONOR,
    replace_scene=DONOR,
    blank=st.lists(st.tuples(st.integers(0, 7), st.integers(2, 4), st.integers(0, 2)), max_size=2),
    mask_words=st.lists(st.integers(0, 4), max_size=2, unique=True),
    global_branch=st.booleans(),
)


def test_whatever_the_search_promises_is_what_doing_it_gives(reading, planted):
    promised = []

    @given(INTERVENTIONS)
    def check(do):
        promised.append((do, promises_kept(reading, planted, do)))

    check()
    for part in ("select", "replace_rest", "replace_scene", "blank", "drop_clips", "mask_words"):
        assert any(count for do, count in promised if getattr(do, part)), f"none with {part}"


def promises_kept(reading, planted, do):
    donors = {part: getattr(do, part) for part in ("replace_rest", "replace_scene")}
    do = replace(do, **{k: planted / f"videos/{v}.mp4" for k, v in donors.items() if v})
    source = VideoFile(planted / "videos/test0.mp4")
    asked = reading.ask(source, COLOUR, intervention=do)
    found = smallest_change(asked, reading.intervene)
    for part, flip in (("drop_clips", found.clips), ("mask_words", found.words)):
        if flip:
            more = replace(do, **{part: [*getattr(do, part), *flip.removed]})
            done = reading.explain(source, COLOUR, intervention=more)
            assert done.answers[0] == flip.answer
            assert done.answer != asked.probe.best
    # The batches that the search and the Shapley values sift agree with dropping for real.
    kept = torch.tensor([[1.0, 0, 1, 1, 0, 1, 0, 1]])
    really = reading.ask(
        source, COLOUR, intervention=replace(do, drop_clips=[*do.drop_clips, 1, 4, 6])
    )
    sifted = asked.probe.answers_with(kept).log_prob("red").exp()
    assert_close(
        sifted, really.probe.prediction.answers.log_prob("red")[:1].exp(), atol=0.02, rtol=0
    )
    return bool(found.clips) + bool(found.words)


def test_the_smallest_change_is_the_planted_clip(reading, planted):
    name = next(f"test{n}" for n in range(24) if facts(f"test{n}")[0] != _blind(reading, planted))
    asked = reading.ask(VideoFile(planted / f"videos/{name}.mp4"), COLOUR)
    assert smallest_change(asked, reading.intervene).clips.removed == [facts(name)[2]]


def _blind(model, planted):
    """The answer to a video with no squares in it."""
    do = Intervention(drop_clips=[facts("test0")[2]])
    return model.explain(planted / "videos/test0.mp4", COLOUR, intervention=do).answer


def test_the_audit_goes_through_the_reader(reading, planted):
    questions, library = data(planted)
    found = audit(reading, [q for q in questions if q.text == COLOUR], library, sample=4)
    by_name = {each.name: each for each in found.findings}
    beside = by_name["beside the reader"]
    assert beside.differences["the reader alone, on the causal scene"].value > 0.4
    assert {"greying, evidence", "beside the reader, on reels", "LGCAM's branches"} <= set(by_name)


def test_a_benchmarks_wording_gets_a_temperature_of_its_own(reading, planted):
    questions, library = data(planted, "train")
    typed = [each for each in questions if each.text == COLOUR]
    # Half of the benchmark's answers are true ones that it does not accept.
    noisy = [
        replace(q, text="what colour are squares", benchmark="b", answer=[q.answer, "dark"][n % 2])
        for n, q in enumerate(typed)
    ]
    predictor = Predictor(deepcopy(reading.checkpoint.network), reading.checkpoint.answers)
    examples = Examples(typed + noisy, library, reading.backbone)
    calibrate(predictor, examples)
    people, benchmark = (
        predictor(examples.batch(part, "open")).answers.confidence.mean()
        for part in np.split(np.arange(len(examples)), 2)
    )
    assert people > 0.95
    assert benchmark < people - 0.05


@pytest.mark.parametrize("name", ["tiny", "reading"])
def test_questions_that_share_a_videos_features_are_answered_as_they_are_apart(
    name, planted, request, monkeypatch
):
    model, (questions, videos) = request.getfixturevalue(name), data(planted)
    # Videos with more questions than the rest, so that both kinds of batch are made.
    examples = Examples([*questions, *questions[:3] * 3], videos, model.backbone)

    def answered(many):
        monkeypatch.setattr("cmqr.inference.predictor.MANY_QUESTIONS", many)
        batches, found = list(model.predictor.batches(examples)), {}
        for batch in batches:
            answers = model.predictor(batch).answers
            assert not found.keys() & set(batch.index)
            found |= dict(zip(batch.index, answers.confidence.tolist(), strict=True))
        return found, sum(len(batch.features.motion) for batch in batches)

    (apart, copies), (together, fewer) = answered(1000), answered(5)
    assert len(apart) == copies == len(examples)
    assert 1 < fewer < copies
    assert together == pytest.approx(apart, abs=1e-4)
