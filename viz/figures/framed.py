"""An explanation or a result as a page in a frame, for notebooks and Gradio apps."""

from cmqr import Explanation, Result
from viz.figures.standalone import Inline, standalone_html


def framed(what: Explanation | Result, height: int = 900) -> Inline:
    if isinstance(what, Explanation):
        return Inline(standalone_html(what), "Explanation", height)
    from viz.figures.reports import notebook_report

    return Inline(notebook_report(what.summary), "Result", height)
