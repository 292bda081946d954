"""How often a search finds eight seconds among five minutes, and what it costs.

    python benchmarks/long.py found --msrvtt FILE --everyday FILE --videos DIR --reels DIR
    python benchmarks/long.py cost  --msrvtt FILE --everyday FILE --videos DIR --reels DIR
    python benchmarks/long.py files --reels DIR

The videos are built in --reels, and are used again if they are there.
"""

import argparse
import resource
import statistics
import tempfile
import time
from collections import defaultdict
from itertools import count, product
from pathlib import Path

import footage
from long_reels import DRIFT, KEY_FRAMES, NEEDLE, OUT_OF_SIGHT, SECONDS, plan_reels, write_reel
from timers import NEW_QUESTIONS

import cmqr
from cmqr.adapters.network.explainer import NetworkExplainer
from cmqr.evaluation.intervals import share
from cmqr.support.progress import reporting_to, silent

HOUR, ROUNDS = 3600, 3
FILES = {
    "1080p at 15 Mb/s, an I-frame every second": ("large", "keyint=25:scenecut=0:bitrate=15000"),
    "360p, an I-frame every 10 s": ("small", "keyint=250:scenecut=0"),
    "1080p, an I-frame every 10 s": ("large", "keyint=250:scenecut=0"),
}


def new_model(scratch):
    """The default, with a feature store that starts empty."""
    return NetworkExplainer(cmqr.load().checkpoint, scratch / "cache")


def reels_of(given):
    questions = {kind: cmqr.read_questions(getattr(given, kind)) for kind in ("msrvtt", "everyday")}
    folder = given.reels / given.msrvtt.stem
    folder.mkdir(exist_ok=True)
    return plan_reels(questions, given.videos), folder


def found(given, scratch):
    """A needle is found if the middle of the stretch that would be explained lies in it."""
    (reels, folder), model = reels_of(given), new_model(scratch)
    print("| I-frames | needles | questions | asked | found | among the peaks | stood out |")
    print("|---|---|---|---|---|---|---|")
    for key_frames in KEY_FRAMES:
        rows, absent = defaultdict(list), []
        for number, reel in enumerate(reels):
            path = write_reel(reel, folder / f"{key_frames}-{number}.mp4", key_frames)
            absent += [model.find(path, question).stands_out for question in reel.absent]
            for needle in reel.needles:
                groups = ["all"] + ["in sight"] * (needle.video not in OUT_OF_SIGHT)
                for kind, question in needle.questions.items():
                    search = model.find(path, question)
                    hits = [0 <= sum(p.span) / 2 - needle.start < NEEDLE for p in search.peaks]
                    for row in product(groups, ("bare" if kind == "bare" else "own", "both")):
                        rows[row].append((needle.video, hits[0], any(hits), search.stands_out))
        for row, results in sorted(rows.items()):
            videos, best, among, stood_out = zip(*results, strict=True)
            print(
                f"| {key_frames} | {' | '.join(row)} | {len(best)} | "
                f"{share(best, videos).text('.0%')} | "
                f"{statistics.mean(among):.0%} | {statistics.mean(stood_out):.0%} |"
            )
        stood_out = statistics.mean(absent)
        print(f"| {key_frames} | none | bare | {len(absent)} | | | {stood_out:.0%} |", flush=True)


class Stopwatch:
    """Each video and question is new to the model."""

    def __init__(self, scratch, warm_up):
        self.scratch, self.model, self.numbers = scratch, new_model(scratch), count()
        self.runs = defaultdict(list)
        self.model.explain(warm_up, "is the model loaded?")

    def new_video(self, name, path, loops=1, seconds=footage.SECONDS):
        """With a new model too, as the last one remembers the same pictures."""
        self.video, self.model = self.scratch / "video.mp4", new_model(self.scratch)
        draft = self.scratch / f"{next(self.numbers)}.mp4"
        footage.repeat(path, draft, loops, seconds)
        draft.replace(self.video)
        self.ask(name)

    def ask(self, name):
        # The new videos of one round get the same question, as some have more clips read.
        question = NEW_QUESTIONS[len(self.runs[name]) + ROUNDS * name.startswith("another")]
        began = time.perf_counter(), time.process_time()
        self.model.explain(self.video, f"{question} {next(self.numbers)}", span="auto")
        wall, cpu = time.perf_counter() - began[0], time.process_time() - began[1]
        self.runs[name].append(
            (wall, cpu, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10)
        )

    def report(self):
        """Medians, and their ratios to the first row."""
        print("| explained | seconds | ratio | CPU seconds | ratio | peak MB so far |")
        print("|---|---|---|---|---|---|")
        rows = {
            name: list(map(statistics.median, zip(*each, strict=True)))
            for name, each in self.runs.items()
        }
        short_wall, short_cpu, _ = next(iter(rows.values()))
        for name, (wall, cpu, peak) in rows.items():
            print(
                f"| {name} | {wall:.2f} | {wall / short_wall:.2f}× | "
                f"{cpu:.2f} | {cpu / short_cpu:.2f}× | {peak:.0f} |",
                flush=True,
            )
        self.runs.clear()


def street(folder, size, settings=""):
    path = folder / f"{size}-{settings.replace(':', '-')}.mp4"
    if not path.exists():
        footage.encode(draft := path.with_suffix(".part.mp4"), footage.SIZES[size], settings)
        draft.replace(path)
    return path


def cost(given, scratch):
    """Of the first reel at 360p and 25 frames a second, and of twelve of it end to end."""
    (reels, folder), short = reels_of(given), street(given.reels, "small")
    size = footage.SIZES["small"]
    reel = write_reel(reels[0], folder / "360p.mp4", "default", size, footage.RATE, DRIFT)
    watch = Stopwatch(scratch, short)
    for _ in range(ROUNDS):
        watch.new_video("ten seconds, read whole", short)
        watch.new_video("five minutes", reel)
        watch.ask("another question about them")
    watch.new_video("an hour", reel, HOUR // SECONDS, SECONDS)
    watch.ask("another question about it")
    watch.report()


def files(given, scratch):
    """Of ten seconds of street scenes, and of thirty of them end to end, in other encodings."""
    watch = Stopwatch(scratch, street(given.reels, "small"))
    for name, encoding in FILES.items():
        path = street(given.reels, *encoding)
        watch.new_video(f"ten seconds of {name}", path)
        watch.new_video("five minutes", path, SECONDS // footage.SECONDS)
        watch.ask("another question about them")
        watch.report()


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    measures = parser.add_subparsers(required=True)
    for measure in (found, cost, files):
        command = measures.add_parser(measure.__name__, help=measure.__doc__)
        command.set_defaults(measure=measure)
        for name in ("reels",) if measure is files else ("msrvtt", "everyday", "videos", "reels"):
            command.add_argument(f"--{name}", type=Path, required=True)
    given = parser.parse_args()
    given.reels.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch, reporting_to(silent):
        given.measure(given, Path(scratch))


if __name__ == "__main__":
    main()
