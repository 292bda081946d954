"""Lets a result show itself in a notebook."""

from pkgutil import resolve_name

BACKEND = "viz:show"
"""Looked up only when a notebook asks, as pandas finds its plotting, so `cmqr` runs without it."""


def notebook_html(result: object) -> str:
    return resolve_name(BACKEND)(result)._repr_html_()
