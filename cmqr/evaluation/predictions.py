"""A run from a file of predictions. It opens no video and no model."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from cmqr.data.folder import without_extension
from cmqr.data.predictions import read_predictions
from cmqr.data.question import Question
from cmqr.evaluation.keys import keys_of
from cmqr.evaluation.run import Run, case_table
from cmqr.support.bulk import without_collection


@without_collection()
def predictions_run(path: Path, questions: Sequence[Question], dataset: str, name: str) -> Run:
    found = read_predictions(path, questions)
    numbers, keys = sorted(found.by_question), keys_of(questions)
    answered = [questions[number] for number in numbers]
    answers, confidence, blind = zip(*map(found.by_question.__getitem__, numbers), strict=True)
    cases = case_table(
        answered,
        answers,
        confidence,
        blind,
        cautions=None,
        task=["choice" if each.options else "open" for each in answered],
        answer_rank=np.nan,
        duration=np.nan,
        trained_on=False,
        content="",
        whole_video=[without_extension(each.video) for each in answered],
        case=[keys[number] for number in numbers],
    )
    matching = {
        "column": found.column,
        "by": found.matched_by,
        "matched": len(numbers),
        "empty": answers.count(""),
        "unmatched": found.unmatched,
        "missing": [
            f"“{each.id}”, “{each.video}”, “{each.text}”"
            for number, each in enumerate(questions)
            if number not in found.by_question
        ],
    }
    return Run(name, dataset, cases, [], matching=matching)
