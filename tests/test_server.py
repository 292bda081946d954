"""The app as a class uses it, and as it is by default."""

import io
import re
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest
import segno

from cmqr import CmqrError, Explanation
from cmqr.support import limits
from cmqr.support.files import cache_dir, digest
from tests.planted import COLOUR, facts, write_video
from tests.serving import serving, until
from viz import launch
from viz.server.access import Access
from viz.server.state import AppState

PASSWORD = ("anyone", "sesame")
SAVED = Path(__file__).parent / "formats/v1/explanation.json"


@pytest.fixture(scope="module")
def classroom(tiny, planted):
    with serving(
        AppState(
            [str(planted / "tiny")], [], planted / "test.csv", [planted / "videos"], shared=True
        ),
        PASSWORD[1],
    ) as address:
        yield address


@pytest.fixture(scope="module")
def private():
    with serving(AppState()) as address, httpx.Client(base_url=address, trust_env=False) as client:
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
        files = (f"/gradio_api/file={path}", "/files/%2e%2e/cli.py", "/monitoring")
        assert [client.get(each).status_code for each in files] == [404] * 3


def test_by_default_it_listens_on_loopback_and_answers_no_other_site(private, monkeypatch):
    assert private.get("/", headers={"host": "elsewhere.example"}).status_code == 403
    assert (
        private.post(
            "/api/learn/back-door", json={}, headers={"origin": "http://elsewhere.example"}
        ).status_code
        == 403
    )
    assert "default-src 'self'" in private.get("/").headers["content-security-policy"]

    def start(state, host, *_):
        raise CmqrError(host)

    monkeypatch.setattr(launch, "start", start)
    monkeypatch.setattr(launch.signal, "signal", lambda *_: None)
    with pytest.raises(CmqrError, match=r"^127\.0\.0\.1$"):
        launch.serve(AppState(), None, Access())


def test_a_class_is_given_its_key_in_the_address_and_the_qr_code(capsys):
    state = AppState(shared=True)
    launch.announce(launch.App(None, state, Access(key="abc234"), "http://10.0.0.2:7860"))
    state.close()
    first, code = capsys.readouterr().out.split("\n", 1)
    address = re.search(r"http://\S+:7860/\?key=abc234\b", first)[0]
    segno.make(address, micro=False).terminal(expected := io.StringIO(), compact=True)
    assert code == expected.getvalue()


def test_a_class_with_a_key_shows_nothing_without_it(tiny, planted):
    state = AppState([], [], planted / "test.csv", [planted / "videos"], shared=True)
    paths = "/", "/errors", "/files/base.css", "/api/thumbnail?video=example:dog"
    with (
        serving(state, key="abc234") as address,
        httpx.Client(base_url=address, timeout=120, trust_env=False) as client,
    ):
        for guess in ("", "abc23", "é"):
            refusal = client.get("/errors", params={"key": guess})
            assert (refusal.status_code, "test.csv" in refusal.text) == (401, False)
        assert [client.get(path).status_code for path in paths] == [401] * 4
        assert "test.csv" in client.get("/errors?key=abc234").text
        assert [client.get(path).status_code for path in paths] == [200] * 4


def test_text_that_cannot_be_read_is_refused_in_a_sentence(classroom):
    asked = '{"ask": {"video": "example:dog", "checkpoint": "tiny", %s}}'
    tries = [
        ("explain", asked % r'"question": "what \ud800?"', "broken character"),
        ("export/svg", asked % r'"question": "what?", "options": ["\udc00", "b"]', "broken char"),
        ("errors/mark", r'{"mark": {"text": "\ud800"}}', "broken character"),
        ("explain", "[" * 100_000, "nested too deeply"),
        ("upload?name=deep.json", "[" * 100_000, "not an explanation"),
        ("upload?name=odd.json", SAVED.read_text().replace("dog", r"\ud800"), "not an explanation"),
    ]
    with visitor(classroom) as client:
        for path, body, sentence in tries:
            reply = client.post(
                f"/api/{path}", content=body, headers={"content-type": "application/json"}
            )
            assert (reply.status_code, sentence in reply.json()["error"]) == (400, True)


def test_a_saved_explanation_is_parsed_once_while_others_are_answered(classroom, monkeypatch):
    parse, parsed, go_on = Explanation.parse, [], threading.Event()

    def slowly(cls, text, name):
        parsed.append(name)
        assert go_on.wait(120)
        return parse.__func__(cls, text, name)

    monkeypatch.setattr(Explanation, "parse", classmethod(slowly))
    with visitor(classroom) as owner, visitor(classroom) as other, ThreadPoolExecutor() as pool:
        uploading = pool.submit(upload, owner, SAVED)
        until(lambda: parsed)
        assert ask(other, "example:dog").is_success
        go_on.set()
        video = uploading.result()["video"]
        shown = ask(owner, video).json()["why"]
        for view in ("look", "without_global", "adjustment"):
            del shown[view]
        assert shown == parse(SAVED.read_text(), "").to_dict()
        assert owner.post("/api/export/html", json={"ask": {"video": video}}).is_success
    assert parsed == [SAVED.name]


def test_a_busy_port_gets_one_sentence():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(CmqrError, match="is busy"):
        launch.start(AppState(), "127.0.0.1", taken.getsockname()[1], Access())


def test_a_failed_download_gets_one_sentence_and_the_app_carries_on(private, monkeypatch):
    def fail(*_):
        raise CmqrError("Could not download it.")

    question = {"ask": {"video": "example:rabbit", "question": "which download was it?"}}
    with monkeypatch.context() as offline:
        offline.setattr("cmqr.features.lineup.shared_encoder", fail)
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


def test_an_evaluation_is_kept_for_the_next_launch_until_a_file_changes(tiny, planted, tmp_path):
    def dataset():
        return AppState(
            [str(planted / "tiny")], [], tmp_path / "own.csv", [planted / "videos"]
        ).datasets("own")

    (tmp_path / "own.csv").write_text(f"video,question,answer\ntest0,{COLOUR},red\n")
    dataset().evaluate("tiny", lambda *_: None)
    assert dataset().open("tiny").analysis.headline["count"] == 1
    (tmp_path / "own.csv").write_text(f"video,question,answer\ntest0,{COLOUR},blue\n")
    assert dataset().open("tiny") is None
