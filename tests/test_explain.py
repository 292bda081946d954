"""The shipped model, through the Python interface."""

import json
from math import log
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import cmqr
from cmqr import CmqrError, Explanation, Intervention
from cmqr.adapters.network.explainer import NetworkExplainer
from cmqr.explain.wording import summarise
from cmqr.features import encoder
from cmqr.features.backbone import Backbone
from cmqr.support.files import bundled
from viz.examples import examples

REEL, DOG = (examples()[name].source.path for name in ("reel", "dog"))
QUESTION = "What is lying on the floor?"
COLOURS = {
    "white",
    "black",
    "grey",
    "gray",
    "brown",
    "red",
    "orange",
    "yellow",
    "green",
    "blue",
    "pink",
    "purple",
    "silver",
    "black and white",
}


@pytest.fixture(scope="module")
def why(shipped):
    return shipped.explain(REEL, QUESTION)


@pytest.fixture
def do(shipped):
    return lambda **parts: shipped.explain(REEL, QUESTION, intervention=Intervention(**parts))


def picked(why):
    return [number for number, clip in enumerate(why.clips) if clip.selected]


def test_the_explanation_has_the_promised_keys_and_every_weight_adds_up(why):
    data = json.loads(json.dumps(why.to_dict()))
    assert data["words"] == ["what", "is", "lying", "on", "the", "floor"]
    assert data["answer"] == data["answers"][0]["text"]
    assert len(data["answers"]) == len(data["no_video"]) == 5
    assert sum(clip["score"] for clip in data["clips"]) == pytest.approx(1, abs=1e-4)
    assert picked(why) == [0, 1]
    assert (data["answer"], data["cautions"]) == ("dog", [])
    assert data["reading"]["answers"][0]["text"] == "dog"
    for stream in ("appearance", "motion"):
        weights = data["lgcam"][stream]
        assert [sum(weights["local"]), sum(weights["global"])] == pytest.approx([1, 1], abs=1e-4)
        assert max(weights["local"] + weights["global"]) < 0.5
        assert not weights["entries"][0][0]["name"].startswith("entry")
    maps = data["coattention"]
    looks = np.array(maps["word_to_region"])
    assert (looks.shape, np.shape(maps["region_to_word"])) == ((6, 8, 7, 7), (8, 7, 7, 6))
    assert looks.sum((1, 2, 3)) + maps["nowhere"] == pytest.approx(1, abs=1e-3)
    assert np.mean(
        [head["word_to_region"] for head in maps["layers"][-1]["heads"]], 0
    ) == pytest.approx(looks, abs=2e-6)


def test_the_same_video_and_question_give_the_same_explanation_from_scratch(why, tmp_path):
    fresh = NetworkExplainer(cmqr.load().checkpoint, root=tmp_path)
    fresh.explain(DOG, "is the floor lying on a dog?")
    assert fresh.explain(REEL, QUESTION).to_dict() == why.to_dict()


@pytest.mark.parametrize("precision", ["fp32", "bf16", "int8"])
def test_in_any_precision_nothing_asked_before_changes_an_explanation(
    precision, monkeypatch, tmp_path
):
    monkeypatch.setenv("CMQR_PRECISION", precision)
    monkeypatch.setattr(encoder, "_opened", {})
    photo = tmp_path / "photo.png"
    Image.fromarray(cmqr.read_video(DOG).frames[0, 0]).save(photo)
    used, fresh = (NetworkExplainer(cmqr.load().checkpoint, root=tmp_path / n) for n in "ab")
    # A data set stores the same words' vectors, from batches of another shape.
    used.backbone.language.questions([("what", "is", "it"), ("is", "it", "a", "dog")], keep=True)
    used.explain(photo, "it is what?")
    assert (
        used.explain(photo, "what is it?").to_dict()
        == fresh.explain(photo, "what is it?").to_dict()
    )


@pytest.mark.parametrize(
    ("question", "scene"),
    [
        ("what is shown first?", [0, 1]),
        ("what do we see at the end?", [6, 7]),
        ("what comes after the dog?", [2, 3]),
        ("what is shown before the parrot?", [2, 3]),
    ],
)
def test_words_of_order_move_the_scene(shipped, question, scene):
    assert picked(shipped.explain(REEL, question)) == scene


def test_a_question_about_an_absent_thing_is_cautioned_by_name(shipped):
    (caution, *_) = shipped.explain(REEL, "what colour is the elephant?").cautions
    assert caution.kind == "absent"
    assert "“elephant”" in caution.sentence
    assert shipped.explain(REEL, "what colour is the bird?").cautions == []


def test_siglip_2_gets_the_word_pieces_that_transformers_gives_it(shipped):
    texts = ["what is the man's 2nd café doing", "a photo of a 3.5", "xqzvjk"]
    config = shipped.backbone.config
    tower = encoder.shared_encoder(
        config.key_frame, shipped.backbone.device, config.revisions[config.key_frame]
    )
    stock = tower.stock_tokenizer
    assert tower._pieces(texts) == (stock(texts).input_ids, stock.pad_token_id)


def test_the_other_towers_get_and_give_the_word_pieces_that_transformers_does(shipped):
    texts = ["What is the MAN'S 2nd café  doing?", "a photo of a 3.5", "xqzvjk", "t - shirt, don't"]
    config = shipped.backbone.config
    for name in (config.video, config.scene_reader):
        tower = encoder.shared_encoder(
            name, shipped.backbone.device, config.revisions[name], shipped.backbone.int8
        )
        ids = tower.stock_tokenizer(texts).input_ids
        assert [tower.tokenizer.encode(text).ids for text in texts] == ids
    assert tower.tokenizer.decode_batch(ids, False) == tower.stock_tokenizer.batch_decode(ids)


def test_different_questions_light_different_scenes_of_the_reel(shipped):
    for scene, suggestion in enumerate(examples()["reel"].questions[:4]):
        clips = shipped.explain(REEL, suggestion.text).clips
        assert max(range(8), key=lambda number: clips[number].score) // 2 == scene


def test_a_suggestion_is_marked_wrong_only_if_the_model_gets_it_wrong(shipped):
    marked = [(each.source, q) for each in examples().values() for q in each.questions if q.answer]
    assert marked
    assert all(shipped.explain(source, q.text).answer != q.answer for source, q in marked)


def test_one_continuous_shot_has_no_clip_that_stands_out(shipped, why):
    assert why.scene_stands_out
    assert not shipped.explain(DOG, QUESTION).scene_stands_out


def test_everyday_questions_get_an_answer_of_their_kind(shipped):
    assert shipped.explain(DOG, "is the dog running?").answer == "no"
    assert shipped.explain(DOG, "what colour is the floor?").answer in COLOURS
    assert shipped.explain(DOG, "how many dogs are there?").answer == "1"


def test_options_may_be_words_that_training_never_saw(shipped):
    why = shipped.explain(DOG, "what is this?", ["a lighthouse", "", "a samoyed"])
    assert "a samoyed" not in shipped.checkpoint.answers
    assert [each.text for each in why.answers] == ["a samoyed", "a lighthouse"]


@pytest.mark.parametrize(
    ("question", "cause"),
    [
        ("  ?", "empty"),
        ("why " * 61, "61 words"),
        ("这是什么?", "reads English"),
        ("xqzvjk " * 40, "too long"),
        ("is 🐕 here?", "🐕"),
    ],
)
def test_a_question_is_refused_rather_than_cut_or_garbled(shipped, question, cause):
    with pytest.raises(CmqrError, match=cause):
        shipped.explain(DOG, question)


def test_the_empty_intervention_reproduces_the_explanation_exactly(why, do):
    assert do().to_dict() == why.to_dict()


def test_dropping_every_clip_is_the_answer_with_no_video(why, do):
    assert do(drop_clips=range(8)).answers == why.no_video


def test_dropped_clips_keep_their_place_and_selection_reruns(why, do):
    after = do(drop_clips=picked(why))
    assert picked(after)
    assert not set(picked(after)) & set(picked(why))
    assert not np.array(after.coattention.word_to_region)[:, picked(why)].any()
    assert after.change.before == why.answers


def test_the_scene_can_be_chosen_or_resized(do):
    assert picked(do(select=[6, 7])) == [6, 7]
    assert len(picked(do(k=5))) == 5


def test_replacing_the_rest_leaves_the_causal_branch_and_replacing_the_scene_does_not(why, do):
    cup = examples()["cup"].source.path
    rest, scene = do(replace_rest=cup), do(replace_scene=cup)
    assert picked(rest) == picked(scene) == picked(why)
    assert rest.causal == why.causal != scene.causal
    assert rest.answers != why.answers
    assert [clip.replaced for clip in scene.clips] == [clip.selected for clip in why.clips]


def test_a_masked_word_is_as_good_as_never_typed(shipped, do):
    masked = do(mask_words=[2], edit_words={5: "Road"})
    assert masked.answers == shipped.explain(REEL, "what is on the road").answers
    assert masked.change.do == "do(“lying” = ∅; “floor” = “Road”)"
    assert not np.any(masked.coattention.word_to_region[2])


def test_only_blanking_reruns_the_backbone_and_only_on_its_clip(why, do, monkeypatch):
    do(replace_rest=DOG)
    clips, encode = [], Backbone._encode
    monkeypatch.setattr(
        Backbone, "_encode", lambda self, name, x: clips.append(len(x)) or encode(self, name, x)
    )
    combined = do(drop_clips=[3], k=2, replace_rest=DOG, mask_words=[0], global_branch=False)
    assert not clips
    assert not any(combined.lgcam.motion.global_)
    blanked = do(blank=[(0, row, column) for row in range(7) for column in range(1, 6)])
    assert clips == [1, 1]
    assert blanked.clips[0].score < why.clips[0].score / 2
    assert [a == b for a, b in zip(why.pictures, blanked.pictures, strict=True)] == [False] + [
        True
    ] * 7


@pytest.mark.parametrize(
    "parts",
    [
        {"drop_clips": [8]},
        {"drop_clips": [-1]},
        {"k": 0},
        {"select": []},
        {"mask_words": range(6)},
        {"blank": [(0, 7, 0)]},
    ],
)
def test_an_impossible_intervention_is_refused(do, parts):
    with pytest.raises(CmqrError):
        do(**parts)


def test_attributions_add_up_on_the_shipped_model(shipped):
    why = shipped.explain(REEL, QUESTION, attribution=True)
    evidence = np.array(why.attribution.evidence)
    assert (evidence[:2].sum(), evidence.sum()) == pytest.approx((1, 1), abs=1e-3)
    assert why.attribution.trust.level == "holds"
    gradients, trust = why.attribution.integrated_gradients, why.attribution.trust
    assert sum(why.attribution.shapley) == pytest.approx(
        log(trust.probability / trust.no_video), abs=1e-3
    )
    assert trust.probability == pytest.approx(why.answers[0].probability, abs=1e-4)
    total = sum(gradients.clips) + sum(gradients.words) + gradients.whole_question
    assert total == pytest.approx(gradients.score_difference, rel=0.05)


def test_a_saved_explanation_opens_whole(why, tmp_path):
    why.save(tmp_path / "why.json")
    again = Explanation.load(tmp_path / "why.json")
    assert (again.to_dict(), again.pictures) == (why.to_dict(), why.pictures)
    with pytest.raises(CmqrError, match="newer cmqr"):
        Explanation.parse(json.dumps(why.to_dict() | {"format": 3}), "new.json")


@pytest.mark.parametrize(
    ("best", "second", "blind", "said"),
    [
        (0.6, 0.1, ("cat", 0.1), "with no video it would say “cat”"),
        (0.6, 0.1, (None, 0.58), "the video made no difference"),
        (0.92, 0.01, (None, 0.17), "the video raised it from 17%"),
        (0.4, 0.38, ("cat", 0.0), "torn"),
    ],
)
def test_the_summary_follows_the_numbers(best, second, blind, said):
    assert said in summarise(("dog", best), ("cat", second), *blind)


def test_the_shipped_checkpoints_are_small_and_each_has_a_card():
    for folder in bundled("checkpoints").iterdir():
        assert sum(Path(file).stat().st_size for file in folder.iterdir()) < 25e6
        assert cmqr.load(folder).checkpoint.card.startswith("# ")
