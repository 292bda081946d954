"""Throughput of extraction, training and inference on the device at hand.

python benchmarks/gpu.py --questions FILE --videos DIR
"""

import argparse
import tempfile
import time
from functools import partial
from pathlib import Path

import torch

import cmqr
from cmqr.data.examples import Examples
from cmqr.data.folder import VideoFolder
from cmqr.data.locating import locate
from cmqr.features.backbone import Backbone
from cmqr.features.extraction import extract
from cmqr.support.hardware import describe
from cmqr.support.progress import silent
from cmqr.training.curriculum import Curriculum
from cmqr.training.loop import Trainer
from cmqr.training.presets import load_preset
from cmqr.training.run import make_accelerator
from cmqr.training.start import start_network


def per_second(count, work):
    start = time.perf_counter()
    work()
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return count / (time.perf_counter() - start)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--questions", type=Path, required=True)
    parser.add_argument("--videos", type=Path, required=True)
    parser.add_argument("--checkpoint", default="default")
    arguments = parser.parse_args()
    questions, library = cmqr.read_questions(arguments.questions), VideoFolder([arguments.videos])
    model = cmqr.load(arguments.checkpoint)
    config = model.checkpoint.config
    preset = load_preset("light").model_copy(
        update={"backbone": config.backbone.model_copy(update={"scene_reader": None})}
    )
    model.backbone.load()
    print(describe(model.device))

    sources = locate(questions, library)[0]
    first = next(iter(sources.values()))
    model.backbone.encode(first.frames(preset.backbone.sampling))
    with tempfile.TemporaryDirectory() as empty:
        fresh = Backbone(preset.backbone, root=Path(empty))
        print(
            f"extraction: {per_second(len(sources), lambda: extract(sources, fresh)):.1f} videos/s"
        )

    examples = Examples(questions, library, model.backbone)
    trainer = Trainer(
        *start_network(preset, examples, None, silent),
        Curriculum(examples),
        preset.training,
        make_accelerator(preset),
    )
    trainer.train_epoch(0, [], silent)
    rate = per_second(len(trainer.usable), lambda: trainer.train_epoch(1, [], silent))
    print(f"training: {rate:.0f} questions/s")
    answer = partial(model.answer_examples, examples)
    answer()
    print(f"evaluation: {per_second(len(examples), answer):.0f} questions/s")
    model.explain(first, "what is this?")
    asked = [f"{question.text} now" for question in questions[:30]]
    rate = per_second(len(asked), lambda: [model.explain(first, q) for q in asked])
    print(f"explanation: {rate:.1f} new questions/s")


if __name__ == "__main__":
    main()
