"""Computes the class plan's answers and the answer key from the product.

Each function stands for one answer. It asserts what the answer says in words, and returns its
figures, in order, as the page shows them. A figure that no function returns fails the test.
"""

import re
from pathlib import Path

import pytest

from cmqr import Intervention
from cmqr.causal.story import BREAKS, Story
from tests.course import models, result, shipped_shift, trained
from viz.course import LESSONS, replies
from viz.course.experiment import LOSS_THAT_COUNTS, lost
from viz.course.filmed import CLOSE
from viz.course.homework import sheet
from viz.course.lgcam import moved_inside
from viz.course.working import number
from viz.examples import examples

DOCS = Path(__file__).parent.parent / "docs"
NAMES = re.compile(r"\([\w.#-]+\.md[^)]*\)|(?:[Ee]stimate|video) \d\b")
"""Links, and numbers that only name something."""
FIGURE = re.compile(r"[+−]?\d+(?:\.\d+)?%?")
SCORES_APART = 3
REEL = examples()["reel"]


def rows(name, heading):
    """The cells of the table that follows a heading."""
    section = (DOCS / name).read_text("utf-8").split(f"## {heading}")[1].split("\n## ")[0]
    return [line[2:-2].split(" | ") for line in section.splitlines() if line.startswith("| ")][1:]


def effects(name, **settings):
    found = result(name, **settings)["estimates"]
    return {each["kind"]: each["effect"].removesuffix(" points") for each in found}


def worked(name, step, **settings):
    """The figures in one step of the lesson's sum."""
    return FIGURE.findall(result(name, **settings)["working"]["steps"][step]["lines"][-1])


def offered(name, setting):
    return LESSONS[name].settings[setting].values


def outcome(name):
    lesson = LESSONS[name]
    if lesson.trains:
        trained(name, **lesson.prediction.settings)
    return lesson.prediction.choices[replies.outcome(lesson, models)["right"]]


def says(**settings):
    return [model["answers"][0]["text"] for model in result("shortcut", **settings)["models"]]


def column(name, **settings):
    return [clip[name] for clip in result("gumbel", **settings)["clips"]]


def dogs_row(**settings):
    return result("co-attention", **settings)["looks"][1]


def mostly_nowhere():
    return next(n for n in offered("co-attention", "nowhere") if dogs_row(nowhere=n)[-1] > 0.5)


def no_figures():
    return []


def the_scene_follows_the_question():
    """The reel gives two clips to each of its shots."""
    for shot, question in enumerate(REEL.questions[:3]):
        why = models("default").explain(REEL.source, question.text)
        assert {n // 2 for n, clip in enumerate(why.clips) if clip.selected} == {shot}
    return []


def blue_fools_the_plain_model():
    assert says(video=1, colour="blue") == ["blue", "yellow"]
    return []


def single_cuts():
    cut = {
        arrow: effects("seeing-and-doing", **{arrow: 0}) for arrow in ["z_v", "z_a", "v_m", "m_a"]
    }
    assert [arrow for arrow, each in cut.items() if len({*each.values()}) == 1] == ["z_v", "z_a"]
    assert cut["z_v"] == cut["z_a"]
    return [cut["z_v"]["naive"], effects("seeing-and-doing")["naive"]]


def useless_and_perfect_records():
    exact = {each: Story(recorded=each).effects() for each in offered("back-door", "recorded")}
    (useless,), (perfect,) = (
        [quality for quality, each in exact.items() if each["back_door"] == each[other]]
        for other in ("naive", "truth")
    )
    seen, true = (effects("back-door", recorded=each)["back_door"] for each in (useless, perfect))
    return [useless, seen, true, perfect]


def the_chain_and_its_breaks():
    usual, direct, leak = (effects("front-door", **BREAKS[n]) for n in ("none", "direct", "leak"))
    assert direct["front_door"] == usual["truth"] != direct["truth"]
    assert leak["front_door"] != leak["truth"]
    strengths = offered("front-door", "v_m")
    undefined = [s for s in strengths if effects("front-door", v_m=s)["front_door"] == "undefined"]
    return [*worked("front-door", -1), *undefined]


def different_entries():
    assert outcome("lgcam") == "Mostly different ones"
    return []


def noise_spreads_the_picks():
    highest = max(offered("gumbel", "noise"))
    usual, noisy = column("often"), column("often", noise=highest)
    assert max(noisy) - min(noisy) < max(usual) - min(usual)
    assert min(noisy[:2]) > max(noisy[2:])
    assert column("often", temperature=5) == usual
    return [highest]


def only_the_motorbike_is_escaped():
    motorbike, weather = shipped_shift(), trained("experiment", shortcut="weather")
    assert lost(motorbike["causal"]) < lost(motorbike["plain"]) / 2
    assert lost(weather["causal"]) > max(lost(weather["plain"]) / 2, LOSS_THAT_COUNTS)
    return []


def networks_see_and_averaging_does():
    run, exact, shown = trained("filmed"), Story().effects(), effects("seeing-and-doing")
    assert [run["plain"], run["lgcam"], run["front_door"]] == pytest.approx(
        [exact["naive"], exact["naive"], exact["truth"]], abs=CLOSE
    )
    return [round(100 * CLOSE), shown["naive"], round(100 * CLOSE), shown["truth"]]


def swapping_the_reel():
    city = examples()["city"].source
    rest, scene = (
        models("default").explain(REEL.source, REEL.questions[0].text, intervention=do)
        for do in (Intervention(replace_rest=city), Intervention(replace_scene=city))
    )
    assert rest.answer == rest.change.before[0].text == "dog" != scene.answer
    assert rest.answers[0].probability == pytest.approx(rest.change.before[0].probability, abs=0.03)
    return []


def right_for_how_many_colours():
    truth, answers = (
        result("shortcut")["truth"],
        [says(colour=each) for each in offered("shortcut", "colour")[1:]],
    )
    blue_fools_the_plain_model()
    return [each.count(truth) for each in zip(*answers, strict=True)]


def a_record_of_08():
    sums = [*worked("back-door", 0, recorded=0.8), *worked("back-door", 1, recorded=0.8)]
    return [*sums, effects("back-door", recorded=0.8)["back_door"]]


def half_of_the_bias():
    found = {each: effects("back-door", recorded=each) for each in offered("back-door", "recorded")}
    half = (float(found[1]["naive"]) + float(found[1]["truth"])) / 2
    lowest = min(quality for quality, each in found.items() if float(each["back_door"]) <= half)
    return [lowest, found[lowest]["back_door"], f"{half:+.1f}"]


def a_stronger_second_link():
    room = max(s for s in offered("front-door", "z_a") if round(s + 0.7, 6) <= 1)
    assert len({effects("front-door", m_a=0.7, z_a=each)["truth"] for each in (0, room)}) == 1
    return [*worked("front-door", -1, m_a=0.7, z_a=room), room]


def both_links_are_confounded():
    found = effects("front-door", z_m=0.2)
    links = zip(worked("front-door", -1, z_m=0.2)[:2], worked("front-door", -1)[:2], strict=True)
    return [found["front_door"], found["truth"], *(each for link in links for each in link)]


def undefined_pairs():
    assert [[each is None for each in row] for row in Story(v_m=1).terms()["a_vm"]] == [
        [False, True],
        [True, False],
    ]
    return []


def picks_follow_the_scores():
    assert column("often", k=1) == pytest.approx(column("score"), abs=SCORES_APART / 100)
    return [SCORES_APART, f"{max(column('often', k=1, noise=0)):.0%}"]


def what_temperature_changes():
    names = result("gumbel")["clips"][0]
    moved = {n for n in names if column(n, temperature=0.2) != column(n, temperature=5)}
    assert moved == {"soft", "gradient"}
    return []


def the_lowest_slot():
    values = offered("co-attention", "nowhere")
    lowest = mostly_nowhere()
    pair = lowest, values[values.index(lowest) - 1]
    return [figure for n in pair for figure in (n, f"{dogs_row(nowhere=n)[-1]:.0%}")]


def what_the_algebra_predicts():
    found = [effects("front-door", **BREAKS[name]) for name in ("direct", "leak")]
    return [each[kind] for each in found for kind in ("truth", "front_door")]


PLAN = {
    "Explain": the_scene_follows_the_question,
    "lesson 1": blue_fools_the_plain_model,
    "lesson 2": single_cuts,
    "lesson 3": useless_and_perfect_records,
    "lesson 4": the_chain_and_its_breaks,
    "lesson 5": different_entries,
    "lesson 6": noise_spreads_the_picks,
    "lesson 7": lambda: [mostly_nowhere()],
    "lesson 8": only_the_motorbike_is_escaped,
    "lesson 9": networks_see_and_averaging_does,
    "Explain, Swap": swapping_the_reel,
}
KEY = {
    "1a": right_for_how_many_colours,
    "2a": lambda: [*worked("seeing-and-doing", 0), *worked("seeing-and-doing", 3)],
    "2b": lambda: [*{*effects("seeing-and-doing", z_a=0).values()}],
    "3a": a_record_of_08,
    "3b": half_of_the_bias,
    "4a": a_stronger_second_link,
    "4b": both_links_are_confounded,
    "4c": undefined_pairs,
    "5a": lambda: [number(moved_inside().values[name]) for name in ("S(1)", "once")],
    "6a": picks_follow_the_scores,
    "6b": what_temperature_changes,
    "7a": lambda: [f"{share:.0%}" for share in dogs_row()],
    "7b": the_lowest_slot,
    "8a": only_the_motorbike_is_escaped,
    "9a": networks_see_and_averaging_does,
    "9b": what_the_algebra_predicts,
    "9c": undefined_pairs,
}
ANSWERS = {
    **{where: answer for _, where, _, answer in rows("teaching.md", "A 60-minute class")},
    **dict(rows("answer-key.md", "Exercises")),
}


@pytest.mark.parametrize("label", ANSWERS)
def test_an_answers_figures_are_the_products(label):
    computed = (PLAN | KEY).get(label, no_figures)()
    assert FIGURE.findall(NAMES.sub("", ANSWERS[label])) == [str(each) for each in computed]


def test_the_key_answers_every_exercise_of_the_sheet():
    labels = [each["label"] for part in sheet(LESSONS.values()) for each in part["exercises"]]
    assert list(ANSWERS) == [*PLAN, *labels]


@pytest.mark.parametrize(("place", "name"), list(enumerate(LESSONS)))
def test_the_key_has_each_predictions_outcome(place, name):
    assert rows("answer-key.md", "Predictions")[place] == [str(place + 1), outcome(name)]
