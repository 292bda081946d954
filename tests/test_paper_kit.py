import html
import re
from dataclasses import replace

import pytest
from matplotlib.figure import Figure

import cmqr
import viz
from cmqr import CmqrError
from cmqr.evaluation.latex import to_latex
from cmqr.support.tables import Table
from tests.black_boxes import CLIP, QUESTION, names_colours, sees_red, write_video
from tests.planted import COLOUR, data, facts


@pytest.fixture(scope="module")
def result(tiny, planted):
    asked = [each for each in data(planted)[0] if each.text == COLOUR]
    asked = [replace(each, type=f"<b>{each.answer}_$") for each in asked]
    return cmqr.evaluate(asked, planted / "videos", model=tiny, against=names_colours)


@pytest.fixture(scope="module")
def why(tmp_path_factory):
    video = write_video(tmp_path_factory.mktemp("kit") / "patch.mp4")
    mine = cmqr.wrap(sees_red, "mine $x$", ["yes", "no"])
    return mine.explain(video, QUESTION, attribution=True)


def texts(axes):
    return [each.get_text() for each in axes.texts]


def test_a_function_is_compared_with_a_checkpoint_from_python(result):
    assert result.accuracy == result.cases.correct.mean()
    assert result.cases.other_correct.tolist() == (result.cases.answer != "blue").tolist()
    assert "chose among the 3" in result.tables[-1].note


def test_latex_has_every_table_with_users_text_escaped(result):
    latex = result.to_latex()
    assert latex.count(r"\begin{tabular}") == latex.count(r"\end{table") == len(result.tables)
    assert r"\textless{}b\textgreater{}red\_\$ & " in result.to_latex("by type")
    assert not re.search(r"(?<!\\)[%_#]", latex.split("\n", 1)[1])
    odd = to_latex([Table("t", ("a", "b"), [("[x] \\input{y}", "-1.5")])])
    assert r"{[}x{]} \textbackslash{}input\{y\} & $-$1.5 \\" in odd
    with pytest.raises(CmqrError, match="By type"):
        result.to_latex("by colour")


def test_latex_gives_pdflatex_no_character_that_stops_it():
    latex = to_latex([Table("t", ("a",), [("café--Łódź ≥ 颜色",)])])
    assert r"café-{}-Łódź $\geq$ \ifdefined\Umathchar{颜色}\else{[U+989C U+8272]}\fi" in latex


def test_a_wide_table_wraps_within_the_page_and_a_long_one_is_continued():
    assert r"\begin{table}" in to_latex([Table("t", ("a", "b"), [("dog", "1")])])
    rows = [(f"row{n} " + "a long sentence " * 9, "50.0% (25.0% to 75.0%)") for n in range(40)]
    latex = to_latex([Table("t", ("a", "the_predictions_of_a_model.csv"), rows)])
    words, figures = map(float, re.findall(r"dimexpr([\d.]+)", latex)[:2])
    assert (0.99 < words + figures <= 1, words > 2 * figures > 0.5) == (True, True)
    assert latex.count("t, continued.") + 1 == latex.count(r"\begin{table*}") > 2
    assert re.findall(r"row(\d+)", latex) == [str(n) for n in range(40)]
    assert r"the\_\allowbreak{}predictions" in latex


def test_a_continued_table_keeps_a_test_with_its_controls():
    rows = [(name, "1") for _ in range(40) for name in ("test", "– control", "– chance")]
    latex = to_latex([Table("t", ("a", "b"), rows)])
    assert re.findall(r"midrule\n(\S+)", latex) == ["test"] * 3


def test_the_bars_frame_the_scenes_clip(why):
    axes = viz.draw([why], Figure((6.9, 3)), panels=["shapley"])
    (framed,) = (box for box in axes.patches if not box.get_fill())
    assert int(8 * framed.get_center()[0] / axes.get_xlim()[1]) == CLIP


def test_a_row_has_the_question_the_truth_each_answer_and_each_scene(result):
    row = result.cases.query("answer == 'green'").iloc[0]
    written = texts(viz.draw([result.case(row.name)], Figure((6.9, 3))))
    assert {COLOUR, "Truth: green"} <= set(written)
    assert sum("✓ green" in each for each in written) == 2
    assert f"{(2 * facts(row.video)[2] + 1) / 8:.1f} s, scene of A, B" in written


@pytest.mark.parametrize(("columns", "points"), [(1, 237.6), (2, 496.8)])
def test_a_figure_of_cases_fits_one_column_or_two(why, tmp_path, columns, points):
    path = tmp_path / "cases.svg"
    viz.save([why, why], path, truth=["yes", "no"], columns=columns)
    svg = path.read_text()
    assert f'width="{points}pt"' in svg
    assert ("mine $x$: ✓ yes" in svg, "mine $x$: ✗ yes" in svg) == (True, True)
    assert svg.count(f"{(2 * CLIP + 1) / 8:.1f} s, scene") == 2
    viz.save([why], tmp_path / "cases.pdf")
    assert (tmp_path / "cases.pdf").read_bytes().startswith(b"%PDF")


def test_the_panels_can_be_chosen_and_the_callers_other_axes_are_left(why):
    own, other = Figure((7, 2)).subplots(1, 2)
    viz.draw(why, own, panels=["frames"], frames=2)
    assert (len(own.images), other.has_data()) == (2, False)
    assert not any("mine" in each for each in texts(own))
    assert not viz.draw(why, Figure(), panels=["answers"]).images


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("a.mp4", {}, "PDF, an SVG or a PNG"),
        ("a.pdf", {"panels": ["maps"]}, "some of frames"),
        ("a.pdf", {"columns": 3}, "1 column or 2"),
        ("a.pdf", {"truth": ["yes", "no"]}, "an answer for each"),
    ],
)
def test_a_figure_that_cannot_be_made_is_refused(why, tmp_path, name, options, cause):
    with pytest.raises(CmqrError, match=cause):
        viz.save([why], tmp_path / name, **options)


def test_an_explanation_and_a_result_show_themselves_in_a_notebook(why, result):
    assert QUESTION in html.unescape(why._repr_html_())
    page = html.unescape(result._repr_html_())
    assert page.count("<figure>") == len(viz.charts(result))
    chart = viz.charts(result)["By type"]
    own, other = chart.data
    assert (own.name, other.name, sorted(other.x)) == ("tiny", "names_colours", [0, 1, 1])
    assert all(label.startswith("&lt;b&gt;") for label in chart.layout.yaxis.ticktext)
