"""Times each piece of work beside its baseline, with peak memory: python benchmarks/speed.py

Each side runs in a process of its own, so that neither inherits the other's caches or allocator.
Only the int8 weights are taken from your cache; `cmqr check` puts them there.
The stock pipeline needs decord, and the page needs Chromium; `make test` installs both.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

from footage import make_videos
from running import empty_cache

HERE = Path(__file__).parent
AVX2 = {
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
}

# The work, its timer and figure in timers.py, then the baseline's.
ON_BOTH_CPUS = [
    ("a new 360p video, explained", "python.small", "stock.small"),
    ("a new 1080p video, explained", "python.large", "stock.large"),
    ("another question, once its video is ready", "python.question", "stock.small"),
    ("dropping a clip", "python.drop", "stock.small"),
    ("pinning a clip", "python.pin", "stock.small"),
    ("the verdict and the evidence, after the answer", "python.verdict", "stock.small"),
    ("a video's first verdict, with nothing read ahead", "python.first_verdict", "stock.small"),
    ("the verdict and the evidence, with Integrated Gradients", "python.attributed", "stock.small"),
    ("a new 360p video, against BLIP-VQA", "python.small", "blip.small"),
    ("a new 360p video, against SmolVLM2", "python.small", "smolvlm.small"),
]
# A fourth item limits the CPU.
ROWS = [
    *((f"{work}, AVX2", *sides, AVX2) for work, *sides in ON_BOTH_CPUS),
    *((f"{work}, whole CPU", *sides) for work, *sides in ON_BOTH_CPUS),
    ("a new 360p video, upload to paint", "page.upload", "stock.small"),
    ("a new 360p video, `cmqr explain`", "command.explain", "command.stock"),
    ("the stock pipeline's own 64 frames", "same_work.small", "stock.small"),
    ("another question, click to paint", "page.question", "stock.small"),
    ("the same after a pause in typing, click to paint", "page.paused", "stock.small"),
    ("an intervention, click to paint", "page.intervention", "stock.small"),
    ("choosing a word, click to paint", "page.word", "stock.small"),
    ("10 minutes of 1080p, against 10 seconds", "long.long", "python.large"),
    ("Integrated Gradients", "attribution.gradients", "attribution.gradients_singly"),
    ("Shapley values", "attribution.shapley", "attribution.shapley_singly"),
    ("evaluating stored features", "evaluation.batched", "evaluation.singly"),
    ("launch to an answered page", "page.launch", "command.imports"),
    ("`cmqr --help`", "command.help", "command.torch"),
]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", default=[""], help="only rows whose name holds one")
    only = parser.parse_args().only
    with tempfile.TemporaryDirectory() as folder:
        make_videos(Path(folder))

        @cache
        def measure(timer, limited):
            environment = os.environ | {"CMQR_CACHE": empty_cache(folder)}
            environment |= AVX2 if limited else {}
            command = [sys.executable, HERE / "timers.py", timer, folder]
            return json.loads(
                subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout
            )

        print(
            "| work | cmqr | baseline | speed-up | peak MB | baseline's |\n"
            "|---|---|---|---|---|---|"
        )
        for work, ours, theirs, *limited in (row for row in ROWS if any(o in row[0] for o in only)):
            sides = [
                (measure(name.split(".")[0], bool(limited)), name.split(".")[1])
                for name in (ours, theirs)
            ]
            (new, new_peak), (old, old_peak) = (side[figure] for side, figure in sides)
            note = f" (cosine {sides[0][0]['cosine']:.4f})" if "cosine" in sides[0][0] else ""
            print(
                f"| {work}{note} | {new:.3g} s | {old:.3g} s | {old / new:.3g}× | "
                f"{new_peak} | {old_peak} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
