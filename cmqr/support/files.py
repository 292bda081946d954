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


def cache_limit() -> float:
    """In bytes."""
    asked = os.environ.get("CMQR_CACHE_GB") or limits.CACHE_GB
    with suppress(ValueError):
        if float(asked) >= 0:
            return float(asked) * 2**30
    raise CmqrError(f"CMQR_CACHE_GB is “{asked}”, and must be a number of gigabytes, such as 20.")


def trim_cache() -> None:
    """Deletes the files least recently used, until the cache is within its limit."""
    excess = -cache_limit()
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
def opening(path: Path) -> Iterator[None]:
    """A failure of the system to read, inside this block, is reported as `path`'s."""
    try:
        yield
    except OSError as error:
        raise CmqrError(f"Could not open {path.name}: {error.strerror}.") from error


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yields a scratch path for a file, which takes `target`'s place only once it is whole."""
    with scratch_beside(target) as scratch:
        draft = scratch / target.name
        yield draft
        draft.replace(target)


@contextmanager
def filling(folder: Path) -> Iterator[Path]:
    """Yields a scratch folder, whose content becomes `folder`'s only once it is whole.

    An empty folder that is there already is kept, as it may be a mount, a link or the current one.
    """
    check_free(folder)
    kept = folder.is_dir()
    with scratch_beside(folder / "draft" if kept else folder.absolute()) as scratch:
        (draft := scratch / "draft").mkdir()
        yield draft
        for part in list(draft.iterdir()) if kept else [draft]:
            part.replace(folder / part.name if kept else folder)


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
    with opening(path):
        return _digest(path.resolve(), *version_of(path))


def version_of(path: Path) -> tuple[int, ...]:
    """Changes whenever the file does, and so belongs in the key of what is remembered of it."""
    stat = path.stat()
    return stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


@lru_cache(maxsize=4096)
def _digest(path: Path, *_version: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]
