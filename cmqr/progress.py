"""How long jobs say where they are, and stop when nobody waits for them."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from cmqr.printable import printable

Progress = Callable[[str, int, int], None]
"""Called with a stage's name, the steps done and the steps in all. Raising in it stops the job."""

Item = TypeVar("Item")
_signs: ContextVar[tuple[Callable[[], bool], ...]] = ContextVar("signs", default=())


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


def while_wanted(items: Iterable[Item]) -> Iterator[Item]:
    """`items`, with `stop_if_abandoned` before each is handed over."""
    for item in items:
        stop_if_abandoned()
        yield item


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
