"""One lesson's training as a process: `python -m cmqr.crossroads.worker KIND SETTINGS FOLDER`.

It prints its progress, then the results, as JSON Lines. The app trains this way because training
seeds the global random numbers, and should yield to visitors' questions.
"""

import json
import sys
from pathlib import Path

from cmqr.causal.story import BREAKS, Story
from cmqr.crossroads.experiment import run_experiment
from cmqr.crossroads.filmed_story import run_story
from cmqr.crossroads.world import World


def _report(stage: str, done: int, total: int) -> None:
    print(json.dumps([stage, done, total]), flush=True)


def main(kind: str, settings: str, folder: str) -> None:
    chosen = json.loads(settings)
    if kind == "filmed":
        results = run_story(Story(**BREAKS[chosen["break"]]), chosen["seed"], _report)
    else:
        results = run_experiment(World(**chosen), Path(folder), _report)
    print(json.dumps(results))


if __name__ == "__main__":
    main(*sys.argv[1:])
