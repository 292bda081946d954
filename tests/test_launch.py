"""The app starts on other people's machines, and leaves nothing behind however it ends."""

import _thread
import os
import signal
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

from tests.planted import write_video
from tests.serving import free_port, serving
from viz import launch
from viz.server.access import Access
from viz.server.scratch import Scratch, sweep_leftovers
from viz.server.state import AppState

APP = Path(__file__).parent.parent / "app.py"


@pytest.fixture
def handlers():
    """Puts back the signal handlers that serving replaces."""
    numbers = [getattr(signal, name) for name in launch.STOP_SIGNALS if hasattr(signal, name)]
    before = {number: signal.getsignal(number) for number in numbers}
    yield
    for number, handler in before.items():
        signal.signal(number, handler)


@pytest.fixture
def proxy(monkeypatch):
    """The address of one that refuses whatever is sent through it. No other is set."""
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{deaf.getsockname()[1]}"


@pytest.mark.parametrize("bypassed", [None, "intranet.example"])
def test_the_app_starts_behind_a_proxy_and_leaves_it_for_downloads(proxy, monkeypatch, bypassed):
    monkeypatch.setenv("http_proxy", f"http://{proxy}")
    if bypassed:
        monkeypatch.setenv("no_proxy", bypassed)
    with serving(AppState()) as address:
        assert httpx.get(f"{address}/learn", timeout=120, trust_env=False).is_success
        assert os.environ.get("no_proxy") == bypassed


def test_the_app_starts_behind_a_socks_proxy(proxy, monkeypatch, tmp_path):
    monkeypatch.setenv("all_proxy", f"socks5://{proxy}")
    write_video(tmp_path / "video.mp4", "red", 1, 0)
    with app_with_upload(tmp_path / "video.mp4", tmp_path) as app:
        assert app.poll() is None


@pytest.mark.skipif(sys.platform == "win32", reason="it imitates Windows")
def test_ctrl_c_is_seen_where_it_does_not_end_a_wait(monkeypatch, handlers):
    """`interrupt_main` only marks the signal as pending, which is all that Windows does."""
    state, rescued = AppState(), []
    rescue = threading.Timer(60, lambda: (rescued.append(1), os.kill(os.getpid(), signal.SIGTERM)))
    monkeypatch.setattr(launch, "start", lambda *_: launch.App(None, state, Access(), "here"))
    monkeypatch.setattr(launch, "_warm_up", lambda _: None)
    pressed = threading.Timer(0.5, _thread.interrupt_main)
    monkeypatch.setattr(state.uploads, "expire", pressed.start)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    rescue.start()
    launch.serve(state, None, Access())
    rescue.cancel()
    assert (rescued, state.scratch.folder.exists()) == ([], False)


@contextmanager
def app_with_upload(video, temporary):
    port = free_port()
    command = [sys.executable, APP, "--port", str(port), "--checkpoint", "crossroads-plain"]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        env=os.environ | {"TMPDIR": str(temporary)},
    ) as app:
        try:
            assert b"is running" in app.stdout.readline()
            httpx.post(
                f"http://127.0.0.1:{port}/api/upload?name={video.name}",
                content=video.read_bytes(),
                timeout=120,
                trust_env=False,
            ).raise_for_status()
            yield app
        finally:
            app.kill()


@pytest.mark.skipif(sys.platform == "win32", reason="it has no SIGHUP")
def test_uploads_go_when_the_terminal_closes_or_at_the_launch_after_a_kill(tmp_path, handlers):
    signal.signal(signal.SIGHUP, signal.SIG_DFL)  # In case the tests run under `nohup`.
    (temporary := tmp_path / "temporary").mkdir()
    for name in ("first", "second"):
        write_video(tmp_path / f"{name}.mp4", "red", 1, 0)

    def left():
        return [path.name for path in temporary.rglob("*.mp4")]

    with app_with_upload(tmp_path / "first.mp4", temporary) as app:
        app.kill()
    assert left() == ["first.mp4"]
    with app_with_upload(tmp_path / "second.mp4", temporary) as app:
        assert left() == ["second.mp4"]
        app.send_signal(signal.SIGHUP)
        assert app.wait(120) == 0
    assert not list(temporary.glob("cmqr-*"))


def test_a_sweep_spares_a_running_apps_folder_and_a_users_own(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    (own := tmp_path / "cmqr-notes").mkdir()
    running = Scratch()
    sweep_leftovers()
    assert set(tmp_path.iterdir()) == {own, running.folder}
    assert not list(own.iterdir())
    running.close()
