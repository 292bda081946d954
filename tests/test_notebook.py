"""The example notebook, run from its first cell to its last."""

import ast
import html
import json
import sys
from contextlib import closing
from types import ModuleType

import httpx

import viz


def run_cell(source, names):
    """Returns what a notebook would display."""
    *body, last = ast.parse(source).body
    shown = isinstance(last, ast.Expr)
    exec(compile(ast.Module(body + [last] * (not shown), []), "cell", "exec"), names)
    return eval(ast.unparse(last), names)._repr_html_() if shown else None


def test_the_tour_goes_from_an_explanation_to_the_app(shipped, tmp_path, monkeypatch):
    ports = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("cmqr.load", lambda: shipped)
    monkeypatch.setattr("viz.launch._warm_up", lambda _: None)
    monkeypatch.setitem(sys.modules, "google.colab", ModuleType("colab"))
    monkeypatch.setattr(
        "gradio.networking.setup_tunnel",
        lambda local_port, **_: ports.append(local_port) or "https://tunnel.invalid",
    )
    cells, names = json.loads((viz.EXAMPLES / "tour.ipynb").read_text("utf-8"))["cells"], {}
    shown = [run_cell("".join(c["source"]), names) for c in cells if c["cell_type"] == "code"]

    with closing(names["app"]) as app:
        errors = f"http://127.0.0.1:{ports[0]}/errors"
        assert httpx.get(errors, trust_env=False).status_code == 401
        assert "questions.csv" in httpx.get(errors, auth=("", app.password), trust_env=False).text
    why, changed, result, frame = map(html.unescape, shown[1:])
    assert (names["question"] in why, names["question"] in changed) == (True, True)
    assert names["scene"]
    assert not any(names["changed"].clips[clip].selected for clip in names["scene"])
    assert (len(names["result"].cases), "By type" in result) == (4, True)
    assert (app.password in frame, 'src="https://tunnel.invalid"' in frame) == (True, True)
    assert not app.state.scratch.folder.exists()
