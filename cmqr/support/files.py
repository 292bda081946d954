"""Where cmqr keeps things, and how it writes them without leaving half a file."""

import hashlib
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

import platformdirs

from cmqr.support import limits
from cmqr.support.errors import CmqrError

CACHED = ("features-v*", "int8-v*", "runs", "causes", "experiments", "site")
"""Only these are ever deleted, in case `CMQR_CACHE` names a folder with other things in it."""


def cache_dir() -> Path:
    """The folder for whatever can be computed again: `CMQR_CACHE`, or the user's cache."""
    return Path(os.environ.get("CMQR_CACHE") or platformdirs.user_cache_dir("cmqr"))


def trim_cache() -> None:
    """Deletes the files least recently used, until the cache is within `CMQR_CACHE_GB`."""
    excess = -float(os.environ.get("CMQR_CACHE_GB", limits.CACHE_GB)) * 2**30
    found = []
    for path in (p for part in CACHED for p in cache_dir().glob(f"{part}/**/*")):
        with suppress(OSError):
            if path.is_file():
                stat = path.stat()
                found.append((max(stat.st_atime, stat.st_mtime), stat.st_size, path))
                excess += stat.st_size
    for _, size, path in sorted(found):
        if excess <= 0:
            break
        with suppress(OSError):
            path.unlink()
            excess -= size


def bundled(folder: str) -> Path:
    """`checkpoints` or `examples`: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parents[1]
    return package / folder if (package / folder).is_dir() else package.parent / folder


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yields a scratch path for a file, which takes `target`'s place only once it is whole."""
    with scratch_beside(target) as scratch:
        draft = scratch / target.name
        yield draft
        draft.replace(target)


@contextmanager
def scratch_beside(target: Path) -> Iterator[Path]:
    """A passing folder on `target`'s disk. A failure to write in it is reported as `target`'s."""
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".writing-") as scratch:
            yield Path(scratch)
    except OSError as error:
        raise CmqrError(f"Could not write {target}: {error.strerror or error}.") from error


def check_free(folder: Path, but: str = "") -> None:
    """`but` names a file that does not count."""
    if folder.exists() and (folder.is_file() or any(p.name != but for p in folder.iterdir())):
        raise CmqrError(
            f"{folder} is not an empty folder, and nothing is overwritten; choose another."
        )


def digest(path: Path) -> str:
    """Names a file by its content, so that a copy or a renamed file is recognised."""
    try:
        stat = path.stat()
        return _digest(path.resolve(), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
    except OSError as error:
        raise CmqrError(f"Could not open {path.name}: {error.strerror}.") from error


@lru_cache(maxsize=4096)
def _digest(path: Path, *_version: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]
