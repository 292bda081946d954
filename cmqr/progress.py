"""How long jobs say where they are."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

Progress = Callable[[str, int, int], None]
"""Called with a stage's name, the steps done and the steps in all. Raising in it stops the job."""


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
                tasks[stage] = display.add_task(stage)
            display.update(tasks[stage], completed=done, total=total)

        yield report
