"""How often a search finds eight seconds among five minutes, and what it costs.

    python benchmarks/long.py found --msrvtt FILE --everyday FILE --videos DIR --reels DIR
    python benchmarks/long.py cost  --msrvtt FILE --everyday FILE --videos DIR --reels DIR

The reels are built in --reels, one folder for each data set, and are used again if they are there.
"""

import argparse
import os
import resource
import statistics
import tempfile
import time
from collections import defaultdict
from itertools import product
from pathlib import Path

import footage
from long_reels import DRIFT, KEY_FRAMES, NEEDLE, OUT_OF_SIGHT, SECONDS, plan_reels, write_reel
from timers import NEW_QUESTIONS

import cmqr
from cmqr.evaluation.intervals import share
from cmqr.support.progress import reporting_to, silent

HOUR = 3600


def found(reels, folder, _):
    """A needle is found if the middle of the stretch that would be explained lies in it."""
    model = cmqr.load()
    print("| key frames | needles | questions | asked | found | among the peaks | stood out |")
    print("|---|---|---|---|---|---|---|")
    for key_frames in KEY_FRAMES:
        rows = defaultdict(list)
        for number, reel in enumerate(reels):
            path = write_reel(reel, folder / f"{key_frames}-{number}.mp4", key_frames)
            for needle in reel.needles:
                groups = ["all"] + ["in sight"] * (needle.video not in OUT_OF_SIGHT)
                for kind, question in needle.questions.items():
                    search = model.find(path, question)
                    hits = [0 <= sum(p.span) / 2 - needle.start < NEEDLE for p in search.peaks]
                    kinds = [kind] + ["the data sets'"] * (kind != "bare")
                    for row in product(groups, kinds):
                        rows[row].append((needle.video, hits[0], any(hits), search.stands_out))
        for row, results in sorted(rows.items()):
            videos, best, among, stood_out = zip(*results, strict=True)
            print(
                f"| {key_frames} | {' | '.join(row)} | {len(best)} | "
                f"{share(best, videos).text('.0%')} | "
                f"{statistics.mean(among):.0%} | {statistics.mean(stood_out):.0%} |",
                flush=True,
            )


def cost(reels, folder, scratch):
    """Each video and question is new to the model. The first of all only warms it up."""
    size, short = footage.SIZES["small"], folder / "short.mp4"
    if not short.exists():
        footage.encode(short, size)
    long = {k: write_reel(reels[0], folder / f"{k}-360p.mp4", k, size, DRIFT) for k in KEY_FRAMES}
    model, asked = cmqr.load(), iter(range(1000))
    model.load()

    def copy(path, loops=1):
        target = scratch / f"{next(asked)}.mp4"
        footage.repeat(path, target, loops, SECONDS)
        return target

    def timed(path, span="auto"):
        number = next(asked)
        question = f"{NEW_QUESTIONS[number % len(NEW_QUESTIONS)]} {number}"
        began = time.perf_counter(), time.process_time()
        model.explain(path, question, span=span)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
        return time.perf_counter() - began[0], time.process_time() - began[1], peak

    timed(copy(short), None)
    runs = defaultdict(list)
    for _ in range(3):
        runs["ten seconds, read whole"] += [timed(copy(short), None) for _ in range(2)]
        for key_frames, path in long.items():
            runs[f"five minutes, {key_frames} key frames"].append(timed(last := copy(path)))
        runs["another question about them"].append(timed(last))
    runs["an hour, default key frames"].append(
        timed(last := copy(long["default"], HOUR // SECONDS))
    )
    runs["another question about it"].append(timed(last))

    print(
        "| a new 360p video, explained | seconds | ratio | CPU seconds | ratio | peak MB so far |"
    )
    print("|---|---|---|---|---|---|")
    medians = {
        name: list(map(statistics.median, zip(*each, strict=True))) for name, each in runs.items()
    }
    short_wall, short_cpu, _ = next(iter(medians.values()))
    for name, (wall, cpu, peak) in medians.items():
        print(
            f"| {name} | {wall:.2f} | {wall / short_wall:.2f}× | "
            f"{cpu:.2f} | {cpu / short_cpu:.2f}× | {peak:.0f} |"
        )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("measure", choices=("found", "cost"))
    for name in ("msrvtt", "everyday", "videos", "reels"):
        parser.add_argument(f"--{name}", type=Path, required=True)
    given = parser.parse_args()
    questions = {kind: cmqr.read_questions(getattr(given, kind)) for kind in ("msrvtt", "everyday")}
    folder = given.reels / given.msrvtt.stem
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["CMQR_CACHE"] = scratch
        measure = {"found": found, "cost": cost}[given.measure]
        with reporting_to(silent):
            measure(plan_reels(questions, given.videos), folder, Path(scratch))


if __name__ == "__main__":
    main()
