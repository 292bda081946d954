"""Pictures of explanations and results: the app's pages, exports and notebooks."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from cmqr.support.files import bundled

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import FigureBase

    from cmqr import Case, Explanation, Result
    from viz.blocks import ExplanationView
    from viz.figures.standalone import Inline
    from viz.launch import App

__all__ = ["EXAMPLES", "charts", "component", "draw", "save", "serve", "show"]

EXAMPLES = bundled("examples")
"""The folder of the example clips."""

type Rows = Sequence[Explanation | Sequence[Explanation] | Case]
"""Each is one model's explanation, several models' of one question, or `result.case(row)`."""
type Truths = Sequence[str | Sequence[str] | None] | None


def show(what: "Explanation | Result", height: int = 900) -> "Inline":
    """Shows an explanation or a result in a notebook, as the value of a cell."""
    from viz.figures.framed import framed

    return framed(what, height)


def component(
    value: "Explanation | Result | None" = None, *, height: int | None = None, **options: Any
) -> "ExplanationView":
    """A Gradio component that shows the explanation, or the result, that a function returns.

    It is as tall as its content unless given a `height`. The `options` are `gradio.HTML`'s.
    """
    from viz.blocks import explanation_view

    return explanation_view(value, height, **options)


def serve(
    *checkpoints: str | Path,
    questions: str | Path | None = None,
    videos: str | Path | None = None,
    share: bool = False,
    password: str | Literal[False] | None = None,
    port: int | None = None,
) -> "App":
    """Starts the app in the background, as a notebook needs. The arguments are `cmqr app`'s.

    A public link gets a new password unless one is given, or `password` is False.
    """
    from viz.launch import LOOPBACK, start
    from viz.server.access import Access
    from viz.server.state import AppState

    access = Access.chosen(password or None, share=share, no_password=share and password is False)
    state = AppState(
        [str(each) for each in checkpoints],
        questions=Path(questions) if questions else None,
        videos=[Path(videos)] if videos else [],
        shared=share,
    )
    app = start(state, LOOPBACK, port, access, share)
    app.look_after()
    return app


def charts(result: "Result") -> dict[str, Any]:
    """A result's Plotly figures, by title."""
    from viz.figures.reports import result_charts

    return {title: chart.figure() for title, chart in result_charts(result.summary).items()}


def save(
    why: "Explanation | Case | Rows",
    path: str | Path,
    video: str | Path | None = None,
    word: str | None = None,
    *,
    force: bool = False,
    truth: Truths = None,
    **layout: Any,
) -> None:
    """Writes HTML, PDF, SVG, PNG, MP4 or JSON, by the extension. An MP4 needs the `video` again.

    A list becomes a PDF, SVG or PNG with a row for each, and `truth` has each row's right answer.
    Its `layout` is `columns`, `panels` and `frames`. Only an earlier export is replaced, unless
    `force` is true.
    """
    from cmqr import Explanation
    from cmqr.video import VideoFile
    from viz.figures.exports import as_cases, write_cases, write_export

    if isinstance(why, Explanation) and truth is None and not layout:
        write_export(why, Path(path), VideoFile(Path(video)) if video else None, word, force)
    else:
        write_cases(as_cases(why, truth), Path(path), force, **layout)


def draw(
    rows: "Explanation | Case | Rows",
    into: "FigureBase | Axes",
    *,
    truth: Truths = None,
    **layout: Any,
) -> "Axes":
    """Draws what `save` would write into a Matplotlib figure, subfigure or axes."""
    from viz.figures.cases import Layout, draw_cases
    from viz.figures.exports import as_cases

    return draw_cases(as_cases(rows, truth), Layout(**layout), into)
