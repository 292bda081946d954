import socket
import time
from contextlib import contextmanager

from viz.launch import start
from viz.server.access import Access


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


@contextmanager
def unanswered(address, path, body, visitor, announced=None):
    """Sends a request as `visitor`, and hangs up at the end of the block."""
    host = address.removeprefix("http://")
    with socket.create_connection(("127.0.0.1", int(host.split(":")[1]))) as connection:
        head = (
            f"POST {path} HTTP/1.1\r\nhost: {host}\r\ncookie: cmqr-visitor={visitor * 32}\r\n"
            f"content-type: application/json\r\ncontent-length: {announced or len(body)}\r\n\r\n"
        )
        connection.sendall(head.encode() + body)
        yield


@contextmanager
def serving(state, password=None, key=None):
    """Runs the app in this process, on loopback, so that it shares the loaded backbones."""
    app = start(state, "127.0.0.1", free_port(), Access(password, key))
    try:
        yield app.address
    finally:
        app.close()
