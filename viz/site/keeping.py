"""Keeps what a site computed, so that adding a question or going on after Ctrl+C is quick."""

import hashlib
import json
import os
import zipfile
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

import cmqr
import viz
from cmqr import CmqrError
from cmqr.support.files import cache_dir, digest, replacing


@cache
def _maker() -> str:
    """Any change to the code, or to how it computes, may change a reply."""
    folders = (Path(each.__file__ or "").parent for each in (cmqr, viz))
    code = [digest(path) for folder in folders for path in sorted(folder.rglob("*.py"))]
    return " ".join(
        [*code, *(os.environ.get(each, "") for each in ("CMQR_PRECISION", "CMQR_DEVICE"))]
    )


async def kept(about: object, make: Callable[[], Awaitable[list[bytes]]]) -> list[bytes]:
    """`about` names all that the packs depend on. A zip file's checksums find damage."""
    name = hashlib.sha256(json.dumps([_maker(), about]).encode()).hexdigest()[:32]
    path = cache_dir() / "site" / f"{name}.zip"
    with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as stored:
        return [stored.read(each) for each in stored.namelist()]
    packs = await make()
    with suppress(CmqrError), replacing(path) as draft, zipfile.ZipFile(draft, "w") as stored:
        for number, pack in enumerate(packs):
            stored.writestr(str(number), pack)
    return packs
