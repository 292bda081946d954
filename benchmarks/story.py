"""Measures the tables of docs/front-door.md.

python benchmarks/story.py effects    four effects over five seeds, with each assumption broken
python benchmarks/story.py time       CPU time of a run of lesson 9, and of one of lesson 8
python benchmarks/story.py rescue     what the averaging does for crossroads-plain
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile

import numpy as np

from cmqr.causal.story import BREAKS, Story
from cmqr.crossroads import World
from cmqr.crossroads.experiment import rescue_test
from cmqr.crossroads.filmed_story import run_story
from cmqr.inference.checkpoint import load_checkpoint

SEEDS = range(5)


def effects():
    yield "broken", "truth", "seen", "plain", "LGCAM", "algebra", "front door", "furthest from it"
    for name, arrows in BREAKS.items():
        runs = [run_story(Story(**arrows), seed) for seed in SEEDS]
        found = {
            k: 100 * np.array([run[k] for run in runs]) for k in ("plain", "lgcam", "front_door")
        }
        plain, lgcam, front_door = (
            f"{x.mean():+.1f} ({x.min():+.1f} to {x.max():+.1f})" for x in found.values()
        )
        seen, algebra = runs[0]["algebra"].values()
        exact, furthest = "undefined", ""
        if algebra is not None:
            exact = f"{100 * algebra:+.1f}"
            furthest = f"{np.abs(found['front_door'] - 100 * algebra).max():.1f}"
        truth = f"{100 * runs[0]['truth']:+.1f}"
        yield name, truth, f"{100 * seen:+.1f}", plain, lgcam, exact, front_door, furthest


def time():
    """As the app runs them, with the start of Python and torch."""
    yield "lesson", "CPU seconds"
    for kind, settings in (("filmed", {"break": "none", "seed": 0}), ("experiment", {})):
        with tempfile.TemporaryDirectory() as folder:
            command = [sys.executable, "-m", "cmqr.crossroads.worker", kind, json.dumps(settings)]
            before, one_core = sum(os.times()[2:4]), os.environ | {"OMP_NUM_THREADS": "1"}
            subprocess.run([*command, folder], check=True, capture_output=True, env=one_core)
            yield kind, f"{sum(os.times()[2:4]) - before:.0f}"


def rescue():
    found = rescue_test(load_checkpoint("crossroads-plain"), World())
    yield tuple(found)
    yield tuple(f"{each:.1%}" for each in found.values())


def main():
    tables = {each.__name__: each for each in (effects, time, rescue)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("table", choices=tables)
    header, *rows = tables[parser.parse_args().table]()
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(row), "|")


if __name__ == "__main__":
    main()
