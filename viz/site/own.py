"""A teacher's own videos and questions, as examples."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from pydantic import Field

from cmqr import CmqrError
from cmqr.data.folder import VideoFolder
from cmqr.data.locating import locate
from cmqr.data.reading import read_questions
from cmqr.support.printable import encodable
from cmqr.video import VideoFile
from cmqr.video.playback import write_mp4
from viz.examples import Example, Suggestion

MOST_QUESTIONS = 100
"""More is a data set, and would take hours."""
SIZE, QUALITY = 480, 28


class OwnSuggestion(Suggestion):
    truth: str


class OwnExample(Example):
    questions: list[OwnSuggestion]  # type: ignore[assignment]
    file: VideoFile = Field(exclude=True)

    @property
    def source(self) -> VideoFile:
        return self.file


def own_examples(file: Path, videos: Sequence[Path]) -> dict[str, Example]:
    """Each video, or range of one, with its questions in the file's order."""
    questions = read_questions(file)
    if len(questions) > MOST_QUESTIONS:
        raise CmqrError(
            f"{file.name} has {len(questions):,} questions, and a site takes {MOST_QUESTIONS}."
        )
    sources, missing = locate(questions, VideoFolder(videos))
    for cause in missing.values():
        raise CmqrError(cause)
    asked: dict[VideoFile, dict[object, OwnSuggestion]] = defaultdict(dict)
    titles: dict[VideoFile, str] = {}
    for question in questions:
        source, options = sources[question.excerpt], tuple(filter(None, question.options))
        assert isinstance(source, VideoFile)
        suggestion = OwnSuggestion(text=question.text, options=options, truth=question.answer)
        asked[source].setdefault((question.text, options), suggestion)
        titles.setdefault(source, encodable(question.excerpt))
    # Opening each now finds a damaged one before minutes are spent on the others.
    for source in asked:
        source.seconds()
    found = (
        OwnExample(
            name=f"own-{source.key[:12]}-{number}",
            title=titles[source],
            credit="",
            questions=list(its.values()),
            file=source,
        )
        for number, (source, its) in enumerate(asked.items(), 1)
    )
    return {each.name: each for each in found}


def write_copy(source: VideoFile, path: Path) -> None:
    """Small, and without the sound, the metadata, or anything outside the range."""
    frames = source.shown_frames(SIZE)
    first = next(frames)
    # The first frame is held from 0, so that the player's seconds are the explanation's.
    write_mp4(path, chain([(0.0, first[1]), first], frames), QUALITY)
