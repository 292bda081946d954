"""Finds the videos of a data set's questions."""

from collections.abc import Sequence

from cmqr.data.folder import Library
from cmqr.data.question import Question
from cmqr.support.errors import CmqrError
from cmqr.video import Source, VideoFile


def locate(
    questions: Sequence[Question], library: Library
) -> tuple[dict[str, Source], dict[str, str]]:
    """The questions' videos or ranges by name, and the cause for each that is not there."""
    found, missing = {}, {}
    for name, question in {question.excerpt: question for question in questions}.items():
        try:
            found[name] = source = library(question.video)
            if question.span and isinstance(source, VideoFile):
                found[name] = source.during(question.span)
        except CmqrError as error:
            missing[name] = str(error)
    return found, missing


def none_usable(unreadable: dict[str, str]) -> CmqrError:
    cause = next(iter(unreadable.values()), "There are no questions.")
    return CmqrError(f"None of the videos could be used: {cause}")
