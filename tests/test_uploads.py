"""Uploads are bounded, and only a file that arrived whole and was accepted displaces another."""

import asyncio
from contextlib import ExitStack

import httpx
import pytest

from cmqr import CmqrError
from cmqr.support import limits
from tests.planted import write_video
from tests.serving import serving, unanswered, until
from viz.server import uploads
from viz.server.state import AppState
from viz.server.uploads import Uploads


async def accept(path):
    pass


async def refuse(path):
    raise CmqrError("It is not a video.")


def send(kept, owner, name, size, check=accept, stall=False):
    async def chunks():
        yield bytes(size)
        if stall:
            await asyncio.Event().wait()

    return asyncio.run(kept.receive(owner, name, size, chunks(), check))


def names(kept):
    return sorted(path.name for path in kept.folder.glob("*/*"))


def test_uploads_are_bounded_and_expire(tmp_path, monkeypatch):
    kept = Uploads(tmp_path, most_bytes=100)
    for owner in "abc":
        send(kept, owner, f"../../{owner}.mp4", 40)
    assert names(kept) == ["b.mp4", "c.mp4"]
    monkeypatch.setattr(uploads, "KEPT_SECONDS", -1)
    kept.expire()
    assert not list(tmp_path.iterdir())


def test_whoever_holds_the_most_makes_the_room(tmp_path):
    kept = Uploads(tmp_path, most_bytes=100)
    send(kept, "a", "small", 10)
    for number in range(8):
        send(kept, "b", f"large{number}", 25)
    assert names(kept) == ["large5", "large6", "large7", "small"]


def test_a_visitor_keeps_their_latest_twelve(tmp_path):
    kept = Uploads(tmp_path)
    for number in range(14):
        send(kept, "a", f"{number:02}", 1)
    assert names(kept) == [f"{number:02}" for number in range(2, 14)]


@pytest.mark.parametrize(
    ("size", "how", "sentence"),
    [(20, {"check": refuse}, "not a video"), (20, {"stall": True}, "stopped"), (26, {}, "no room")],
)
def test_an_upload_that_fails_displaces_nothing(tmp_path, monkeypatch, size, how, sentence):
    kept = Uploads(tmp_path, most_bytes=100)
    send(kept, "a", "kept", 100)
    monkeypatch.setattr(uploads, "STALLED_SECONDS", 0.5)
    with pytest.raises(CmqrError, match=sentence):
        send(kept, "b", "failed", size, **how)
    assert names(kept) == ["kept"]


def test_a_large_saved_explanation_is_refused_before_it_arrives(tmp_path):
    size = limits.SAVED_EXPLANATION_BYTES + 1
    with pytest.raises(CmqrError, match="larger than 16 MB"):
        asyncio.run(Uploads(tmp_path).receive("a", "why.JSON", size, None, accept))


def test_cancelled_uploads_delete_nobodys_file_and_leave_no_trace(tmp_path, capfd, caplog):
    write_video(tmp_path / "mine.mp4", "red", 1, 0)
    state = AppState(shared=True)
    with (
        serving(state) as address,
        httpx.Client(base_url=address, timeout=120, trust_env=False) as owner,
    ):
        content = (tmp_path / "mine.mp4").read_bytes()
        video = owner.post("/api/upload?name=mine.mp4", content=content).json()["video"]
        with ExitStack() as begun:
            for visitor in "aaaabbbb":
                path, size = "/api/upload?name=huge.mp4", limits.UPLOAD_BYTES
                begun.enter_context(unanswered(address, path, bytes(1024), visitor, size))
            until(lambda: names(state.uploads).count("huge.mp4") == 8)
            fifth = owner.post(
                path, content=content, headers={"cookie": f"cmqr-visitor={'a' * 32}"}
            )
            assert "still arriving" in fifth.json()["error"]
        until(lambda: names(state.uploads) == ["mine.mp4"])
        assert owner.get("/api/play", params={"video": video}).content == content
    assert "Traceback" not in capfd.readouterr().err + caplog.text
