"""Puts the pages on Gradio's server, and runs it."""

import os
import signal
import socket
import sys
import threading
import time
import webbrowser
from collections.abc import Callable

import psutil
import segno
from fastapi import Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from cmqr import CmqrError
from cmqr.adapters.network.explainer import NetworkExplainer
from cmqr.support.files import trim_cache
from cmqr.support.text import split_words
from viz import web
from viz.examples import examples
from viz.pages import adjust, errors, explain, learn, model, videos
from viz.server.access import Access
from viz.server.attendant import Attendant
from viz.server.guard import Guard
from viz.server.proxy import without_proxy
from viz.server.scratch import sweep_leftovers
from viz.server.state import AppState

with without_proxy():  # It makes HTTP clients as it loads, which fails with a SOCKS proxy.
    import gradio

SWEEP_SECONDS = 600
STOP_SIGNALS = ("SIGTERM", "SIGHUP", "SIGBREAK")
"""Besides Ctrl+C: `kill`, a closed terminal, and Windows's Ctrl+Break."""


def build_server(state: AppState, access: Access) -> gradio.Server:
    server = gradio.Server(title="cmqr", docs_url=None, redoc_url=None, openapi_url=None)
    server.state.cmqr = state
    for page in (explain, adjust, videos, errors, learn, model):
        server.include_router(page.router)
    server.mount("/files", StaticFiles(directory=web.STATIC))
    server.add_middleware(Attendant)
    server.add_middleware(Guard, shared=state.shared, access=access)

    @server.exception_handler(CmqrError)
    def say_why(_: Request, error: CmqrError) -> JSONResponse:
        return JSONResponse({"error": str(error)}, 400)

    @server.exception_handler(RequestValidationError)
    def say_what(_: Request, error: RequestValidationError) -> JSONResponse:
        first = error.errors()[0]
        return JSONResponse(
            {"error": f"The request's {first['loc'][-1]} is not valid: {first['msg'].lower()}."},
            400,
        )

    return server


def start(
    state: AppState, host: str, port: int | None, access: Access
) -> tuple[gradio.Server, int]:
    server = build_server(state, access)
    try:
        with without_proxy():  # Gradio requests its own address.
            _, address, _ = server.launch(
                server_name=host,
                server_port=port,
                share=False,
                quiet=True,
                prevent_thread_lock=True,
                ssr_mode=False,
                mcp_server=False,
                enable_monitoring=False,
                _frontend=False,
            )
    except OSError as error:
        raise CmqrError(f"Port {port or 7860} is busy; choose another with --port.") from error
    return server, int(address.rstrip("/").rsplit(":", 1)[1])


def serve(state: AppState, port: int | None, access: Access) -> None:
    """Runs until interrupted."""
    try:
        _on_stop_signals(_interrupt)
        sweep_leftovers()
        _, port = start(state, "0.0.0.0" if state.shared else "127.0.0.1", port, access)
        announce(port, state.shared, access.key, "/errors" * state.only_predictions)
        if not state.only_predictions:
            threading.Thread(target=_warm_up, args=(state,), daemon=True).start()
        while True:
            trim_cache()
            state.uploads.expire()
            # On Windows a signal is not seen until a wait ends, so the waits are short.
            for _ in range(2 * SWEEP_SECONDS):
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


def announce(port: int, shared: bool, key: str | None, page: str = "") -> None:
    address = f"http://{_network_name() if shared else '127.0.0.1'}:{port}"
    address += f"/?key={key}" if key else page
    print(f"cmqr is running at {address} (Ctrl+C stops it)")
    if shared:
        segno.make(address, micro=False).terminal(sys.stdout, compact=True)
    elif sys.stdout.isatty() and (sys.platform != "linux" or "DISPLAY" in os.environ):
        webbrowser.open(address)
    sys.stdout.flush()


def _warm_up(state: AppState) -> None:
    """Loads the backbones after the page's first answer, which stored features can give."""
    state.first_answer.wait(2)
    try:
        explainer = state.models(state.models.first)
        explainer.load()
        if not isinstance(explainer, NetworkExplainer):
            return
        asked = [split_words(q.text) for example in examples().values() for q in example.questions]
        explainer.backbone.language.questions(asked, keep=True)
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
