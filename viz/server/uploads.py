"""Visitors' files: private to each, bounded in size, and gone when the app stops."""

import asyncio
import secrets
import shutil
import tempfile
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path

from cmqr import CmqrError, limits
from cmqr.video import VideoFile

EACH_VISITOR = 12
KEPT_SECONDS = 6 * 3600


@dataclass(frozen=True)
class UploadedFile(VideoFile):
    """Its features and key frames stay in memory, so that nothing of it outlasts the app."""

    worth_storing = False


@dataclass
class Upload:
    path: Path
    owner: str
    size: int
    used: float
    arriving: bool = True


class Uploads:
    def __init__(self, most_bytes: int = limits.ALL_UPLOADS_BYTES) -> None:
        self.most_bytes = most_bytes
        self.scratch = tempfile.TemporaryDirectory(prefix="cmqr-", ignore_cleanup_errors=True)
        self.folder = Path(self.scratch.name)
        self._uploads: dict[str, Upload] = {}

    async def receive(self, owner: str, name: str, size: int, chunks: AsyncIterator[bytes]) -> str:
        """Returns the token that its owner finds it by."""
        name = "".join(
            c
            for c in name.replace("\\", "/").rsplit("/")[-1]
            if c.isprintable() and c not in ':*?"|'
        )
        name = name.strip(". ")[-60:] or "video"
        if size > limits.UPLOAD_BYTES:
            raise CmqrError(
                f"{name} is {size / 2**30:.1f} GB, "
                f"and the limit is {limits.UPLOAD_BYTES // 2**30} GB."
            )
        self._make_room(owner, size)
        token = secrets.token_urlsafe(16)
        upload = self._uploads[token] = Upload(
            self.folder / token / name, owner, size, time.monotonic()
        )
        try:
            upload.path.parent.mkdir()
            with upload.path.open("wb") as file:
                async for chunk in chunks:
                    await asyncio.to_thread(file.write, chunk)
            upload.arriving = False
        except OSError as error:
            raise CmqrError(f"Could not keep {name}: {error.strerror}.") from error
        finally:
            if upload.arriving:
                self.discard(token)
        return token

    def find(self, token: str, owner: str) -> Path:
        upload = self._uploads.get(token)
        if upload is None or upload.owner != owner:
            raise CmqrError(
                "That upload is not here: it is private to one browser, "
                "and is deleted after a while."
            )
        upload.used = time.monotonic()
        return upload.path

    def discard(self, token: str) -> None:
        self._uploads.pop(token, None)
        shutil.rmtree(self.folder / token, ignore_errors=True)

    def expire(self) -> None:
        for token, upload in list(self._uploads.items()):
            if time.monotonic() - upload.used > KEPT_SECONDS and not upload.arriving:
                self.discard(token)

    def _make_room(self, owner: str, size: int) -> None:
        oldest = sorted(
            (t for t, u in self._uploads.items() if not u.arriving),
            key=lambda t: self._uploads[t].used,
        )
        own = [token for token in oldest if self._uploads[token].owner == owner]
        for token in own[: max(len(own) + 1 - EACH_VISITOR, 0)]:
            self.discard(token)
            oldest.remove(token)
        while size + sum(upload.size for upload in self._uploads.values()) > self.most_bytes:
            if not oldest:
                raise CmqrError("There is no room for this upload just now; try again in a minute.")
            self.discard(oldest.pop(0))
