"""The files that hold the app's replies. `pages/site/packs.js` reads them.

A pack is gzipped JSON. It has each request with the number of its reply, and each reply as its
difference from the first reply to the same path, which may be in the pack before it.
"""

import gzip
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

SMALLEST_MAP = 256
"""Arrays with fewer numbers than this are stored as they are."""
TOLERANCE = 1e-5
"""How far a weight of a map may be from the app's."""

Body = dict[str, Any]


@dataclass(frozen=True)
class Exchange:
    path: str
    """Under /api/."""
    bodies: Sequence[Body]
    """All the requests that get this reply."""
    reply: Any


def packed(*parts: Iterable[Exchange]) -> list[bytes]:
    """A pack for each part. A page fetches the next only if those before it lack a reply."""
    firsts: dict[str, Any] = {}
    packs = []
    for part in parts:
        requests: list[tuple[str, Body, int]] = []
        replies: list[Any] = []
        starts = {}
        for each in part:
            if each.path not in firsts:
                firsts[each.path] = starts[each.path] = each.reply
            requests += [(each.path, body, len(replies)) for body in each.bodies]
            replies.append(difference(each.reply, firsts[each.path]))
        content = {"firsts": starts, "requests": requests, "replies": replies}
        text = json.dumps(content, separators=(",", ":"), allow_nan=False)
        packs.append(gzip.compress(text.encode(), mtime=0))
    return packs


def listing(pack: bytes) -> dict[str, Any]:
    """By which a page knows whether to fetch it: one of its requests, and the paths of all."""
    requests = json.loads(gzip.decompress(pack))["requests"]
    return {"sample": requests[0][:2], "paths": sorted({path for path, _, _ in requests})}


def difference(value: Any, first: Any) -> Any:
    """`{"~": changes}` by key or index, `{"*": factors}` for a map, or else the value itself."""
    if isinstance(value, dict) and isinstance(first, dict) and value.keys() == first.keys():
        keys: Iterable[Any] = value
    elif isinstance(value, list) and isinstance(first, list) and len(value) == len(first) > 0:
        if scaled := _scaled(value, first):
            return scaled
        if not isinstance(value[0], dict) and _depth(value) <= 3:
            return value
        keys = range(len(value))
    else:
        return value
    return {
        "~": {key: difference(value[key], first[key]) for key in keys if value[key] != first[key]}
    }


def _depth(value: Any) -> int:
    return 1 + _depth(value[0]) if isinstance(value, list) and value else 0


def _scaled(value: list[Any], first: list[Any]) -> dict[str, Any] | None:
    """As `first[i][j] * rows[i] * kept[j]`, where that is what it is.

    A softmax over fewer clips is one: written out, the maps of a question's 255 sets of dropped
    clips would take 10 MB.
    """
    if _depth(value) < 3:
        return None
    try:
        new, old = np.array(value, float), np.array(first, float)
    except TypeError, ValueError:
        return None
    if new.shape != old.shape or new.size < SMALLEST_MAP:
        return None
    new, old = (each.reshape(*each.shape[:2], -1) for each in (new, old))
    kept = np.abs(new).max((0, 2)) > 0
    old = old * kept[:, None]
    rows = ((new * old).sum((1, 2)) / (old**2).sum((1, 2)).clip(1e-30)).round(5)
    if not np.abs(old * rows[:, None, None] - new).max() <= TOLERANCE:
        return None
    return {"*": [rows.tolist(), kept.astype(int).tolist()]}
