"""The package as pip installs it, run from an empty folder."""

import json
import os
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from tests.serving import free_port

CHECKOUT = Path(__file__).parent.parent


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def wheel(folder):
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", folder, CHECKOUT)
    return next(folder.glob("*.whl"))


def git_url(_):
    if not (CHECKOUT / ".git").exists():
        pytest.skip("this is not a git checkout")
    return f"git+{CHECKOUT.as_uri()}"


def answer_from_the_app(command, **options):
    port, ask = free_port(), {"ask": {"video": "example:dog", "question": "what animal is this?"}}
    with subprocess.Popen(
        [*map(str, command), "--port", str(port)], stdout=subprocess.PIPE, text=True, **options
    ) as app:
        try:
            assert f"http://127.0.0.1:{port}" in app.stdout.readline()
            with httpx.Client(
                base_url=f"http://127.0.0.1:{port}", timeout=600, trust_env=False
            ) as client:
                assert all(
                    client.get(path).is_success
                    for path in ("/", "/files/js/dom.js", "/learn/gumbel")
                )
                return client.post("/api/explain", json=ask).json()["why"]["answer"]
        finally:
            app.terminate()


@pytest.mark.parametrize("package", [wheel, git_url])
def test_an_install_runs_the_main_job_from_an_empty_folder(tmp_path, package):
    site, empty = tmp_path / "site", tmp_path / "empty"
    empty.mkdir()
    run(
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-build-isolation",
        "--target",
        site,
        package(tmp_path),
    )
    there = {"cwd": empty, "env": os.environ | {"PYTHONPATH": str(site)}}
    where = (
        "import cmqr.support.files as files, viz; print(files.bundled('checkpoints'), viz.__file__)"
    )
    assert run(sys.executable, "-c", where, **there).count(str(site)) == 2
    why = json.loads(
        run(
            site / "bin/cmqr",
            "explain",
            site / "cmqr/examples/dog.mp4",
            "what animal is this?",
            "--json",
            **there,
        )
    )
    assert why["answer"] == answer_from_the_app([site / "bin/cmqr", "app"], **there) == "dog"


def test_app_py_starts_the_app():
    assert answer_from_the_app([sys.executable, CHECKOUT / "app.py"]) == "dog"
