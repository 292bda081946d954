"""How time and memory grow with the data.

    python benchmarks/scale.py errors      the Errors page, up to 75,000 questions
    python benchmarks/scale.py training    10,000 videos and 250,000 questions
    python benchmarks/scale.py predictions 100,000 predictions, beside a saved run of as many

All use random stand-ins of the real size, since only size matters here.
"""

import os
import resource
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from cmqr.data.things import THINGS


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def random_cases(count):
    rng = np.random.default_rng(0)
    things = lambda: rng.choice(THINGS, count)  # noqa: E731
    videos = [f"video{n // 25}" for n in range(count)]
    asked = zip(rng.choice(["what", "who", "how"], count), things(), things(), strict=True)
    text = {
        "question": [f"{a} is the {b} near the {c}" for a, b, c in asked],
        "answer": things(),
        "prediction": things(),
    }
    scores = {name: (rng.random(count) < 0.3) * 1.0 for name in ("correct", "no_video_correct")}
    keys = {
        "id": np.arange(count).astype(str),
        "video": videos,
        "content": videos,
        "whole_video": videos,
        "case": np.arange(count).astype(str),
    }
    numbers = {
        "confidence": rng.random(count),
        "answer_rank": rng.integers(200, size=count),
        "duration": 30 * rng.random(count),
    }
    fixed = {
        "type": "what",
        "task": "open",
        "trained_on": False,
        "squared_error": np.nan,
        "no_video_prediction": "man",
    }
    lists = {
        "options": [[]] * count,
        "cautions": [[]] * count,
        "answers": [[answer] for answer in text["answer"]],
        "span": None,
    }
    return pd.DataFrame(keys | text | scores | numbers | fixed | lists)


def errors(_):
    from cmqr.evaluation.run import Run
    from viz.pages import errors as page
    from viz.server.datasets import Dataset, OpenRun
    from viz.server.state import AppState

    state = AppState()
    actions = {
        "filter": {"filters": {"first word": "who", "outcome": "wrong"}},
        "search": {"search": "dog near"},
        "sort": {"sort": "question"},
        "page": {"sort": "question", "page": 200},
    }
    print(
        f"| questions | open | {' | '.join(actions)} | peak MB |\n"
        f"|---|---|{'---|' * len(actions)}---|"
    )
    for count in (7_500, 25_000, 75_000):
        run = Run("model", "random", random_cases(count), [])

        def view(**parts):
            return page.View(dataset="big", checkpoint="model", **parts), state, ""

        def open_it(run=run):
            state.datasets.offered["big"] = Dataset("random", ["model"], state.models)
            state.datasets.offered["big"].opened["model"] = OpenRun(run)
            page.summary(*view())

        times = [
            seconds(open_it),
            *(
                seconds(lambda parts=parts: page.cases(*view(**parts)))
                for parts in actions.values()
            ),
        ]
        tracemalloc.start()
        open_it()
        peak = tracemalloc.get_traced_memory()[1] >> 20
        tracemalloc.stop()
        print(f"| {count:,} | {' | '.join(f'{1000 * each:.0f} ms' for each in times)} | {peak} |")


def predictions(folder):
    """From the files to the Errors page's figures, in CPU seconds."""
    from cmqr.evaluation.run import Run
    from viz.pages import errors as page
    from viz.server.state import AppState

    cases = random_cases(100_000)
    Run("model", "random", cases, []).save(folder / "run")
    asked, said = folder / "files" / "test.csv", folder / "files" / "mine.csv"
    asked.parent.mkdir()
    cases[["id", "video", "question", "answer", "type"]].to_csv(asked, index=False)
    cases[["id", "prediction", "confidence", "no_video_prediction"]].to_csv(said, index=False)
    del cases
    for name, given in (
        ("a saved run", {"runs": [folder / "run"]}),
        ("predictions", {"questions": asked, "predictions": [said]}),
    ) * 2:
        start = time.process_time()
        state = AppState(**given)
        key, dataset = next(iter(state.datasets.offered.items()))
        page.summary(page.View(dataset=key, checkpoint=dataset.checkpoints[0]), state, "")
        print(f"{name}: {time.process_time() - start:.1f} s")
        state.close()
        del state, dataset


def training(folder):
    from cmqr.data.examples import Examples
    from cmqr.data.question import Question
    from cmqr.features import encoder
    from cmqr.features.backbone import Backbone
    from cmqr.features.kinds import fetch_revision
    from cmqr.support.progress import silent
    from cmqr.training.curriculum import Curriculum
    from cmqr.training.loop import Trainer
    from cmqr.training.presets import load_preset
    from cmqr.training.run import make_accelerator
    from cmqr.training.start import start_network
    from cmqr.video import Stored

    class Random(Backbone):
        def has(self, source):
            return True

        def features(self, source):
            return template.map(lambda part: part.roll(int(source.name), -1))

    class RandomText(encoder.Encoder):
        def encode_text(self, texts):
            return list(torch.randn(len(texts), 1, 512 if "xclip" in self.name else 768))

    from cmqr.features.records import Features

    template = Features(
        *(torch.randn(8, *shape).half() for shape in ((4, 512), (512,), (768,), (49, 512)))
    )
    preset = load_preset("light")
    backbone = Random(preset.backbone, root=folder)
    for name in preset.backbone.textual:
        key = name, backbone.device, fetch_revision(name, None)
        encoder._opened[key] = RandomText(*key)
    cases = random_cases(250_000)
    asked = [
        Question(str(n), str(n // 25), f"{q} number {n % 5000}", a)
        for n, (q, a) in enumerate(zip(cases.question, cases.answer, strict=True))
    ]
    examples = Examples(asked, lambda name: Stored(name, name), backbone)
    trainer = Trainer(
        *start_network(preset, examples, None, silent),
        Curriculum(examples),
        preset.training,
        make_accelerator(preset),
    )
    # Every row is read once, as an epoch would read it; then a few real steps.
    for index in np.array_split(np.arange(len(examples)), 1000):
        examples.texts.take(index)
    for rows in np.array_split(examples.clips.rows, 200):
        examples.clips.take(rows)
    rng = np.random.default_rng(0)
    for _ in range(5):
        trainer.step(rng.choice(len(examples), 128), "open", rng, 0.5, 1e-3, 0.1)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(
        f"{len(examples.videos):,} videos, {len(examples):,} questions: peak {peak:.1f} GB, "
        "mapped pages included"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"CMQR_CACHE": scratch, "CMQR_DATA": scratch}
        {"errors": errors, "training": training, "predictions": predictions}[sys.argv[1]](
            Path(scratch)
        )
