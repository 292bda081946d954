"""Runs torch beside the calling thread, without slowing it afterwards."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor


def in_own_thread[Result](work: Callable[[], Result]) -> Future[Result]:
    """The thread ends with the work.

    A thread that has run torch keeps a team of OpenMP threads for as long as it lives. Once the
    teams outnumber the cores, they all sleep between operations, and small ones take twice as long.
    """
    pool = ThreadPoolExecutor(1, "cmqr")
    begun = pool.submit(work)
    pool.shutdown(wait=False)
    return begun
