"""Reads homework.md, which is the sheet both on paper and in the app."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from viz.course.lesson import Lesson

SHEET = Path(__file__).with_name("homework.md")


@cache
def _exercises() -> dict[str, str]:
    found = re.findall(r"^- \*\*(\d+[a-z])\.\*\* (.+(?:\n  .+)*)", SHEET.read_text("utf-8"), re.M)
    return {label: " ".join(text.split()) for label, text in found}


def sheet(lessons: Iterable[Lesson]) -> list[dict[str, object]]:
    """Each lesson with its prediction and its exercises, which are labelled by its number."""
    return [
        {
            "name": lesson.name,
            "title": f"{number}. {lesson.title}",
            "question": lesson.prediction.question,
            "exercises": [
                {"label": label, "text": text}
                for label, text in _exercises().items()
                if label[:-1] == str(number)
            ],
        }
        for number, lesson in enumerate(lessons, 1)
    ]
