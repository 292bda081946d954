import socket
from contextlib import contextmanager

from viz.server.launch import start


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@contextmanager
def serving(studio, password=None):
    """Runs the app in this process, on loopback, so that it shares the loaded backbones."""
    server, port = start(studio, "127.0.0.1", free_port(), password)
    try:
        yield f"http://127.0.0.1:{port}"
    finally:
        server.blocks.close(verbose=False)
        studio.close()
