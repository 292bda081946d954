"""A small static site, and a plain file server for it."""

import csv
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from unittest.mock import patch

from viz.course import LESSONS
from viz.site.build import build_site


def write_questions(path, *rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("video", "question", "answer", "options", "span"), *rows])
    return path


def build(folder, checkpoint, questions, videos, lessons=("seeing-and-doing",), **options):
    """With only some lessons, as the others train or need the shipped model."""
    with patch.dict(LESSONS, {name: LESSONS[name] for name in lessons}, clear=True):
        build_site(folder, str(checkpoint), questions, videos, shipped_examples=False, **options)


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def file_server(folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
