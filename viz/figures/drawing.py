"""Matplotlib, set up for print, with users' text never read as mathematics."""

import io
import threading
import warnings
from collections.abc import Callable

import matplotlib
from matplotlib.figure import Figure

from viz.palette import INK

STYLE = {
    "text.parse_math": False,
    "font.size": 7,
    "axes.titlesize": 7,
    "axes.titlelocation": "left",
    "axes.titleweight": "bold",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.5,
    "axes.edgecolor": INK,
    "xtick.major.width": 0.5,
    "ytick.major.width": 0.5,
    "legend.frameon": False,
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "cmqr",
}
_drawing = threading.Lock()


def draw(paint: Callable[[Figure], None], inches: tuple[float, float], form: str) -> bytes:
    """Matplotlib's settings are global, so figures are drawn one at a time."""
    with _drawing, matplotlib.rc_context(STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph")
        figure = Figure(inches, layout="constrained")
        paint(figure)
        figure.savefig(buffer := io.BytesIO(), format=form, dpi=400)
    return buffer.getvalue()
