import json
import shutil
import subprocess
import sys

import pytest

from tests.planted import COLOUR, facts
from viz import cli
from viz.examples import examples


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
    assert "Can you trust this?" in out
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
        (["explain", "v.mp4", "what?", "--out", "why.doc"], "extension must be"),
        (["explain", "v.mp4", "what?", "--checkpoint", "nothing"], "no checkpoint “nothing”"),
        (["evaluate", "--questions", "gone.csv", "--videos", "."], "Could not open gone.csv"),
        (["extract", "--videos", ".", "--preset", "nothing"], "no preset"),
        (["app", "--run", "."], "is not a run"),
    ],
)
def test_a_mistake_ends_in_one_sentence(cmqr, tmp_path, arguments, sentence):
    shutil.copy(examples()["dog"].source.path, tmp_path / "v.mp4")
    message, out = cmqr(*arguments)
    assert sentence in message
    assert (out, message.count("\n")) == ("", 0)


def test_after_check_everything_works_offline(cmqr, monkeypatch, tmp_path):
    status, out = cmqr("check")
    assert status == 0
    assert out.startswith(("Device: CPU", "Device: CUDA", "Device: Apple"))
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
