"""Keeps slow work from holding up a question.

Each kind of work has threads of its own, visitors take turns at them, and work that nobody waits
for is dropped, or stops at its next `stop_if_abandoned`.
"""

import asyncio
import math
import os
import sys
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import Context, ContextVar, copy_context
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from cmqr.support.errors import CmqrError
from cmqr.support.progress import Abandoned, Progress, abandoned_when, stop_if_abandoned
from cmqr.support.threads import in_own_thread

current_visitor: ContextVar[str] = ContextVar("visitor", default="")


def _yield_to_questions() -> None:
    if sys.platform == "linux":  # Elsewhere this would lower the whole process's priority.
        os.nice(10)


class Lane:
    """However much one visitor has queued, another waits for at most one piece of it."""

    def __init__(self, threads: int = 1, urgent: bool = False) -> None:
        self._pool = ThreadPoolExecutor(
            threads, initializer=None if urgent else _yield_to_questions
        )
        self._queues: dict[str, deque[Callable[[], None]]] = {}
        """The first visitor's turn is next."""
        self._lock = threading.Lock()
        self._stopped = threading.Event()

    async def __call__[Result](self, work: Callable[..., Result], *arguments: Any) -> Result:
        """Runs `work` for the request under way, and so is abandoned with it."""
        call = partial(work, *arguments)
        return await asyncio.wrap_future(self.submit(call, current_visitor.get(), copy_context()))

    def submit[Result](
        self, work: Callable[[], Result], visitor: str, context: Context
    ) -> Future[Result]:
        if self._stopped.is_set():
            raise Abandoned
        future: Future[Result] = Future()

        def run() -> None:
            if future.set_running_or_notify_cancel():
                try:
                    with abandoned_when(self._stopped.is_set):
                        stop_if_abandoned()
                        future.set_result(work())
                except BaseException as error:
                    # The error and the future hold each other, and would keep the work's tensors.
                    traceback.clear_frames(error.__traceback__)
                    future.set_exception(error)

        with self._lock:
            self._queues.setdefault(visitor, deque()).append(partial(context.run, run))
        self._pool.submit(self._take_turn)
        return future

    def stop(self) -> None:
        """Abandons all work, now and from now on."""
        self._stopped.set()

    def _take_turn(self) -> None:
        with self._lock:
            visitor = next(iter(self._queues))
            run = self._queues[visitor].popleft()
            self._send_back(visitor)
        in_own_thread(run).result()
        # Again, so that whoever came meanwhile goes first.
        with self._lock:
            self._send_back(visitor)

    def _send_back(self, visitor: str) -> None:
        if queue := self._queues.pop(visitor, None):
            self._queues[visitor] = queue


@dataclass
class Job:
    starter: str
    patience: float
    status: dict[str, Any] = field(
        default_factory=lambda: {"stage": "Waiting its turn", "done": 0, "total": 1}
    )
    asked: float = field(default_factory=time.monotonic)
    cancelled: bool = False

    def run(self, work: Callable[[Progress], None]) -> None:
        with abandoned_when(self._abandoned):
            stop_if_abandoned()
            work(self._report)

    def _abandoned(self) -> bool:
        return self.cancelled or time.monotonic() - self.asked > self.patience

    def _report(self, stage: str, done: int, total: int) -> None:
        stop_if_abandoned()
        self.status = {"stage": stage, "done": done, "total": total}


class Jobs:
    """Long work, one piece at a time. Visitors who ask for the same piece share it."""

    def __init__(self, patience: float = math.inf) -> None:
        """A job is abandoned when nobody has asked for its status for `patience` seconds."""
        self.patience = patience
        self._lane = Lane()
        self._jobs: dict[Hashable, tuple[Job, Future[None]]] = {}
        self._lock = threading.Lock()

    def status(
        self, key: Hashable, visitor: str, work: Callable[[Progress], None] | None
    ) -> dict[str, Any] | None:
        """Starts `work` unless it is under way. None if nothing runs; a failure is raised once."""
        with self._lock:
            if key in self._jobs:
                job, future = self._jobs[key]
                job.asked = time.monotonic()
                if not future.done():
                    return job.status
                del self._jobs[key]
                if not isinstance(future.exception(), Abandoned):
                    future.result()
                    return job.status
            if work is None:
                return None
            job = Job(visitor, self.patience)
            # It outlives the request that starts it, so it takes nothing of that one's context.
            self._jobs[key] = job, self._lane.submit(partial(job.run, work), visitor, Context())
            return job.status

    def cancel(self, key: Hashable, visitor: str) -> None:
        with self._lock:
            if key in self._jobs:
                job, _ = self._jobs[key]
                if job.starter != visitor:
                    raise CmqrError("Someone else started this, so only they can cancel it.")
                job.cancelled = True
                del self._jobs[key]

    def stop(self) -> None:
        self._lane.stop()
