"""Keeps slow work from holding up a question: each kind has threads of its own."""

import asyncio
import os
import sys
import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, TypeVar

from cmqr.errors import CmqrError
from cmqr.progress import Progress

Result = TypeVar("Result")


def _yield_to_questions() -> None:
    if sys.platform == "linux":  # Elsewhere this would lower the whole process's priority.
        os.nice(10)


class Lane:
    def __init__(self, threads: int = 1, urgent: bool = False) -> None:
        self.pool = ThreadPoolExecutor(threads, initializer=None if urgent else _yield_to_questions)

    async def __call__(self, work: Callable[..., Result], *arguments: Any) -> Result:
        return await asyncio.wrap_future(self.pool.submit(work, *arguments))


class CancelledError(Exception):
    """Raised inside a job, at its next report of progress."""


@dataclass
class Job:
    starter: str
    status: dict[str, Any] = field(
        default_factory=lambda: {"stage": "Waiting its turn", "done": 0, "total": 1}
    )
    cancelled: threading.Event = field(default_factory=threading.Event)
    future: Future[None] | None = None

    def report(self, stage: str, done: int, total: int) -> None:
        if self.cancelled.is_set():
            raise CancelledError
        self.status = {"stage": stage, "done": done, "total": total}


class Jobs:
    """Long work, one piece at a time. Visitors who ask for the same piece share it."""

    def __init__(self) -> None:
        self._lane = Lane()
        self._jobs: dict[Hashable, Job] = {}
        self._lock = threading.Lock()

    def status(
        self, key: Hashable, visitor: str, work: Callable[[Progress], None] | None
    ) -> dict[str, Any] | None:
        """Starts `work` unless it is under way. None if nothing runs; a failure is raised once."""
        with self._lock:
            job = self._jobs.get(key)
            if job is None and work is not None:
                job = self._jobs[key] = Job(visitor)
                job.future = self._lane.pool.submit(work, job.report)
            if job is not None and job.future is not None and job.future.done():
                del self._jobs[key]
                job.future.result()
        return job.status if job else None

    def cancel(self, key: Hashable, visitor: str) -> None:
        with self._lock:
            if (job := self._jobs.get(key)) is not None:
                if job.starter != visitor:
                    raise CmqrError("Someone else started this, so only they can cancel it.")
                self._jobs.pop(key).cancelled.set()

    def stop(self) -> None:
        for job in list(self._jobs.values()):
            job.cancelled.set()
