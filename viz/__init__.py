"""Pictures of explanations: the app's pages, exports and notebooks."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cmqr import Explanation
    from viz.figures.standalone import Inline

__all__ = ["save", "show"]


def show(why: "Explanation", height: int = 900) -> "Inline":
    """Shows an explanation in a notebook, as the value of a cell."""
    from viz.figures.standalone import Inline

    return Inline(why, height)


def save(
    why: "Explanation",
    path: str | Path,
    video: str | Path | None = None,
    word: str | None = None,
    *,
    force: bool = False,
) -> None:
    """Writes HTML, PDF, SVG, PNG, MP4 or JSON, by the extension. An MP4 needs the `video` again.

    It replaces only an earlier export, unless `force` is true.
    """
    from cmqr.video import VideoFile
    from viz.figures.exports import write_export

    write_export(why, Path(path), VideoFile(Path(video)) if video else None, word, force)
