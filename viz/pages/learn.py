"""The Learn page: short lessons that run on the real models."""

import json
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any, Literal

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, Field

import cmqr
from cmqr.causal import Story
from cmqr.crossroads import Crossing, World
from cmqr.crossroads.script import COLOURS, Shortcut
from cmqr.support.files import cache_dir, replacing
from cmqr.support.progress import Progress
from viz.pages.shell import State, Visitor, page
from viz.server.catalogue import CROSSROADS

LESSONS = {
    "shortcut": "A shortcut",
    "seeing-and-doing": "Seeing and doing",
    "back-door": "The back door",
    "front-door": "The front door",
    "lgcam": "From the formula to LGCAM",
    "gumbel": "Gumbel-softmax",
    "co-attention": "Co-attention",
    "experiment": "Your own experiment",
}

router = APIRouter()


@router.get("/learn")
@router.get("/learn/{lesson}")
def show(request: Request, lesson: str = "shortcut") -> HTMLResponse:
    lesson = lesson if lesson in LESSONS else "shortcut"
    return page(
        request,
        "learn",
        {"lesson": lesson, "story": Story().model_dump()},
        lessons=LESSONS,
        lesson=lesson,
    )


@router.post("/api/learn/estimates")
def estimates(story: Story) -> dict[str, list[float] | None]:
    return story.estimates()


class Repaint(BaseModel):
    number: int = Field(ge=0, lt=1000)
    colour: Literal["blue", "yellow", "purple", "orange"] | None = None


@router.post("/api/learn/repaint")
def repaint(asked: Repaint) -> dict[str, Any]:
    """A video whose motorbike has the given colour; the offender's, if none is given."""
    crossing = Crossing(World(strength=100), "test", asked.number)
    question, colour = crossing.questions[0], asked.colour or crossing.script.offender.colour
    return {
        "video": f"crossroads:{crossing.key}-{colour}",
        "question": question.text,
        "truth": question.answer,
        "colour": colour,
        "colours": COLOURS,
        "checkpoints": CROSSROADS,
    }


class Experiment(BaseModel):
    """Few settings, so that a class shares its runs."""

    shortcut: Shortcut
    strength: Literal[0, 50, 80, 98, 100]
    seed: Literal[0, 1, 2]
    start: bool = False


def _train_both(name: str, results: Path, folder: Path, progress: Progress) -> None:
    environment = os.environ | {"OMP_NUM_THREADS": "1", "CMQR_DEVICE": "cpu"}
    with tempfile.TemporaryDirectory(dir=folder, ignore_cleanup_errors=True) as scratch:
        command = [sys.executable, "-m", "cmqr.crossroads.experiment", name, scratch]
        home = Path(cmqr.__file__).parent.parent
        progress("Starting", 0, 1)
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, env=environment, cwd=home
        ) as process:
            try:
                for line in process.stdout or ():
                    if isinstance(report := json.loads(line), list):
                        progress(*report)
                    else:
                        with replacing(results) as draft:
                            draft.write_bytes(line)
            finally:
                process.kill()
    if not results.exists():
        raise cmqr.CmqrError("Training stopped early; the terminal that runs the app says why.")


@router.post("/api/learn/experiment")
def experiment(asked: Experiment, state: State, visitor: Visitor) -> dict[str, Any]:
    name = Crossing(World(asked.shortcut, asked.strength, asked.seed), "train", 0).key
    results = cache_dir() / "experiments" / cmqr.__version__ / f"{name}.json"
    try:
        return {"ready": True, "progress": None, "results": json.loads(results.read_bytes())}
    except (OSError, ValueError):
        work = partial(_train_both, name, results, state.scratch.folder) if asked.start else None
        return {"ready": False, "progress": state.lanes.trainings.status(name, visitor, work)}
