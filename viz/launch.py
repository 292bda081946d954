"""Puts the pages on Gradio's server, and runs it."""

import html
import os
import signal
import socket
import sys
import threading
import time
import webbrowser
from collections.abc import Callable
from dataclasses import dataclass, field
from urllib.parse import urlsplit

import psutil
import segno
from fastapi.staticfiles import StaticFiles

from cmqr import CmqrError
from cmqr.support import limits
from cmqr.support.files import cache_limit, trim_cache
from viz import web
from viz.pages import adjust, api, errors, explain, learn, model, plotly, sharing, videos
from viz.server.access import Access
from viz.server.attendant import Attendant
from viz.server.environment import gradio, gradio_environment
from viz.server.guard import Guard
from viz.server.refusals import refuse_in_sentences
from viz.server.scratch import sweep_leftovers
from viz.server.sessions import Calls, Sessions
from viz.server.state import AppState

SWEEP_SECONDS = 600
STOP_SIGNALS = ("SIGTERM", "SIGHUP", "SIGBREAK")
"""Besides Ctrl+C: `kill`, a closed terminal, and Windows's Ctrl+Break."""
WAITING_CALLS = 1000
"""Past this many, Gradio's queue would serve callers in their order of arrival."""
LOOPBACK, EVERYWHERE = "127.0.0.1", "0.0.0.0"


@dataclass(frozen=True, repr=False)
class App:
    """The app, running in the background. In a notebook it shows itself in a frame."""

    server: gradio.Server
    state: AppState
    access: Access
    address: str
    """Where visitors find it: the public link, if there is one."""
    _closed: threading.Event = field(default_factory=threading.Event)

    @property
    def password(self) -> str | None:
        return self.access.password

    @property
    def link(self) -> str:
        """The address with its key, or with the page to begin at."""
        key = self.access.key
        return self.address + (f"/?key={key}" if key else "/errors" * self.state.only_predictions)

    def look_after(self) -> None:
        """Loads the first model, and clears out what is old until the app is closed."""
        if not self.state.only_predictions:
            threading.Thread(target=_warm_up, args=(self.state,), daemon=True).start()
        threading.Thread(target=self._sweep, daemon=True).start()

    def close(self) -> None:
        """Stops serving, ends the public link, and deletes the uploads."""
        if not self._closed.is_set():
            self._closed.set()
            self.state.close()
            self.server.blocks.close(verbose=False)
            # Gradio leaves the tunnel open, and it would publish whatever took the port next.
            for tunnel in gradio.tunneling.CURRENT_TUNNELS:
                if tunnel.local_port == self.server.blocks.server_port:
                    tunnel.kill()

    def _sweep(self) -> None:
        while not self._closed.is_set():
            trim_cache()
            self.state.uploads.expire()
            self._closed.wait(SWEEP_SECONDS)

    def __repr__(self) -> str:
        password = f", with the password {self.password}" * self.access.made_up
        return f"cmqr is running at {self.link}{password}"

    def _repr_html_(self) -> str:
        style = "width:100%;height:900px;border:0"
        frame = f'title="cmqr" allow="camera; clipboard-write" style="{style}"'
        said, link = html.escape(repr(self)), html.escape(self.link)
        return f'<p>{said}</p><iframe {frame} src="{link}"></iframe>'


def build_server(state: AppState, access: Access) -> gradio.Server:
    server = gradio.Server(title="cmqr", docs_url=None, redoc_url=None, openapi_url=None)
    server.state.cmqr, calls = state, Calls()
    for page in (explain, sharing, adjust, videos, errors, learn, model, plotly):
        server.include_router(page.router)
    api.add_to(server, state, calls)
    server.mount("/files", StaticFiles(directory=web.STATIC))
    server.add_middleware(Sessions, calls=calls)
    server.add_middleware(Attendant)
    server.add_middleware(Guard, shared=state.shared, access=access)
    refuse_in_sentences(server)
    return server


def start(state: AppState, host: str, port: int | None, access: Access, share: bool = False) -> App:
    """With `share`, Gradio opens a tunnel to it."""
    cache_limit()  # A mistake in it would end the thread that also deletes old uploads.
    sweep_leftovers()
    server = build_server(state, access)
    try:
        with gradio_environment():
            _, local, public = server.launch(
                server_name=host,
                server_port=port,
                share=share,
                quiet=True,
                inline=False,
                prevent_thread_lock=True,
                root_path="",
                max_threads=WAITING_CALLS,
                max_file_size=limits.UPLOAD_BYTES,
                # Gradio keeps each session's last question and answer, for which there is no use.
                state_session_capacity=1,
                run_history=False,
                ssr_mode=False,
                mcp_server=False,
                enable_monitoring=False,
            )
    except OSError as error:
        raise CmqrError(f"Port {port or 7860} is busy; choose another with --port.") from error
    port = urlsplit(local).port
    address = public or f"http://{_network_name() if host == EVERYWHERE else host}:{port}"
    app = App(server, state, access, address.rstrip("/"))
    if share and not public:
        app.close()
        raise CmqrError("No public link could be made; --classroom serves your own network.")
    return app


def serve(
    state: AppState, port: int | None, access: Access, network: bool = False, share: bool = False
) -> None:
    """Runs until interrupted. With `network`, it listens on every interface."""
    try:
        _on_stop_signals(_interrupt)
        app = start(state, EVERYWHERE if network else LOOPBACK, port, access, share)
        announce(app)
        app.look_after()
        while True:
            # On Windows a signal is not seen until a wait ends, so the waits are short.
            time.sleep(0.5)
    except KeyboardInterrupt:
        pass
    finally:
        state.close()


def _on_stop_signals(handler: Callable[..., None]) -> None:
    for number in (getattr(signal, name) for name in STOP_SIGNALS if hasattr(signal, name)):
        # `nohup` asks for the app to outlive its terminal.
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, handler)


def _interrupt(*_: object) -> None:
    # A closing terminal signals twice, and the second must not cut the cleaning up short.
    _on_stop_signals(lambda *_: None)
    raise KeyboardInterrupt


def announce(app: App) -> None:
    print(f"{app} (Ctrl+C stops it)")
    if app.state.shared:
        segno.make(app.link, micro=False).terminal(sys.stdout, compact=True)
    elif sys.stdout.isatty() and (sys.platform != "linux" or "DISPLAY" in os.environ):
        webbrowser.open(app.link)
    sys.stdout.flush()


def _warm_up(state: AppState) -> None:
    """Loads the backbones after the page's first answer, which stored features can give."""
    state.first_answer.wait(2)
    try:
        state.models(state.models.first).load()
    except CmqrError as error:
        print(error, file=sys.stderr)


def _network_name() -> str:
    """This machine's address on its network, from its own list of interfaces."""
    up = {name for name, state in psutil.net_if_stats().items() if state.isup}
    found = [
        each.address
        for name, addresses in psutil.net_if_addrs().items()
        for each in addresses
        if name in up
        and each.family == socket.AF_INET
        and not each.address.startswith(("127.", "169.254."))
    ]
    # Containers' bridges take 172.x addresses, which a phone cannot reach.
    return min(found, key=lambda address: address.startswith("172."), default=socket.gethostname())
