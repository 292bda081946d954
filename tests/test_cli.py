import json
import os
import re
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from cmqr import Explanation
from tests.planted import COLOUR, facts
from viz import cli
from viz.examples import examples
from viz.web import plotly_script


@pytest.fixture
def cmqr(capsys, monkeypatch, tmp_path):
    """Runs the command in this process, in an empty folder. Returns its exit status and output."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["cmqr", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            cli.main()
        return stopped.value.code, capsys.readouterr().out

    return run


@pytest.fixture
def on_planted(tiny, planted):
    return (
        "--checkpoint",
        planted / "tiny",
        "--questions",
        planted / "test.csv",
        "--videos",
        planted / "videos",
    )


def test_explain_prints_what_python_returns(cmqr, shipped):
    dog = examples()["dog"].source.path
    status, out = cmqr(
        "explain", dog, "what is it?", "--option", "a dog", "--option", "a cat", "--json"
    )
    assert (status, json.loads(out)) == (
        0,
        shipped.explain(dog, "what is it?", ["a dog", "a cat"]).to_dict(),
    )


@pytest.mark.parametrize("form", ["html", "pdf", "svg", "png", "mp4", "json"])
def test_explain_writes_each_form_for_a_model_that_lacks_a_view(
    cmqr, tiny, planted, tmp_path, form
):
    video, question = planted / "videos/test0.mp4", f"[/b] {COLOUR} $x^$"
    status, out = cmqr(
        "explain",
        video,
        question,
        "--checkpoint",
        planted / "tiny",
        "--attribution",
        "--out",
        f"why.{form}",
    )
    assert status == 0
    assert f"{question} {facts('test0')[0]}" in out
    assert "Do the pictures show why?" in out
    assert (tmp_path / f"why.{form}").stat().st_size > 1000


def test_evaluate_writes_a_run_a_predictions_file_and_a_report(cmqr, on_planted, planted, tmp_path):
    status, out = cmqr(
        "evaluate", *on_planted, "--json", "--out", "run", "--causes", "--against", planted / "tiny"
    )
    figures = json.loads(out)
    assert (status, figures["count"], figures["comparison"]["fixes"]) == (0, 72, 0)
    assert figures["no_video_accuracy"] < figures["accuracy"] <= 1
    assert len((tmp_path / "run/predictions.csv").read_text().splitlines()) == 73
    assert f"{figures['accuracy']:.1%}" in (tmp_path / "run/report.html").read_text()
    assert f"{figures['accuracy']:.1%}" in cmqr("evaluate", *on_planted)[1]


def test_audit_prints_a_table_and_writes_a_report_without_overwriting_one(
    cmqr, on_planted, tmp_path
):
    (tmp_path / "audit.html").write_text("mine")
    status, out = cmqr("audit", *on_planted, "--sample", 2)
    assert (status, (tmp_path / "audit.html").read_text()) == (0, "mine")
    assert "needle" in out
    assert (tmp_path / "audit-2.html").read_text().count("<figure>") == 3
    assert 0 <= json.loads(cmqr("audit", *on_planted, "--sample", 2, "--json")[1])["needle"] <= 1


def test_out_replaces_a_users_file_only_by_force(cmqr, tiny, planted, tmp_path):
    holiday = shutil.copy(planted / "videos/test1.mp4", tmp_path / "holiday.mp4")
    config = shutil.copytree(planted / "tiny", tmp_path / "mine") / "config.json"
    explain = "explain", planted / "videos/test0.mp4", COLOUR, "--checkpoint", planted / "tiny"
    for path in (holiday, config):
        before = path.read_bytes()
        assert "--force" in cmqr(*explain, "--out", path)[0]
        assert path.read_bytes() == before
        assert cmqr(*explain, "--out", path, "--force")[0] == 0
        assert path.read_bytes() != before
        assert cmqr(*explain, "--out", path)[0] == 0


@pytest.mark.parametrize("command", [["evaluate"], ["audit", "--sample", 1, "--trials", 1]])
def test_report_refuses_a_users_page_before_the_work(cmqr, on_planted, tmp_path, command):
    (tmp_path / "index.html").write_text("<p>mine")
    arguments = *command, *on_planted, "--report", "index.html"
    message, out = cmqr(*arguments)
    assert ("--force" in message, out) == (True, "")
    assert (tmp_path / "index.html").read_text() == "<p>mine"
    assert [cmqr(*arguments, "--force")[0], cmqr(*arguments)[0]] == [0, 0]


CONTROLS = "\x1b]0;title\x07\x9b2J\x08\r\u202e"
OBEYED = re.compile("[\0-\x09\x0b-\x1f\x7f-\x9f\u202e]")


def test_control_characters_reach_neither_the_terminal_nor_the_svg(cmqr, tiny, planted, tmp_path):
    video = shutil.copy(planted / "videos/test0.mp4", tmp_path / f"a{CONTROLS}.mp4")
    options = "--option", f"red{CONTROLS}", "--option", f"blue{CONTROLS}"
    explain = "explain", video, f"which{CONTROLS} is it?", "--checkpoint", planted / "tiny"
    status, out = cmqr(*explain, *options, "--attribution", "--out", "why.svg")
    assert (status, OBEYED.findall(out)) == (0, [])
    assert "which�]0;title" in out
    assert "which�]0;title" in "".join(ElementTree.parse(tmp_path / "why.svg").getroot().itertext())
    as_json = cmqr(*explain, "--json")[1]
    assert (json.loads(as_json)["video"], OBEYED.findall(as_json)) == (video.name, [])
    assert cmqr("explain", f"b{CONTROLS}.mp4", "what?", *explain[3:])[0].startswith(
        "Could not open b�]0;title"
    )


def test_control_characters_in_a_question_file_reach_neither_table_nor_report(
    cmqr, on_planted, tmp_path
):
    rows = [
        {"video": video, "question": COLOUR, "answer": f"red{CONTROLS}", "type": f"a{CONTROLS}"}
        for video in ("test0", f"gone{CONTROLS}")
    ]
    (tmp_path / "odd.jsonl").write_text("\n".join(map(json.dumps, rows)))
    status, out = cmqr("evaluate", *on_planted, "--questions", "odd.jsonl", "--report", "r.html")
    assert status == 0
    # Plotly's own code has tabs.
    for shown in (out, (tmp_path / "r.html").read_bytes().decode().replace(plotly_script(), "")):
        assert ("gone�" in shown, OBEYED.findall(shown)) == (True, [])


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a file's name must be Unicode")
def test_a_video_whose_name_is_not_utf8_is_explained(cmqr, tiny, planted, tmp_path):
    video = shutil.copy(planted / "videos/test0.mp4", tmp_path / os.fsdecode(b"caf\xe9.mp4"))
    for out in ("why.html", os.fsdecode(b"caf\xe9 why.mp4"), "why.json"):
        assert (
            cmqr("explain", video, COLOUR, "--checkpoint", planted / "tiny", "--out", out)[0] == 0
        )
    assert Explanation.load(tmp_path / "why.json").video == "caf�.mp4"


def test_extract_reads_a_folder(cmqr, planted):
    status, out = cmqr(
        "extract", "--videos", planted / "videos", "--preset", planted / "preset.json", "--json"
    )
    assert (status, json.loads(out)["count"]) == (0, len(list((planted / "videos").iterdir())))


@pytest.mark.parametrize(
    ("arguments", "sentence"),
    [
        (["explain", "gone.mp4", "what?"], "Could not open gone.mp4"),
        (["explain", "v.mp4", ""], "The question is empty"),
        (["explain", "v.mp4", "what?", "--out", "v.mp4"], "is the video itself"),
        (["explain", "v.mp4", "what?", "--out", "v.mp4", "--force"], "is the video itself"),
        (["explain", "v.mp4", "which caf\udce9?"], "“which caf�?” has a character that is not"),
        (["explain", "v.mp4", "what?", "--option", "a", "--option", "\udce9"], "not valid UTF-8"),
        (["explain", "v.mp4", "what?", "--checkpoint", "caf\udce9"], "caf�"),
        (["extract", "--videos", ".", "--set", "model.k=" + "[" * 100_000], "too deeply"),
        (["explain", "v.mp4", "what?", "--out", "why.doc"], "extension must be"),
        (["explain", "v.mp4", "what?", "--checkpoint", "nothing"], "no checkpoint “nothing”"),
        (["evaluate", "--questions", "gone.csv", "--videos", "."], "Could not open gone.csv"),
        (["extract", "--videos", ".", "--preset", "nothing"], "no preset"),
        (["app", "--run", "."], "is not a run"),
        (["site", "new", "--no-examples"], "nothing to show"),
        (["app", "--no-password"], "is for a --share link"),
    ],
)
def test_a_mistake_ends_in_one_sentence(cmqr, tmp_path, arguments, sentence):
    shutil.copy(examples()["dog"].source.path, tmp_path / "v.mp4")
    message, out = cmqr(*arguments)
    assert sentence in message
    assert (out, message.count("\n")) == ("", 0)


def test_a_classroom_gets_a_key_unless_it_has_a_password_or_is_meant_to_be_open(cmqr, monkeypatch):
    def access(*options):
        served = []
        monkeypatch.setattr("viz.launch.serve", lambda *given: served.extend(given))
        assert cmqr("app", *options)[0] == 0
        state, _, access, network, share = served
        state.close()
        assert share == ("--share" in options)
        assert network == ("--classroom" in options or "SPACE_ID" in os.environ)
        return state.shared, access.password, access.key

    first, second = access("--classroom"), access("--classroom", "--password", "")
    assert (first[0], len(first[2]), len(second[2])) == (True, 10, 10)
    assert first[2] != second[2]
    assert access("--classroom", "--password", "sesame") == (True, "sesame", None)
    assert access("--classroom", "--no-key") == (True, None, None)
    assert access() == (False, None, None)
    for public in (access("--share"), access("--share", "--classroom", "--no-key")):
        assert (public[0], len(public[1]), public[2]) == (True, 10, None)
    assert access("--share", "--password", "sesame") == (True, "sesame", None)
    assert access("--share", "--no-password") == (True, None, None)
    monkeypatch.setenv("SPACE_ID", "a/space")
    assert access() == (True, None, None)


def test_after_check_everything_works_offline(cmqr, monkeypatch, tmp_path):
    status, out = cmqr("check")
    assert status == 0
    assert out.startswith(("Device: CPU", "Device: CUDA"))
    monkeypatch.setenv("CMQR_CACHE", str(tmp_path / "empty"))
    unplugged = "import socket, viz.cli; socket.socket.connect = None; viz.cli.main()"
    command = [
        sys.executable,
        "-c",
        unplugged,
        "explain",
        examples()["dog"].source.path,
        "what animal is this?",
        "--json",
    ]
    done = subprocess.run(command, capture_output=True, text=True)
    assert json.loads(done.stdout)["answer"] == "dog", done.stderr


def test_help_loads_no_heavy_library():
    code = "import sys, viz.cli; print(*{'torch', 'numpy', 'gradio'} & set(sys.modules))"
    assert (
        subprocess.run(
            [sys.executable, "-c", code], capture_output=True, text=True, check=True
        ).stdout
        == "\n"
    )


def test_printing_an_explanation_loads_no_statistics_library():
    script = "import sys, viz.figures.text; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "cmqr.commands.terminal" in loaded
    assert {"pandas", "scipy", "matplotlib", "gradio"}.isdisjoint(loaded)
