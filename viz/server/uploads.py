"""Visitors' files: private to each, bounded in size, and gone when the app stops."""

import asyncio
import secrets
import shutil
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cmqr import CmqrError
from cmqr.support import limits
from cmqr.video import VideoFile

EACH_VISITOR = 12
ARRIVING_FROM_EACH = 4
KEPT_SECONDS = 6 * 3600
STALLED_SECONDS = 120


@dataclass(frozen=True)
class UploadedFile(VideoFile):
    """Its features and key frames stay in memory, so that nothing of it outlasts the app."""

    worth_storing = False


@dataclass
class Upload:
    path: Path
    owner: str
    size: int = 0
    """The bytes received, whatever was announced."""
    used: float = field(default_factory=time.monotonic)
    accepted: bool = False


def is_saved_explanation(name: str) -> bool:
    return name.lower().endswith(".json")


class Uploads:
    def __init__(self, folder: Path, most_bytes: int = limits.ALL_UPLOADS_BYTES) -> None:
        """Nothing is evicted for a file that is still arriving, so those get a quarter more."""
        self.folder, self.most_bytes = folder, most_bytes
        self._most_on_disk = most_bytes + most_bytes // 4
        self._uploads: dict[str, Upload] = {}

    async def receive(
        self,
        owner: str,
        name: str,
        size: int,
        chunks: AsyncIterator[bytes],
        check: Callable[[Path], Awaitable[Any]],
    ) -> tuple[str, Path]:
        """The token that its owner finds it by, and its place. `check` refuses it by raising."""
        name = _file_name(name)
        _check_size(name, size)
        arriving = [each for each in self._all() if each.owner == owner and not each.accepted]
        if len(arriving) >= ARRIVING_FROM_EACH:
            raise CmqrError("Your other uploads are still arriving; wait for one of them to end.")
        token = secrets.token_urlsafe(16)
        upload = self._uploads[token] = Upload(self.folder / token / name, owner)
        try:
            await self._write(upload, chunks)
            await check(upload.path)
            upload.accepted, upload.used = True, time.monotonic()
        finally:
            if not upload.accepted:
                self._discard(upload)
        self._make_room(upload)
        return token, upload.path

    def find(self, token: str, owner: str) -> Path:
        upload = self._uploads.get(token)
        if upload is None or upload.owner != owner:
            raise CmqrError(
                "That upload is not here: it is private to one browser, "
                "and is deleted after a while."
            )
        upload.used = time.monotonic()
        return upload.path

    def owned_by(self, owner: str) -> list[tuple[str, Path]]:
        """Each of their uploads' token and place, oldest first."""
        own = [each.path for each in self._all() if each.owner == owner and each.accepted]
        return [(path.parent.name, path) for path in own]

    def expire(self) -> None:
        for upload in self._all():
            if upload.accepted and time.monotonic() - upload.used > KEPT_SECONDS:
                self._discard(upload)

    def _all(self) -> list[Upload]:
        """A copy, as `expire` runs in another thread."""
        return list(self._uploads.values())

    def _discard(self, upload: Upload) -> None:
        self._uploads.pop(upload.path.parent.name, None)
        shutil.rmtree(upload.path.parent, ignore_errors=True)

    async def _write(self, upload: Upload, chunks: AsyncIterator[bytes]) -> None:
        name = upload.path.name
        try:
            upload.path.parent.mkdir()
            with upload.path.open("wb") as file:
                while chunk := await asyncio.wait_for(anext(chunks, b""), STALLED_SECONDS):
                    upload.size += len(chunk)
                    if sum(each.size for each in self._all()) > self._most_on_disk:
                        raise CmqrError(
                            "There is no room for this upload just now; try again in a minute."
                        )
                    await asyncio.to_thread(file.write, chunk)
        except TimeoutError as error:
            raise CmqrError(f"{name} stopped arriving; upload it again.") from error
        except OSError as error:
            raise CmqrError(f"Could not keep {name}: {error.strerror}.") from error

    def _make_room(self, new: Upload) -> None:
        """Whoever holds the most gives up their oldest, so no one visitor can crowd others out."""
        kept = [each for each in self._all() if each.accepted and each is not new]
        kept.sort(key=lambda each: each.used)
        own = [each for each in kept if each.owner == new.owner]
        if len(own) >= EACH_VISITOR:
            self._discard(own[0])
            kept.remove(own[0])
        held = Counter[str]()
        for each in (*kept, new):
            held[each.owner] += each.size
        while kept and held.total() > self.most_bytes:
            evicted = max(kept, key=lambda each: held[each.owner])
            self._discard(evicted)
            kept.remove(evicted)
            held[evicted.owner] -= evicted.size


def _file_name(given: str) -> str:
    last = given.replace("\\", "/").rsplit("/")[-1]
    return (
        "".join(c for c in last if c.isprintable() and c not in ':*?"|').strip(". ")[-60:]
        or "video"
    )


def _check_size(name: str, size: int) -> None:
    if is_saved_explanation(name) and size > limits.SAVED_EXPLANATION_BYTES:
        most = limits.SAVED_EXPLANATION_BYTES // 2**20
        raise CmqrError(f"{name} is larger than {most} MB, the limit for a saved explanation.")
    if size > limits.UPLOAD_BYTES:
        raise CmqrError(f"{name} is too large: the limit is {limits.UPLOAD_BYTES // 2**30} GB.")
