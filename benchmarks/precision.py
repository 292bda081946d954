"""Checks the fast backbones against plain fp32.

python benchmarks/precision.py --questions FILE --videos DIR
"""

import argparse
import multiprocessing
import os
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import cmqr
from cmqr.audit.pointing import pointing_test
from cmqr.audit.when import needle_test
from cmqr.data.examples import Examples
from cmqr.data.folder import VideoFolder
from cmqr.evaluation.run import run_of
from cmqr.support.hardware import describe
from cmqr.support.progress import silent


def measure(arguments, environment):
    os.environ |= environment
    model, questions = cmqr.load(), cmqr.read_questions(arguments.questions)
    videos = sorted({question.video for question in questions})[: arguments.most]
    asked = [question for question in questions if question.video in videos]
    examples = Examples(asked, VideoFolder([arguments.videos]), model.backbone)
    run = run_of(model.answer_examples(examples), model.name)
    needle = needle_test(model.predictor, examples)[0].figure.value
    pointing = pointing_test(model, examples, arguments.trials, silent).figure.value
    print(f"{describe(model.device, model.backbone.int8)}, {len(asked)} questions:", end=" ")
    print(f"accuracy {run.cases.correct.mean():.2%}, needle {needle:.1%}, pointing {pointing:.1%}")
    return run.cases.prediction


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--questions", type=Path, required=True)
    parser.add_argument("--videos", type=Path, required=True)
    parser.add_argument("--most", type=int, help="use only this many videos")
    parser.add_argument("--trials", type=int, default=200)
    arguments, answers = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as empty:
        for environment in ({}, {"CMQR_PRECISION": "fp32", "CMQR_CACHE": empty}):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                answers.append(pool.submit(measure, arguments, environment).result())
    print(f"the same answer to {(answers[0] == answers[1]).mean():.1%} of the questions")


if __name__ == "__main__":
    main()
