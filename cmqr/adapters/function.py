"""Anyone's model, as a function from frames and a question to its answers' log-probabilities."""

import logging
import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import torch

from cmqr.adapters.black_box import BlackBox
from cmqr.adapters.calls import Frames
from cmqr.explain.explainer import Explainer
from cmqr.support.errors import CmqrError
from cmqr.support.text import counted
from cmqr.video import Sampling

Predict = Callable[[Frames, str, list[str]], Any]
NAMED = re.compile(r"(.+\.py|[^\W\d][\w.]*):([^\W\d][\w.]*)")
"""`my_module:predict`, or `folder/my_module.py:predict`."""

notices = logging.getLogger("cmqr")


def wrap(
    predict: Predict,
    name: str | None = None,
    answers: Sequence[str] = (),
    *,
    clips: int = 8,
    frames: int = 1,
    size: int = 480,
    budget: int = 400,
) -> BlackBox:
    """Makes `predict(frames, question, answers)` a model that can be explained and evaluated.

    It gets `frames` from each kept clip, as uint8 [n, height, width, 3] and at most `size` pixels
    on a side; n may be 0. It returns one log-probability for each of the answers, which are the
    question's options or else `answers`. An attribution calls it at most `budget` times.
    """
    if not callable(predict):
        raise CmqrError("cmqr.wrap needs a function: predict(frames, question, answers).")
    if isinstance(answers, str):
        raise CmqrError("`answers` must be a list of answers, and not one text.")
    if min(clips, frames) < 1 or size < 2:
        raise CmqrError("A model needs at least one clip, one frame a clip, and two pixels a side.")
    name = name or getattr(predict, "__name__", type(predict).__name__)
    sampling = Sampling(clips, frames, size, square=False)
    return BlackBox(Function(predict, name), name, sampling, budget, [str(a) for a in answers])


@dataclass
class Function:
    """Checks what comes back. The function's own exceptions pass, with their tracebacks."""

    predict: Predict
    name: str
    warned: bool = False

    def load(self) -> None:
        """That is the function's own affair."""

    def choose(self, frames: Frames, question: str, answers: Sequence[str]) -> np.ndarray:
        given = self.predict(frames, question, list(answers))
        wanted = f"{self.name} must return one log-probability for each of {len(answers)} answers"
        try:
            scores = np.array(_plain(given), float)
        except (TypeError, ValueError, RuntimeError) as error:
            raise CmqrError(f"{wanted}, and returned a {type(given).__name__}.") from error
        if scores.size != len(answers):
            raise CmqrError(f"{wanted}, and returned {'None' if given is None else scores.size}.")
        if not np.isfinite(scores.max()):
            when = counted(len(frames), "frame")
            raise CmqrError(f"{wanted}; given {when}, it returned {scores.max()}.")
        if not self.warned and (scores > 0).all() and np.isclose(scores.sum(), 1):
            self.warned = True
            notices.warning("%s seems to return probabilities; return their logarithms.", self.name)
        return scores.ravel()


def _plain(scores: Any) -> Any:
    """Tensors may be on a GPU, in bf16, or part of a graph."""
    if isinstance(scores, torch.Tensor):
        return scores.tolist()
    return [_plain(each) for each in scores] if isinstance(scores, list | tuple) else scores


def import_model(name: str) -> Explainer:
    """Runs the user's module, so only their own command line or program may name one."""
    where, attribute = NAMED.findall(name)[0]
    folder, module = Path.cwd(), where
    if where.endswith(".py"):
        folder, module = Path(where).resolve().parent, Path(where).stem
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
    try:
        loaded = import_module(module)
    except ModuleNotFoundError as error:
        if not f"{module}.".startswith(f"{error.name}."):
            raise
        raise CmqrError(f"There is no module “{module}” in {folder}, or installed.") from error
    file = getattr(loaded, "__file__", None)
    if where.endswith(".py") and not (file and Path(file).resolve() == Path(where).resolve()):
        raise CmqrError(
            f"Python already has a module named “{module}”, so it cannot import {where}; "
            "rename that file."
        )
    try:
        found: Any = reduce(getattr, attribute.split("."), loaded)
    except AttributeError as error:
        raise CmqrError(f"The module “{module}” has no “{attribute}”.") from error
    return found if isinstance(found, Explainer) else wrap(found, f"{module}:{attribute}")
