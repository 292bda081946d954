"""The app as a class uses it, and as it is by default."""

import asyncio
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from cmqr import CmqrError, limits
from cmqr.files import cache_dir, digest
from tests.planted import COLOUR, facts, write_video
from tests.serving import serving
from viz.server import launch, uploads
from viz.server.studio import Studio
from viz.server.workers import Jobs

PASSWORD = ("anyone", "sesame")


@pytest.fixture(scope="module")
def classroom(tiny, planted):
    with serving(
        Studio(
            [str(planted / "tiny")], [], planted / "test.csv", [planted / "videos"], shared=True
        ),
        PASSWORD[1],
    ) as address:
        yield address


@pytest.fixture(scope="module")
def private():
    with serving(Studio()) as address, httpx.Client(base_url=address, trust_env=False) as client:
        yield client


def visitor(address):
    return httpx.Client(base_url=address, auth=PASSWORD, timeout=120, trust_env=False)


def upload(client, path):
    return client.post("/api/upload", params={"name": path.name}, content=path.read_bytes()).json()


def ask(client, video, **more):
    return client.post(
        "/api/explain",
        json={"ask": {"video": video, "question": COLOUR, "checkpoint": "tiny"} | more},
    )


def test_thirty_visitors_at_once_each_get_their_own_result(classroom, planted):
    def visit(name):
        with visitor(classroom) as client:
            why = ask(client, upload(client, planted / f"videos/{name}.mp4")["video"]).json()["why"]
        return why["video"], why["answer"]

    names = [f"train{number}" for number in range(30)]
    with ThreadPoolExecutor(30) as pool:
        assert list(pool.map(visit, names)) == [(f"{name}.mp4", facts(name)[0]) for name in names]


def test_nobody_sees_anothers_upload_and_none_of_it_is_cached_on_disk(classroom, tmp_path):
    write_video(tmp_path / "private.mp4", "red", 2, 3)
    with visitor(classroom) as owner, visitor(classroom) as other:
        video = upload(owner, tmp_path / "private.mp4")["video"]
        assert ask(owner, video).is_success
        assert owner.get("/api/play", params={"video": video}).is_success
        tries = [
            ask(other, video),
            ask(other, "example:dog", do={"replace_rest": video}),
            *(other.get(f"/api/{what}", params={"video": video}) for what in ("play", "thumbnail")),
        ]
    assert all("private to one browser" in each.json()["error"] for each in tries)
    assert not list(cache_dir().rglob(f"{digest(tmp_path / 'private.mp4')}*"))


def test_a_class_needs_its_password(classroom):
    for auth in (None, ("anyone", "guess")):
        assert (
            httpx.get(
                f"{classroom}/api/play?video=example:dog", auth=auth, trust_env=False
            ).status_code
            == 401
        )


def test_a_visitor_cannot_name_a_path_or_a_checkpoint(classroom, planted):
    path = str(planted / "videos/test0.mp4")
    with visitor(classroom) as client:
        tries = [
            ask(client, video)
            for video in (
                path,
                f"example:{path}",
                f"upload:{path}",
                "example:../examples/dog",
                f"case:own:{path}",
            )
        ]
        tries += [ask(client, "example:dog", checkpoint=str(planted / "tiny"))]
        assert [each.status_code for each in tries] == [400] * 6
        files = (f"/gradio_api/file={path}", "/files/%2e%2e/cli.py", "/config")
        assert [client.get(each).status_code for each in files] == [404] * 3


def test_by_default_it_listens_on_loopback_and_answers_no_other_site(private, monkeypatch):
    assert private.get("/", headers={"host": "elsewhere.example"}).status_code == 403
    assert (
        private.post(
            "/api/learn/estimates", json={}, headers={"origin": "http://elsewhere.example"}
        ).status_code
        == 403
    )
    assert "default-src 'self'" in private.get("/").headers["content-security-policy"]

    def start(studio, host, *_):
        raise CmqrError(host)

    monkeypatch.setattr(launch, "start", start)
    monkeypatch.setattr(launch.signal, "signal", lambda *_: None)
    with pytest.raises(CmqrError, match=r"^127\.0\.0\.1$"):
        launch.serve(Studio(), None, None)


def test_a_class_is_given_the_address_and_a_qr_code(capsys):
    launch.announce(7860, shared=True)
    first, *code = capsys.readouterr().out.splitlines()
    assert ":7860" in first
    assert len(code) > 12


def test_a_busy_port_gets_one_sentence():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(CmqrError, match="is busy"):
        launch.start(Studio(), "127.0.0.1", taken.getsockname()[1], None)


def test_a_failed_download_gets_one_sentence_and_the_app_carries_on(private, monkeypatch):
    def fail(*_):
        raise CmqrError("Could not download it.")

    question = {"ask": {"video": "example:rabbit", "question": "which download was it?"}}
    with monkeypatch.context() as offline:
        for module in ("backbone", "language"):
            offline.setattr(f"cmqr.features.{module}.shared_encoder", fail)
        assert private.post("/api/explain", json=question).json() == {
            "error": "Could not download it."
        }
    assert private.post("/api/explain", json=question, timeout=300).is_success


def test_input_past_a_limit_is_refused(classroom, planted, monkeypatch):
    monkeypatch.setattr(limits, "UPLOAD_BYTES", 100)
    with visitor(classroom) as client:
        assert "the limit is" in upload(client, planted / "videos/test0.mp4")["error"]
        assert (
            "the limit is 20"
            in ask(client, "example:dog", options=list("abcdefghijklmnopqrstu")).json()["error"]
        )
        assert "the limit is 500" in ask(client, "example:dog", question="a" * 501).json()["error"]
        assert ask(client, "example:dog", question="a" * 300_000).status_code == 413


def test_uploads_are_bounded_expire_and_go_with_the_app(monkeypatch):
    async def one_chunk():
        yield bytes(40)

    kept = uploads.Uploads(most_bytes=100)
    tokens = [asyncio.run(kept.receive(owner, "../../a.mp4", 40, one_chunk())) for owner in "abc"]
    assert {path.parent.name for path in kept.folder.rglob("a.mp4")} == set(tokens[1:])
    monkeypatch.setattr(uploads, "KEPT_SECONDS", -1)
    kept.expire()
    assert not list(kept.folder.iterdir())


def test_a_job_is_shared_and_only_its_starter_can_cancel_it():
    jobs, runs, started, stopped = Jobs(), [], threading.Event(), threading.Event()

    def work(progress):
        runs.append(1)
        started.set()
        try:
            for step in range(10_000):
                progress("Working", step, 10_000)
                stopped.wait(0.01)
        finally:
            stopped.set()

    assert all(jobs.status("key", who, work) for who in ("starter", "other"))
    assert started.wait(30)
    with pytest.raises(CmqrError, match="only they can cancel"):
        jobs.cancel("key", "other")
    jobs.cancel("key", "starter")
    assert stopped.wait(30)
    assert (runs, jobs.status("key", "other", None)) == ([1], None)


def test_an_evaluation_is_kept_for_the_next_launch_until_a_file_changes(tiny, planted, tmp_path):
    def dataset():
        return Studio(
            [str(planted / "tiny")], [], tmp_path / "own.csv", [planted / "videos"]
        ).dataset("own")

    (tmp_path / "own.csv").write_text(f"video,question,answer\ntest0,{COLOUR},red\n")
    dataset().evaluate("tiny", lambda *_: None)
    assert dataset().open("tiny").analysis.headline["count"] == 1
    (tmp_path / "own.csv").write_text(f"video,question,answer\ntest0,{COLOUR},blue\n")
    assert dataset().open("tiny") is None
