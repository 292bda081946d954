"""Runs the real app on loopback, for the benchmarks that go through it."""

import re
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import psutil

from cmqr.support.files import cache_dir

CMQR = Path(sys.executable).parent / "cmqr"


def empty_cache(folder):
    """But for the int8 weights, which are made once for a machine."""
    empty = Path(tempfile.mkdtemp(dir=folder))
    for rounded in cache_dir().glob("int8-*"):
        (empty / rounded.name).symlink_to(rounded)
    return str(empty)


def _megabytes(pid, peak):
    """psutil has no peak on Linux."""
    if peak:
        return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) >> 10
    return psutil.Process(pid).memory_info().rss >> 20


@contextmanager
def running_app(*options, peak=False):
    """Yields its address, and a function that gives its memory in MB: now, or at its `peak`."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with subprocess.Popen(
        [CMQR, "app", "--port", str(port), *options], stdout=subprocess.PIPE
    ) as app:
        try:
            app.stdout.readline()
            yield f"http://127.0.0.1:{port}", partial(_megabytes, app.pid, peak)
        finally:
            app.terminate()
