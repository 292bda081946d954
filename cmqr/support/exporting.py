"""Writes exports, which replace only earlier exports.

An export carries a seal: the digest of the rest of the file, where its format allows a comment.
So one that was edited since, or a paper that has one inside it, counts as the user's own work.
JSON allows no comment, and a saved explanation is known by its keys.
"""

import hashlib
import os
import re
import struct
import zlib
from pathlib import Path

from pydantic_core import from_json

from cmqr.support import limits
from cmqr.support.errors import CmqrError
from cmqr.support.files import replacing

SEAL = b"cmqr export "
SEAL_WITHIN = 256
"""Bytes from the end of the file."""
EXPLANATION_KEYS = {"format", "checkpoint", "question", "answers", "no_video", "clips"}


def form_of(path: Path) -> str:
    return path.suffix.lower().removeprefix(".")


def check_replaceable(path: Path, force: bool = False, form: str | None = None) -> None:
    """Call it before slow work, so that a refusal does not come after it."""
    if path.is_dir():
        raise CmqrError(f"{path} is a folder; give the name of a file.")
    if os.path.lexists(path) and not force and not _is_export(path, form or form_of(path)):
        raise CmqrError(
            f"{path} exists and is not an unchanged export of cmqr's; choose another name, "
            "or replace it with --force (force=True in Python)."
        )


def save_export(path: Path, content: bytes, force: bool = False, form: str | None = None) -> None:
    """`form` is the content's, where the file's extension need not say."""
    check_replaceable(path, force, form)
    with replacing(path) as draft:
        draft.write_bytes(sealed(content, form or form_of(path)))


def sealed(content: bytes, form: str) -> bytes:
    if form == "json":
        return content
    end = len(content)
    # A PNG must end with its IEND chunk, and a PDF with the place of its index.
    place = {"png": end - 12, "pdf": content.rfind(b"startxref")}.get(form, end)
    return content[:place] + _comment(SEAL + _digest(content), form) + content[place:]


def _comment(text: bytes, form: str) -> bytes:
    if form == "png":
        chunk = b"tEXtComment\0" + text
        return struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    if form == "mp4":
        return struct.pack(">I", len(text) + 8) + b"free" + text
    return (b"%% %s\n" if form in ("pdf", "tex") else b"<!-- %s -->\n") % text


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content).hexdigest().encode()


def _is_export(path: Path, form: str) -> bool:
    try:
        return path.is_file() and (_is_explanation if form == "json" else _is_sealed)(path)
    except OSError, ValueError:
        return False


def _is_explanation(path: Path) -> bool:
    if path.stat().st_size > limits.SAVED_EXPLANATION_BYTES:
        return False
    content = from_json(path.read_bytes())
    return isinstance(content, dict) and content.keys() >= EXPLANATION_KEYS


def _is_sealed(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - SEAL_WITHIN, 0))
        seal = re.search(SEAL + rb"([0-9a-f]{64})", file.read())
    if seal is None:
        return False
    return _digest(path.read_bytes().replace(_comment(seal[0], form_of(path)), b"")) == seal[1]
