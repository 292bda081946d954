"""Order, absent things and splicing, in a world where each is plain to see."""

import pytest

import cmqr
from cmqr.answers.cautions import Doubts
from cmqr.audit.absence import absence_tests
from cmqr.audit.reels import order_tests
from cmqr.audit.when import needle_test
from cmqr.data.examples import Examples
from cmqr.evaluation.run import evaluate
from cmqr.training.presets import Preset
from cmqr.training.run import Splits, train
from tests import sights
from tests.sights import Shots, questions


@pytest.fixture(scope="module", autouse=True)
def shared_space():
    with sights.shared_space():
        yield


def trained(folder, *settings):
    preset = Preset.model_validate(sights.PRESET).changed(settings)
    train(preset, Splits(questions(range(6)), questions([6]), Shots), folder)
    return cmqr.load(folder)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return trained(tmp_path_factory.mktemp("order"))


def unseen(model):
    return Examples(questions([7, 8, 9]), Shots, model.backbone)


@pytest.mark.parametrize(
    ("question", "shot"),
    [
        ("what is shown first?", 0),
        ("what do we see at the end?", 3),
        ("what comes after the bird?", 2),
        ("what comes before the bird?", 0),
        ("what comes after the dog?", 1),
        ("what is the bird doing?", 1),
    ],
)
def test_words_of_order_move_the_scene_and_nothing_stray_joins_it(model, question, shot):
    clips = model.explain(Shots("dog+bird+car+cat 0"), question).clips
    assert {number // 2 for number, clip in enumerate(clips) if clip.selected} == {shot}


def test_first_means_the_first_clip_that_is_left(model):
    do = cmqr.Intervention(drop_clips=[0, 1])
    why = model.explain(Shots("dog+bird+car+cat 0"), "what is shown first?", intervention=do)
    assert max(range(8), key=lambda number: why.clips[number].score) // 2 == 1


def test_the_order_test_tells_a_taught_selector_from_one_that_was_not(model, tmp_path):
    untaught = trained(tmp_path, "training.order=0", "training.part_epochs=1", "training.epochs=1")
    good, poor = (
        {each.name: each.figure.value for each in order_tests(m.predictor, unseen(m), 30)}
        for m in (model, untaught)
    )
    names = [f"order, {relation}" for relation in ("first", "last", "after", "before")]
    assert min(good[name] for name in names) > 0.9
    assert sum(poor[name] for name in names) / 4 < 0.45


def test_only_a_question_that_presumes_an_absent_thing_is_cautioned_for_it(model):
    def absent(question):
        found = model.explain(Shots("dog 20"), question).cautions
        return [each.sentence for each in found if each.kind == "absent"]

    assert "“horse”" in absent("what colour is the horse?")[0]
    assert absent("what colour is the dog?") == absent("is there a horse?") == []
    examples = unseen(model)
    cautions = [reply.cautions for reply in model.answer_examples(examples).replies]
    rates = [each.figure.value for each in absence_tests(model.predictor, examples, cautions)]
    assert rates[0] > 0.8 > 0.15 > max(rates[1:])


def test_an_evaluation_gives_the_cautions_that_an_explanation_does(model):
    asked = [each.reworded("where is the pizza", ["here"]) for each in questions([7])[::3]]
    cases = evaluate(model, asked, Shots)[0].cases
    explained = [model.explain(Shots(each.video), each.text).cautions for each in asked]
    assert cases.cautions.tolist() == [[c.kind for c in each] for each in explained]
    assert ["absent" in each for each in cases.cautions] == [True] * 5 + [False]


@pytest.mark.parametrize(
    ("figures", "kinds"),
    [
        ((0.9, 0.2, True), ()),
        ((0.5, 0.1, False), ("unsure",)),
        ((0.9, 0.88, True), ("guess",)),
        ((0.7, 0.9, True), ("guess",)),
    ],
)
def test_the_other_cautions_follow_the_numbers(figures, kinds):
    assert Doubts(*figures, None, None).kinds == kinds


def test_splicing_teaches_a_selector_that_has_no_cosines_to_go_by(tmp_path):
    joint = (
        "model.selector=joint",
        "model.absence=false",
        "model.cosines=false",
        "training.epochs=8",
    )
    scores = []
    for share in (0, 0.6):
        model = trained(tmp_path / str(share), *joint, f"training.splice={share}")
        named = [each for each in questions([7, 8, 9]) if "shown" not in each.words]
        examples = Examples(named * 4, Shots, model.backbone)
        scores.append(needle_test(model.predictor, examples)[0].figure.value)
    assert scores[1] > 0.7 > 0.5 > scores[0]
