"""Answers a question about a video, and shows why.

import cmqr

why = cmqr.load().explain("walk.mp4", "what is the dog carrying?")
why.answer
"""

from importlib import import_module
from typing import TYPE_CHECKING

from cmqr.support.errors import CmqrError
from cmqr.support.version import __version__

if TYPE_CHECKING:
    from cmqr.adapters.function import wrap
    from cmqr.adapters.loading import load
    from cmqr.commands.evaluating import evaluate
    from cmqr.data.reading import read_questions
    from cmqr.evaluation.result import Result
    from cmqr.explain.case import Case
    from cmqr.explain.explainer import Explainer
    from cmqr.explain.explanation import Explanation
    from cmqr.explain.intervention import Intervention
    from cmqr.video import read_video

__all__ = [
    "Case",
    "CmqrError",
    "Explainer",
    "Explanation",
    "Intervention",
    "Result",
    "__version__",
    "evaluate",
    "load",
    "read_questions",
    "read_video",
    "wrap",
]

_HOMES = {
    "Explainer": "explain.explainer",
    "load": "adapters.loading",
    "evaluate": "commands.evaluating",
    "Result": "evaluation.result",
    "Case": "explain.case",
    "wrap": "adapters.function",
    "Explanation": "explain.explanation",
    "Intervention": "explain.intervention",
    "read_questions": "data.reading",
    "read_video": "video",
}


def __getattr__(name: str) -> object:
    """Imports on first use, so that `cmqr --help` does not wait for torch."""
    if name not in _HOMES:
        raise AttributeError(f"module 'cmqr' has no attribute '{name}'")
    return getattr(import_module(f"cmqr.{_HOMES[name]}"), name)
