"""Writes an explanation to a file, in the form that its extension names."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from cmqr import Case, CmqrError, Explanation
from cmqr.support.exporting import check_replaceable, form_of, save_export
from cmqr.support.files import scratch_beside
from cmqr.support.printable import encodable
from cmqr.support.progress import while_wanted
from cmqr.video import Source, VideoFile
from cmqr.video.playback import write_mp4
from viz.figures.cleaning import cleaned
from viz.figures.look import Viewed
from viz.figures.standalone import standalone_html

FORMS = ("html", "pdf", "svg", "png", "mp4", "json")
FIGURE_FORMS = ("pdf", "svg", "png")


def check_export(path: Path, source: Source | None = None, force: bool = False) -> None:
    if form_of(path) not in FORMS:
        raise CmqrError(
            f"Cannot write {path.name}: its extension must be one of {', '.join(FORMS)}."
        )
    if (
        isinstance(source, VideoFile)
        and path.exists()
        and source.path.exists()
        and path.samefile(source.path)
    ):
        raise CmqrError(f"{path.name} is the video itself; write the explanation to another file.")
    check_replaceable(path, force)


def write_export(
    why: Explanation,
    path: Path,
    source: Source | None = None,
    word: str | int | None = None,
    force: bool = False,
) -> None:
    check_export(path, source, force)
    form, why = form_of(path), Viewed.of(why, word)
    if form == "json":
        content = cleaned(why, encodable).model_dump_json().encode()
    elif form == "html":
        content = standalone_html(why).encode()
    elif form == "mp4":
        content = _movie(cleaned(why), source, path)
    else:
        from viz.figures.paper import paper_figure

        content = paper_figure(cleaned(why), form)
    save_export(path, content, force)


def as_cases(rows: Any, truth: Any) -> list[Case]:
    """From any of the ways in which `viz.save` takes rows."""
    if isinstance(rows, Explanation | Case):
        rows, truth = [rows], [truth]
    rows = list(rows)
    truths = [None] * len(rows) if truth is None else [truth] if isinstance(truth, str) else truth
    if not rows or len(truths) != len(rows):
        raise CmqrError("A figure needs at least one row, and `truth` needs an answer for each.")
    return [
        row
        if isinstance(row, Case)
        else Case.of(*([row] if isinstance(row, Explanation) else row), truth=right)
        for row, right in zip(rows, truths, strict=True)
    ]


def write_cases(cases: Sequence[Case], path: Path, force: bool = False, **layout: Any) -> None:
    from viz.figures.cases import Layout, cases_figure

    if form_of(path) not in FIGURE_FORMS:
        raise CmqrError(f"A figure of cases is a PDF, an SVG or a PNG, and {path.name} is none.")
    check_replaceable(path, force)
    save_export(path, cases_figure(cases, Layout(**layout), form_of(path)), force)


def _movie(why: Viewed, source: Source | None, beside: Path) -> bytes:
    from viz.figures.movie import WIDTH, overlaid

    if source is None:
        raise CmqrError("An MP4 needs the video itself, as well as the explanation.")
    if isinstance(source, VideoFile) and why.duration:
        source = replace(source, span=(why.clips[0].start, why.clips[-1].end))
    with scratch_beside(beside) as scratch:
        path = scratch / "movie.mp4"
        write_mp4(path, while_wanted(overlaid(why, source.shown_frames(WIDTH))))
        return path.read_bytes()
