"""How long jobs say where they are, and stop when nobody waits for them."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar

from cmqr.support.printable import printable

Progress = Callable[[str, int, int], None]
"""Called with a stage's name, the steps done and the steps in all. Raising in it stops the job."""

_signs: ContextVar[tuple[Callable[[], bool], ...]] = ContextVar("signs", default=())
_listener: ContextVar[Progress | None] = ContextVar("listener", default=None)
SLOW_SECONDS = 2
FEW_STEPS = 3


class Abandoned(BaseException):
    """Nobody waits for this work any more. Like an interrupt, it passes `except Exception`."""


@contextmanager
def abandoned_when(sign: Callable[[], bool]) -> Iterator[None]:
    """Work inside this block is abandoned once `sign()`, or an outer block's, is true."""
    token = _signs.set((*_signs.get(), sign))
    try:
        yield
    finally:
        _signs.reset(token)


def stop_if_abandoned() -> None:
    """Long work calls this between its steps. Outside `abandoned_when` it does nothing."""
    if any(sign() for sign in _signs.get()):
        raise Abandoned


def while_wanted[Item](items: Iterable[Item]) -> Iterator[Item]:
    """`items`, with `stop_if_abandoned` before each is handed over."""
    for item in items:
        stop_if_abandoned()
        yield item


@contextmanager
def reporting_to(progress: Progress) -> Iterator[None]:
    """Inside this block, `tracked` loops report to `progress`."""
    token = _listener.set(progress)
    try:
        yield
    finally:
        _listener.reset(token)


def tracked[Item](stage: str, items: Sequence[Item]) -> Iterator[Item]:
    """Like `while_wanted`, for a loop deep inside work whose caller may want to see it go."""
    report = (len(items) >= FEW_STEPS and _listener.get()) or silent
    for done, item in enumerate(while_wanted(items), 1):
        yield item
        report(stage, done, len(items))


def silent(stage: str, done: int, total: int) -> None:
    """Reports to nobody."""


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """One bar for each stage, on standard error, so that standard output stays clean."""
    from rich import progress as bars
    from rich.console import Console

    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn(elapsed_when_finished=True),
    )
    console = Console(stderr=True)
    tasks: dict[str, bars.TaskID] = {}
    with bars.Progress(*columns, console=console, redirect_stdout=False) as display:

        def report(stage: str, done: int, total: int) -> None:
            if stage not in tasks:
                tasks[stage] = display.add_task(printable(stage))
            display.update(tasks[stage], completed=done, total=total)

        yield report


@contextmanager
def bars_if_slow() -> Iterator[None]:
    """Shows `tracked` loops once they have taken a while, unless they report elsewhere."""
    began, bars = time.monotonic(), list[Progress]()
    with ExitStack() as stack:

        def report(stage: str, done: int, total: int) -> None:
            if not bars and time.monotonic() - began > SLOW_SECONDS:
                bars.append(stack.enter_context(progress_bars()))
            for bar in bars:
                bar(stage, done, total)

        stack.enter_context(reporting_to(_listener.get() or report))
        yield
