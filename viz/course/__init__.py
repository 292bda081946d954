"""The lessons: each one's settings, and what the models or the algebra give for them."""

from viz.course import co_attention, experiment, filmed, gumbel, lgcam, shortcut, story
from viz.course.lesson import Lesson

LESSONS: dict[str, Lesson] = {
    lesson.name: lesson
    for lesson in (
        shortcut.LESSON,
        story.SEEING_AND_DOING,
        story.BACK_DOOR,
        story.FRONT_DOOR,
        lgcam.LESSON,
        gumbel.LESSON,
        co_attention.LESSON,
        experiment.LESSON,
        filmed.LESSON,
    )
}
