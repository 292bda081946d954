"""The folder that a run trains into: nothing in it is overwritten, and it has one run at a time."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from cmqr.support.errors import CmqrError
from cmqr.support.files import check_free

STATE = "training"
LOCK = ".training.lock"


@contextmanager
def claimed(out: Path, resume: bool) -> Iterator[None]:
    """The system drops the lock when its process dies, so a killed run leaves none to clear."""
    if not (out / LOCK).exists():
        _refuse_to_overwrite(out, resume)
    new, lock = not out.exists(), FileLock(out / LOCK, timeout=0)
    try:
        out.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout as error:
        raise CmqrError(
            f"Another training is writing to {out}; wait for it, or choose another folder."
        ) from error
    except OSError as error:
        raise CmqrError(f"Could not write {out}: {error.strerror}.") from error
    try:
        _refuse_to_overwrite(out, resume)
        yield
    finally:
        with suppress(OSError):
            (out / LOCK).unlink()
            if new:
                out.rmdir()
        lock.release()


def _refuse_to_overwrite(out: Path, resume: bool) -> None:
    if (out / "config.json").exists():
        raise CmqrError(f"{out} already holds a finished model; choose another folder.")
    if (out / STATE).exists() and not resume:
        raise CmqrError(f"{out} holds an unfinished run; add --resume, or choose another folder.")
    if not (out / STATE).exists():
        check_free(out, but=LOCK)
