"""A lesson's result and its prediction's outcome, from the models or from its training."""

from dataclasses import asdict

from viz.course.lesson import Lesson, Models, Reply, Settings
from viz.course.runs import Run


def result(lesson: Lesson, models: Models, settings: Settings) -> Reply | None:
    """None until a lesson that trains has been trained with these settings."""
    source = Run(lesson.name, settings).results() if lesson.trains else models
    return None if source is None else lesson.result(source, settings)


def outcome(lesson: Lesson, models: Models) -> Reply | None:
    """Of its prediction. None as above."""
    settings = lesson.checked(lesson.prediction.settings)
    source = Run(lesson.name, settings).results() if lesson.trains else models
    return None if source is None else asdict(lesson.prediction.outcome(source))
