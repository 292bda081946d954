"""The app as a program uses it: with the real `gradio_client`, and over plain HTTP."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import Mock

import httpx
import pytest
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError, AuthenticationError

import viz
from cmqr import CmqrError, Intervention
from cmqr.support import limits
from cmqr.support.files import cache_dir, digest
from tests.planted import COLOUR, COLOURS, WHICH, facts, write_video
from tests.proxy import proxy_to, shared
from tests.serving import serving, until
from tests.test_workers import Endless
from viz.pages.api import Call
from viz.server.state import AppState

AUTH = ("anyone", "sesame")


@pytest.fixture(scope="module")
def state(tiny, planted):
    return AppState([str(planted / "tiny")], shared=True)


@pytest.fixture(scope="module")
def address(state):
    with serving(state, AUTH[1]) as found:
        yield found


@pytest.fixture
def video(planted):
    return planted / "videos/test0.mp4"


def connect(address, auth=AUTH):
    return Client(address, auth=auth, verbose=False, analytics_enabled=False, download_files=False)


def explain(client, *given, **named):
    return client.submit(*given, **named, api_name="/explain").result(120)


def by_hand(client):
    """Plain requests, as the same caller."""
    return httpx.Client(base_url=client.src, cookies=client.cookies, timeout=120, trust_env=False)


def upload(client, path):
    files = {"files": (path.name, path.read_bytes())}
    return by_hand(client).post("gradio_api/upload", files=files).json()[0]


def as_json(why):
    return json.loads(json.dumps(why.to_dict()))


def test_a_call_returns_what_python_does(address, tiny, video, planted):
    client, other = connect(address), planted / "videos/test1.mp4"
    assert explain(client, handle_file(video), COLOUR) == as_json(tiny.explain(video, COLOUR))

    found = explain(
        client,
        handle_file(video),
        WHICH,
        options=list(COLOURS),
        span=(0.2, 1.8),
        intervention={"drop_clips": [1], "replace_rest": handle_file(other)},
        attribution="blue",
    )
    do = Intervention(drop_clips=[1], replace_rest=other)
    expected = tiny.explain(
        video, WHICH, list(COLOURS), span=(0.2, 1.8), intervention=do, attribution="blue"
    )
    assert found == as_json(expected)
    assert found["attribution"]["answer"] == "blue"


def test_one_caller_cannot_fetch_or_use_anothers_upload(address, state, tmp_path):
    write_video(private := tmp_path / "private.mp4", "red", 2, 3)
    owner, other = connect(address), connect(address)
    name = upload(owner, private)
    assert explain(owner, name, COLOUR)["answer"] == "red"
    assert by_hand(owner).get(f"gradio_api/file={name}").content == private.read_bytes()

    (kept,) = state.scratch.folder.rglob("private.mp4")
    for path in (f"gradio_api/file={name}", f"api/play?video={name}"):
        assert "private to one browser" in by_hand(other).get(path).json()["error"]
    for path in (f"file={kept}", f"file/{kept}", f"proxy={address}/gradio_api/file={name}"):
        assert by_hand(other).get(f"gradio_api/{path}").status_code == 404
    with pytest.raises(AppError, match="private to one browser"):
        explain(other, name, COLOUR)
    with pytest.raises(AppError, match="private to one browser"):
        explain(other, "example:dog", COLOUR, intervention={"replace_rest": name})
    with pytest.raises(AppError, match="no such video"):
        explain(other, str(kept), COLOUR)
    assert not list(cache_dir().rglob(f"{digest(private)}*"))


def test_gradio_keeps_no_copy_of_an_upload(address, tmp_path):
    from gradio.utils import get_upload_folder

    write_video(path := tmp_path / "nowhere-else.mp4", "blue", 1, 1)
    assert explain(connect(address), handle_file(path), COLOUR)["video"] == path.name
    assert not list(Path(get_upload_folder()).rglob(path.name))


def test_one_caller_cannot_read_anothers_result(address):
    owner, other = by_hand(connect(address)), by_hand(connect(address))
    session = {"session_hash": "same"}
    data = ["example:dog", "a private question?", None, None, None, False, None]
    owner.post("gradio_api/queue/join", json={"data": data, "fn_index": 0} | session)
    with other.stream("GET", "gradio_api/queue/data", params=session) as stream:
        assert '"session_not_found":true' in next(stream.iter_lines())
    assert "private question" in owner.get("gradio_api/queue/data", params=session).text


def test_a_client_needs_the_password_or_the_key(address):
    for auth in (None, ("anyone", "guess")):
        with pytest.raises(AuthenticationError):
            connect(address, auth)
    for path in ("upload", "queue/join"):
        assert httpx.post(f"{address}/gradio_api/{path}", trust_env=False).status_code == 401
    with serving(AppState(shared=True), key="abc234") as keyed:
        with pytest.raises(AuthenticationError):
            connect(keyed, None)
        assert "/explain" in str(connect(keyed, ("", "abc234")))


def test_a_mistake_or_a_limit_is_raised_as_one_sentence(address, video, tmp_path, monkeypatch):
    client = connect(address)
    (tmp_path / "notes.mp4").write_text("no video")
    tries = {
        "the limit is 500": {"question": "a" * 501},
        "the limit is 20": {"options": list("abcdefghijklmnopqrstu")},
        "no clip 99": {"intervention": {"drop_clips": [99]}},
        "drop is not valid": {"intervention": {"drop": [1]}},
        "span is not valid": {"span": [1]},
        "does not offer": {"checkpoint": str(tmp_path)},
        "notes.mp4": {"video": handle_file(tmp_path / "notes.mp4")},
        "downloads nothing": {"video": handle_file(f"{address}/files/icon.svg")},
    }
    for sentence, given in tries.items():
        with pytest.raises(AppError, match=sentence):
            explain(client, **{"video": "example:dog", "question": COLOUR} | given)
    monkeypatch.setattr(limits, "UPLOAD_BYTES", 100)
    with pytest.raises(AppError, match="too large"):
        explain(client, handle_file(video), COLOUR)


@pytest.mark.parametrize("cut", [0, 30, -20])
def test_a_form_that_is_cut_short_keeps_nothing(address, state, video, cut):
    form = httpx.Request("POST", address, files={"files": ("cut.mp4", video.read_bytes())})
    headers = {"content-type": form.headers["content-type"]}
    reply = by_hand(connect(address)).post(
        "gradio_api/upload", content=form.read()[:cut], headers=headers
    )
    assert "one whole file" in reply.json()[0]
    assert not list(state.scratch.folder.rglob("cut.mp4"))


def test_callers_take_turns_and_a_cancelled_call_stops(address, state, tiny, monkeypatch):
    endless, order, model = Endless(), [], state.models("tiny")

    def attribute(point, answer):
        order.append(answer)
        return endless() if answer == "first" else None

    def submit(client, answer, waiting):
        job = client.submit("example:dog", COLOUR, attribution=answer, api_name="/explain")
        until(
            lambda: order and sum(map(len, list(state.lanes.testing._queues.values()))) == waiting
        )
        return job

    monkeypatch.setattr(model, "attribute", attribute)
    blocker, busy, late = (connect(address) for _ in range(3))
    first = submit(blocker, "first", 0)
    jobs = [submit(busy, "busy", 1), submit(busy, "busy", 2), submit(late, "late", 3)]
    first.cancel()
    for job in jobs:
        job.result(120)
    assert (order, endless.stopped) == (["first", "busy", "late", "busy"], 1)


def test_a_call_stops_when_its_caller_hangs_up(address, state, monkeypatch):
    monkeypatch.setattr(state.models("tiny"), "attribute", endless := Endless())
    caller, session = by_hand(connect(address)), {"session_hash": "gone"}
    data = ["example:dog", COLOUR, None, None, None, True, None]
    caller.post("gradio_api/queue/join", json={"data": data, "fn_index": 0} | session)
    with caller.stream("GET", "gradio_api/queue/data", params=session):
        until(lambda: endless.started)
    until(lambda: endless.stopped)


def test_plain_http_does_the_same_and_has_a_schema(address, tiny, video):
    with httpx.Client(base_url=f"{address}/api/v1", auth=AUTH, timeout=120, trust_env=False) as api:
        call = api.post(f"upload?name={video.name}", content=video.read_bytes()).json()
        why = api.post("explain", json=call | {"question": COLOUR, "attribution": True}).json()
        refusal = api.post("explain", json=call)
        schema = api.get("openapi.json").json()
    assert why == as_json(tiny.explain(video, COLOUR, attribution=True))
    assert (refusal.status_code, "question" in refusal.json()["error"]) == (400, True)
    assert set(schema["paths"]) == {"/api/v1/upload", "/api/v1/explain"}
    assert set(schema["components"]["schemas"]["Explanation"]["properties"]) == set(why)


def test_the_client_and_the_manual_name_every_part_of_a_call(address):
    (endpoint,) = connect(address).view_api(False, False, "dict")["named_endpoints"].values()
    assert [each["parameter_name"] for each in endpoint["parameters"]] == list(Call.model_fields)
    manual = (Path(__file__).parent.parent / "docs/api.md").read_text("utf-8")
    assert set(Call.model_fields) <= set(re.findall(r"^\| `(\w+)` \|", manual, re.MULTILINE))


@pytest.mark.parametrize("prefix", ["", "/tools/cmqr"])
def test_a_public_link_has_a_password_and_keeps_its_visitors_apart(
    tiny, planted, monkeypatch, prefix
):
    with shared(monkeypatch, planted / "tiny", prefix=prefix) as (app, link, proxy):
        with pytest.raises(AuthenticationError):
            connect(link, None)

        def visit(name):
            client = connect(link, ("", app.password))
            return client, explain(client, handle_file(planted / f"videos/{name}.mp4"), COLOUR)

        with ThreadPoolExecutor() as pool:
            (owner, first), (other, second) = pool.map(visit, ("test0", "test1"))
        assert [first["answer"], second["answer"]] == [facts("test0")[0], facts("test1")[0]]
        with pytest.raises(AppError, match="private to one browser"):
            explain(other, upload(owner, planted / "videos/test2.mp4"), COLOUR)
        assert (app.state.shared, app.password in repr(app), proxy.strays) == (True, True, [])


def test_closing_the_app_ends_its_own_tunnel_and_no_other(monkeypatch):
    monkeypatch.setattr("viz.launch._warm_up", lambda _: None)
    with shared(monkeypatch) as (app, _, _):
        port = app.server.blocks.server_port
        tunnels = [Mock(local_port=port), Mock(local_port=port + 1)]
        monkeypatch.setattr("gradio.tunneling.CURRENT_TUNNELS", tunnels)
    assert [each.kill.called for each in tunnels] == [True, False]


def test_a_tunnel_that_fails_gets_one_sentence(monkeypatch):
    def fail(**_):
        raise RuntimeError("offline")

    monkeypatch.setattr("gradio.networking.setup_tunnel", fail)
    with pytest.raises(CmqrError, match="No public link"):
        viz.serve(share=True)


def test_a_proxys_visitors_are_not_taken_for_the_owner_of_a_private_app():
    with serving(AppState()) as private, proxy_to(httpx.URL(private).port, "") as proxy:
        link = f"http://127.0.0.1:{proxy.server_port}/errors"
        for name in ("host", "x-forwarded-host"):
            reply = httpx.get(link, headers={name: "cmqr.example"}, trust_env=False)
            assert (reply.status_code, "--share" in reply.json()["error"]) == (403, True)
