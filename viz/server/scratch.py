"""The app's temporary folder. What a killed app left behind, the next one deletes."""

import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

PREFIX = "cmqr-"
LOCK, CLAIM = "lock", "cmqr-scratch"


class Scratch:
    """Its app holds a lock in it, which the system releases however that app ends."""

    def __init__(self) -> None:
        self._temporary = tempfile.TemporaryDirectory(prefix=PREFIX, ignore_cleanup_errors=True)
        self.folder = Path(self._temporary.name)
        self._lock = FileLock(self.folder / LOCK, thread_local=False)
        self._lock.acquire()
        # Only a folder with this file is ever swept, and by now it is locked.
        (self.folder / CLAIM).touch()

    def close(self) -> None:
        self._lock.release()
        self._temporary.cleanup()


def sweep_leftovers() -> None:
    for folder in Path(tempfile.gettempdir()).glob(f"{PREFIX}*"):
        # Either a running app holds the lock, or the folder is another user's.
        with suppress(OSError):
            if (folder / CLAIM).exists():
                with FileLock(folder / LOCK, timeout=0):
                    pass
                shutil.rmtree(folder)
