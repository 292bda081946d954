"""An export never costs the user a file, and holds whatever text it is given."""

import json
import re
import shutil
from pathlib import Path
from unittest.mock import Mock
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

import viz
from cmqr import CmqrError, Explanation, read_video
from cmqr.commands.terminal import print_tables
from cmqr.support.printable import printable
from cmqr.support.progress import Abandoned, abandoned_when
from cmqr.support.tables import Table
from tests.planted import write_video
from viz import web
from viz.figures.exports import FORMS
from viz.figures.reports import Section

SAVED = Path(__file__).parent / "formats/v1/explanation.json"


@pytest.fixture(scope="module")
def why():
    return Explanation.load(SAVED)


@pytest.fixture
def video(tmp_path):
    write_video(tmp_path / "video.mp4", "red", 1, 0)
    return tmp_path / "video.mp4"


def test_a_figures_even_share_is_among_the_clips_that_are_kept(why, tmp_path, monkeypatch):
    dropped = [clip.model_copy(update={"dropped": n < 4}) for n, clip in enumerate(why.clips)]
    monkeypatch.setattr(Axes, "axhline", line := Mock())
    viz.save(why.model_copy(update={"clips": dropped}), tmp_path / "figure.svg")
    assert line.call_args.args == (1 / (len(why.clips) - 4),)


def write_own(path):
    """A user's own file, made with the tools that make exports."""
    if path.suffix == ".mp4":
        write_video(path, "blue", 1, 0)
    elif path.suffix in (".html", ".json"):
        path.write_text('{"format": 1, "question": "cmqr export"}')
    else:
        Figure((1, 1)).savefig(path)


@pytest.mark.parametrize("form", FORMS)
def test_an_export_replaces_an_export_and_nothing_else_unless_forced(why, video, tmp_path, form):
    write_own(path := tmp_path / f"mine.{form}")
    own = path.read_bytes()
    with pytest.raises(CmqrError, match="force=True"):
        viz.save(why, path, video)
    assert path.read_bytes() == own
    viz.save(why, path, video, force=True)
    first = path.read_bytes()
    viz.save(why.model_copy(update={"question": "and now?"}), path, video)
    assert own != first != path.read_bytes()


def test_an_export_that_was_edited_is_the_users_own(why, tmp_path):
    viz.save(why, path := tmp_path / "figure.html")
    path.write_bytes(path.read_bytes().replace(b"<body>", b"<body><h1>My notes</h1>"))
    with pytest.raises(CmqrError, match="not an unchanged export"):
        viz.save(why, path)


def test_an_explanation_that_the_first_release_saved_is_an_export(why, tmp_path):
    path = shutil.copy(SAVED, tmp_path / "why.json")
    viz.save(why.model_copy(update={"question": "and now?"}), path)
    assert Explanation.load(path).question == "and now?"


def test_not_even_force_replaces_a_folder(why, tmp_path):
    (tmp_path / "site.html").mkdir()
    with pytest.raises(CmqrError, match="is a folder"):
        viz.save(why, tmp_path / "site.html", force=True)


def test_every_form_stays_valid_whatever_its_text_holds(why, video, tmp_path):
    odd = json.dumps("dog\0\x1b[2J\uffff")
    why = Explanation.parse(why.model_dump_json().replace('"dog"', odd), "odd.json")
    why = why.model_copy(update={"question": "which\nanimal\x0b\ud800?"})
    for form in FORMS:
        viz.save(why, tmp_path / f"why.{form}", video)

    shown = "".join(ElementTree.parse(tmp_path / "why.svg").getroot().itertext())
    assert "which animal �? — dog��[2J�" in shown
    page = (tmp_path / "why.html").read_bytes().decode()
    assert "<title>which animal �?" in page
    assert not re.search(r"[\0\x1b]|\\u001b", page + viz.show(why)._repr_html_())
    again = Explanation.load(tmp_path / "why.json")
    assert (again.question, again.answer) == ("which\nanimal\x0b�?", json.loads(odd))
    Image.open(tmp_path / "why.png").verify()
    pdf = (tmp_path / "why.pdf").read_bytes()
    assert pdf[int(re.search(rb"\nstartxref\n(\d+)\n%%EOF\n$", pdf)[1]) :].startswith(b"xref")
    assert read_video(tmp_path / "why.mp4").duration > 0


@given(st.text(st.characters()))
def test_any_text_becomes_one_line_that_xml_accepts(text):
    shown = printable(text)
    assert len(shown) == len(text)
    assert len(shown.splitlines()) <= 1
    element = ElementTree.Element("text", {"shown": shown})
    assert ElementTree.fromstring(ElementTree.tostring(element)).get("shown") == shown


def test_ordinary_text_in_any_script_is_left_alone():
    text = "café\u00a0猫 می\u200cخواهم 👩\u200d🔬 <&>"
    assert printable(text) == text


def test_a_tables_cell_keeps_its_lines(capsys):
    table = Table("Title", ("controls",), [("first\nsecond\x1b",)])
    print_tables(table)
    assert re.search(r"first *\n *second�", capsys.readouterr().out)
    page = web.render("report.html", style="", theme="", sections=[Section(table)], plotly=None)
    assert "first\nsecond�" in page


def test_an_abandoned_movie_stops_part_way_and_leaves_no_file(why, video, tmp_path):
    gone = iter([False, False, True])
    with pytest.raises(Abandoned), abandoned_when(lambda: next(gone)):
        viz.save(why, tmp_path / "why.mp4", video)
    assert list(tmp_path.iterdir()) == [video]
