"""Trains and scores the models of one table in docs/papers.md or docs/crossroads.md.

    python benchmarks/tables.py ablations --data DATA --out runs/ablations
    python benchmarks/tables.py unaided --data DATA --out runs/unaided
    python benchmarks/tables.py directions --data DATA --out runs/directions
    python benchmarks/tables.py crossroads --out runs/crossroads

DATA holds msrvtt/ and coco/. Finished runs in --out are reused, so a stopped table goes on.
"""

import argparse
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

import cmqr
from cmqr.crossroads import World
from cmqr.crossroads.experiment import VARIANTS, shift_test, train_in, variant_preset
from cmqr.data.folder import VideoFolder
from cmqr.evaluation import intervals
from cmqr.evaluation.run import evaluate
from cmqr.features.store import slug
from cmqr.inference.checkpoint import load_checkpoint
from cmqr.training.presets import load_preset
from cmqr.training.run import Splits, train

BASE_SIZE = ["backbone.video=microsoft/xclip-base-patch32", "backbone.frames=4"]
SMALL = ["model.width=128", "model.depth=1", "training.epochs=3"]
COARSE = ["backbone.size=96"]
STILLS = ["backbone.clips=1"]
UNAIDED = [
    *("model.cosines=false", "model.coattention_layers=0"),
    *("backbone.key_frame=null", "backbone.frames=2", "backbone.fast_path=true"),
]
"""X-CLIP alone, as in the paper, with no path to the answer but through the paper's parts."""
ABLATIONS = {
    "without selection (ECSL)": (["model.selection=false"], "-0.8"),
    "without front door (VFCI)": (["model.front_door=false"], "-0.9"),
    "without both (VCD)": (["model.selection=false", "model.front_door=false"], "-1.4"),
    "without transformer (IVLT)": (["model.transformer=false"], "-1.2"),
}

# Each row: its preset, its settings, the row that it is compared with, and the paper's difference.
TABLES = {
    "ablations": {
        "paper's settings": ("paper-msrvtt", [*BASE_SIZE, "training.epochs=5"], "light", ""),
        "light": ("light", [], None, ""),
        **{row: ("light", each, "light", theirs) for row, (each, theirs) in ABLATIONS.items()},
        "DCN": ("dcn", [], None, ""),
        "DCN with the plug-in": ("dcn-causal", [], "DCN", "+2.1 to +2.7"),
    },
    "unaided": {
        "the whole network": ("light", UNAIDED, None, ""),
        **{
            row: ("light", [*UNAIDED, *settings], "the whole network", theirs)
            for row, (settings, theirs) in ABLATIONS.items()
        },
    },
    "directions": {
        "both directions": ("dcn", STILLS, None, ""),
        "words attend to regions": (
            "dcn",
            [*STILLS, "model.direction=word_to_region"],
            "both directions",
            "",
        ),
        "regions attend to words": (
            "dcn",
            [*STILLS, "model.direction=region_to_word"],
            "both directions",
            "",
        ),
    },
}
WORLDS = {"motorbike": VARIANTS, "weather": ("plain", "causal")}
DATA = {
    "ablations": ("msrvtt/{}_qa.json", "msrvtt/videos"),
    "unaided": ("msrvtt/{}_qa.json", "msrvtt/videos"),
    "directions": ("coco/{}.jsonl", "coco/images"),
}


def score_row(arguments, row, seed):
    preset, settings, *_ = TABLES[arguments.table][row]
    if arguments.small:
        settings = [*settings, *SMALL, *COARSE * row.startswith("DCN")]
    recipe = load_preset(preset).changed([*settings, f"training.seed={seed}"])
    files, videos = DATA[arguments.table]
    learn, choose, test = (
        cmqr.read_questions(arguments.data / files.format(s)) for s in ("train", "val", "test")
    )
    library, folder = VideoFolder([arguments.data / videos]), arguments.out / f"{slug(row)}-{seed}"
    if not (folder / "config.json").exists():
        train(recipe, Splits(learn, choose, library), folder, resume=True)
    cases = evaluate(cmqr.load(folder), test, library)[0].cases
    return cases[["correct", "no_video_correct"]].to_numpy(), cases.content.to_numpy()


def paper_table(arguments, pool):
    rows = TABLES[arguments.table]
    jobs = {
        row: [pool.submit(score_row, arguments, row, seed) for seed in range(arguments.seeds)]
        for row in rows
    }
    runs = {row: np.array([job.result()[0] for job in each]) for row, each in jobs.items()}
    videos = next(iter(jobs.values()))[0].result()[1]
    yield (
        "model",
        "test accuracy",
        "each seed",
        "no video",
        "difference",
        "beyond noise?",
        "paper's difference",
    )
    for row, (_, _, reference, theirs) in rows.items():
        correct, blind = runs[row].mean(0).T
        difference = beyond = ""
        if reference:
            gap = intervals.mean(correct - runs[reference].mean(0)[:, 0], videos)
            difference, beyond = (
                gap.text("+.1%").replace("%", ""),
                "no" if gap.low <= 0 <= gap.high else "yes",
            )
        seeds = ", ".join(f"{100 * each:.1f}" for each in runs[row][..., 0].mean(1))
        yield (
            row,
            intervals.share(correct, videos).text().replace("%", ""),
            seeds,
            f"{100 * blind.mean():.1f}",
            difference,
            beyond,
            theirs,
        )


def score_world(out, shortcut, variant, seed):
    world, folder = World(shortcut, seed=seed), out / f"{shortcut}-{slug(variant)}-{seed}"
    if not (folder / "config.json").exists():
        train_in(world, variant_preset(variant, seed), folder)
    return shift_test(load_checkpoint(folder), world)


def crossroads_table(arguments, pool):
    jobs = {
        (shortcut, variant): [
            pool.submit(score_world, arguments.out, shortcut, variant, s)
            for s in range(arguments.seeds)
        ]
        for shortcut, variants in WORLDS.items()
        for variant in variants
        if arguments.shortcut in (None, shortcut)
    }
    yield "shortcut", "model", "before the shift", "after", "points lost", "picks that are causal"
    for names, each in jobs.items():
        results = [job.result() for job in each]
        before, after = (
            100 * np.array([r[split]["accuracy"] for r in results]) for split in ("test", "shifted")
        )
        picks = [r["shifted"]["causal_picks"] for r in results]
        spreads = (
            f"{x.mean():.1f} ({x.min():.1f} to {x.max():.1f})"
            for x in (before, after, before - after)
        )
        yield *names, *spreads, "" if picks[0] is None else f"{np.mean(picks):.0%}"


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("table", choices=[*TABLES, "crossroads"])
    parser.add_argument("--data", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--shortcut", choices=WORLDS, help="only these rows of crossroads")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--jobs", type=int, default=1, help="runs at a time")
    parser.add_argument(
        "--small",
        action="store_true",
        help="for a CPU: d = 128, R = 1, 3 epochs, DCN on video at 96 pixels",
    )
    arguments = parser.parse_args()
    with ProcessPoolExecutor(arguments.jobs, multiprocessing.get_context("spawn")) as pool:
        header, *rows = (crossroads_table if arguments.table == "crossroads" else paper_table)(
            arguments, pool
        )
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(row), "|")


if __name__ == "__main__":
    main()
