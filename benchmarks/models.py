"""The table of three models in docs/other-models.md.

    python benchmarks/models.py --questions everyday/test.jsonl --videos videos --out runs/models

A finished row is kept in --out, and is measured again only if its model or the questions change.
"""

import argparse
import json
import os
import tempfile
import time
from dataclasses import asdict
from pathlib import Path

import numpy as np

import cmqr
from cmqr.data.folder import VideoFolder
from cmqr.evaluation import intervals
from cmqr.evaluation.analysis import Analysis
from cmqr.evaluation.run import evaluate
from cmqr.explain.shapley import shapley_values
from cmqr.support.checksum import checksum
from cmqr.support.progress import progress_bars

MODELS = (
    "default",
    "hf:Salesforce/blip-vqa-base",
    "hf:HuggingFaceTB/SmolVLM2-256M-Video-Instruct",
)
HEAD = (
    "| model | accuracy, exact | accuracy, lenient | no video: exact, lenient "
    "| seconds a question: CPU, wall | lost with the best quarter | with any quarter |\n"
    "|---|---|---|---|---|---|---|"
)


def reliance(probe):
    """The answer's probability, and its fall without the best quarter of the clips, or any."""
    size, subsets = max(probe.clips // 4, 1), probe.subsets
    best = shapley_values(probe, probe.best)[0].topk(size).indices
    left = probe.log_prob_by_subset(probe.best).exp()
    rivals = subsets.sum(1) == probe.clips - size
    own = rivals & (subsets[:, best].sum(1) == 0)
    return float(left[-1]), float(left[-1] - left[own]), float(left[-1] - left[rivals].mean())


def measure(model, questions, library, sample, progress):
    model.load()
    cpu, wall = time.process_time(), time.perf_counter()
    run, sheet = evaluate(model, questions, library, progress=progress)
    cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
    chosen = Analysis(run).cases.sample(frac=1, random_state=0).drop_duplicates("whole_video")
    falls = []
    for question in (sheet.questions[row] for row in chosen.index[:sample]):
        point = model.ask(sheet.sources[question.excerpt], question.text, question.options)
        falls.append(reliance(point.probe))
        progress("Removing clips", len(falls), min(sample, len(chosen)))
    full, best, any_ = np.array(falls).T
    return {
        **{scoring: Analysis(run.scored(scoring)).headline for scoring in ("exact", "lenient")},
        "seconds": [cpu / len(run.cases), wall / len(run.cases)],
        "lost": [asdict(intervals.ratio(each, full, range(len(full)))) for each in (best, any_)],
    }


def line(name, row):
    both = row["exact"], row["lenient"]
    cells = [
        f"`{name}`",
        *(intervals.Estimate(e["accuracy"], *e["accuracy_interval"]).text(".0%") for e in both),
        ", ".join(f"{each['no_video_accuracy']:.0%}" for each in both),
        ", ".join(f"{each:.2f}" for each in row["seconds"]),
        *(intervals.Estimate(**each).text(".0%") for each in row["lost"]),
    ]
    return f"| {' | '.join(cells)} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("questions", "videos", "out"):
        parser.add_argument(f"--{name}", type=Path, required=True)
    parser.add_argument("--models", nargs="+", default=MODELS)
    parser.add_argument("--sample", type=int, default=20, help="questions for the last columns")
    given = parser.parse_args()
    questions, library = cmqr.read_questions(given.questions), VideoFolder([given.videos])
    given.out.mkdir(parents=True, exist_ok=True)
    lines = [HEAD]
    for name in given.models:
        model = cmqr.load(name)
        kept = given.out / f"{checksum(model.fingerprint, questions, given.sample)}.json"
        if not kept.exists():
            with progress_bars() as progress:
                row = measure(model, questions, library, given.sample, progress)
            kept.write_text(json.dumps(row))
        lines.append(line(name, json.loads(kept.read_text())))
    print("\n".join(lines))


if __name__ == "__main__":
    # With an empty cache, every model's time includes reading and encoding the videos.
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["CMQR_CACHE"] = scratch
        main()
