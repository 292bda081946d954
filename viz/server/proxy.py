"""Keeps a proxy that is set for downloads out of Gradio's way."""

import os
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def without_proxy() -> Iterator[None]:
    """Only for the block: a lasting `no_proxy` would hide a Mac's or Windows's own settings."""
    before = os.environ.get("no_proxy")
    os.environ["no_proxy"] = "*"
    try:
        yield
    finally:
        del os.environ["no_proxy"]
        os.environ.update({} if before is None else {"no_proxy": before})
