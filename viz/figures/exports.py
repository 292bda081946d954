"""Writes an explanation to a file, in the form that its extension names."""

from dataclasses import replace
from pathlib import Path

from cmqr import CmqrError, Explanation
from cmqr.files import replacing
from cmqr.video import Source, VideoFile
from cmqr.video.playback import write_mp4
from viz.figures.standalone import standalone_html
from viz.figures.words import focus_word

FORMS = ("html", "pdf", "svg", "png", "mp4", "json")


def export_form(path: Path, source: Source | None = None) -> str:
    form = path.suffix.lower().removeprefix(".")
    if form not in FORMS:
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
    return form


def write_export(
    why: Explanation, path: Path, source: Source | None = None, word: str | int | None = None
) -> None:
    form, focus = export_form(path, source), focus_word(why, word)
    if form == "mp4":
        from viz.figures.movie import WIDTH, overlaid

        if source is None:
            raise CmqrError("An MP4 needs the video itself, as well as the explanation.")
        if isinstance(source, VideoFile) and why.duration:
            source = replace(source, span=(why.clips[0].start, why.clips[-1].end))
        write_mp4(path, overlaid(why, source.shown_frames(WIDTH), focus))
        return
    if form == "json":
        content = why.model_dump_json().encode()
    elif form == "html":
        content = standalone_html(why, focus).encode()
    else:
        from viz.figures.paper import paper_figure

        content = paper_figure(why, focus, form)
    with replacing(path) as draft:
        draft.write_bytes(content)
