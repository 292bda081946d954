"""Times each piece of work beside its baseline, with peak memory: python benchmarks/speed.py

Each side runs in a process of its own, so that neither inherits the other's caches or allocator.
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

HERE = Path(__file__).parent
AVX2 = {
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
}

# The work, its timer and figure in timers.py, then the baseline's. A third item limits the CPU.
ROWS = [
    ("a new 360p video, explained", "python.small", "stock.small"),
    ("a new 1080p video, explained", "python.large", "stock.large"),
    ("a new 360p video, upload to paint", "page.upload", "stock.small"),
    ("a new 360p video, `cmqr explain`", "command.explain", "command.stock"),
    ("the stock pipeline's own 64 frames", "same_work.small", "stock.small"),
    ("a new 360p video, explained, AVX2", "python.small", "stock.small", AVX2),
    ("the stock pipeline's own 64 frames, AVX2", "same_work.small", "stock.small", AVX2),
    ("another question", "python.question", "stock.small"),
    ("an intervention", "python.intervention", "stock.small"),
    ("the verdict and the evidence", "python.verdict", "stock.small"),
    ("another question, AVX2", "python.question", "stock.small", AVX2),
    ("an intervention, AVX2", "python.intervention", "stock.small", AVX2),
    ("the verdict and the evidence, AVX2", "python.verdict", "stock.small", AVX2),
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
            environment = (
                os.environ
                | {"CMQR_CACHE": tempfile.mkdtemp(dir=folder)}
                | (AVX2 if limited else {})
            )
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
