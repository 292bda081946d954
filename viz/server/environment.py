"""Gradio, and what it must find in the environment while it loads and starts."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

SETTINGS = {"no_proxy": "*", "GRADIO_ANALYTICS_ENABLED": "False"}
"""It requests its own address, which a proxy that is set for downloads cannot reach."""


@contextmanager
def gradio_environment() -> Iterator[None]:
    """Only for the block: a lasting `no_proxy` would hide a Mac's or Windows's own settings."""
    before = {name: os.environ[name] for name in SETTINGS if name in os.environ}
    os.environ.update(SETTINGS)
    try:
        yield
    finally:
        for name in SETTINGS:
            del os.environ[name]
        os.environ.update(before)


with gradio_environment():  # It makes HTTP clients as it loads, which fails with a SOCKS proxy.
    import gradio

__all__ = ["gradio", "gradio_environment"]
