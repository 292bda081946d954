"""Every figure about a run. The terminal, the report and the page all show these."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from cmqr.evaluation import intervals
from cmqr.evaluation.calibration import BINS, calibration_error, confidence_bin
from cmqr.evaluation.run import Run
from cmqr.evaluation.slices import Members, slice_table, worst_slices
from cmqr.text import normalise_answer, split_words

TABLES = ("type", "first word", "answer frequency", "video length")
MOST_ROWS = 24
CONFUSIONS = 12
FREQUENCIES = ("outside the answer list", "10 commonest", "11th to 100th", "rarer")
LENGTHS = ("still image", "under 10 s", "10 to 15 s", "15 to 30 s", "30 s to 2 min", "over 2 min")


def grouped(labels: Iterable[Iterable[str]]) -> dict[str, np.ndarray]:
    """From each case's labels to each label's cases, largest first."""
    members = defaultdict(list)
    for position, each in enumerate(labels):
        for label in each:
            members[label].append(position)
    return {
        name: np.array(members[name])
        for name in sorted(members, key=lambda n: (-len(members[n]), n))
        if name
    }


class Analysis:
    """Videos that the checkpoint was trained on are counted apart, and are in no other figure."""

    def __init__(self, run: Run) -> None:
        self.run = run
        seen = run.cases.trained_on.to_numpy(bool)
        self.trained_on = run.cases[seen]
        self.cases = run.cases[~seen]

    @cached_property
    def dimensions(self) -> dict[str, Members]:
        cases = self.cases
        words = [split_words(question) for question in cases.question]
        frequency = np.array(FREQUENCIES)[np.digitize(cases.answer_rank, [1, 11, 101])]
        length = np.array(LENGTHS)[np.digitize(cases.duration, [1e-9, 10, 15, 30, 120])]
        single = {
            "type": cases.type,
            "first word": [each[0] for each in words],
            "answer frequency": np.where(
                cases.task == "open", frequency, "options or a count"
            ).tolist(),
            "video length": length.tolist(),
            "answer": cases.answer,
            "prediction": cases.prediction.map(normalise_answer),
            "confidence": confidence_bin(cases.confidence).astype(str).tolist(),
        }
        return {name: grouped(zip(labels)) for name, labels in single.items()} | {
            "word": grouped(map(set, words))
        }

    def tagged(self, tags: Mapping[str, Iterable[str]]) -> Members:
        return grouped(tags.get(case, ()) for case in self.cases.case.tolist())

    @cached_property
    def headline(self) -> dict[str, Any]:
        cases, seen, run = self.cases, self.trained_on, self.run
        figures: dict[str, Any] = {
            "checkpoint": run.checkpoint,
            "dataset": run.dataset,
            "count": len(cases),
            "videos": cases.content.nunique(),
        }
        counted = cases.dropna(subset="squared_error")
        for name, rows, column in (
            ("accuracy", cases, "correct"),
            ("no_video_accuracy", cases, "no_video_correct"),
            ("count_mse", counted, "squared_error"),
        ):
            found = intervals.mean(rows[column], rows.content) if len(rows) else None
            figures |= {
                name: found and found.value,
                f"{name}_interval": found and [found.low, found.high],
            }
        return figures | {
            "trained_on": {
                "count": len(seen),
                "videos": seen.content.nunique(),
                "accuracy": float(seen.correct.mean()) if len(seen) else None,
            },
            "unreadable": run.unreadable,
            "unreadable_questions": sum(each["questions"] for each in run.unreadable),
        }

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What `cmqr evaluate --json` prints."""
        cases, dimensions = self.cases, self.dimensions
        searchable = {name: dimensions[name] for name in (*TABLES, "answer", "word")}
        weak, searched = worst_slices(cases, searchable)
        wrong = cases[cases.correct == 0]
        pairs = (
            wrong.groupby(["answer", wrong.prediction.map(normalise_answer)])
            .size()
            .nlargest(CONFUSIONS)
        )
        error = (
            calibration_error(cases.confidence, cases.correct, cases.content)
            if len(cases)
            else None
        )
        return self.headline | {
            "slices": {name: self.table(dimensions[name]) for name in TABLES},
            "worst_slices": [asdict(each) for each in weak],
            "slices_searched": searched,
            "confusions": [
                {"answer": a, "prediction": p, "count": int(n)} for (a, p), n in pairs.items()
            ],
            "calibration_error": error and asdict(error),
            "calibration": [
                {
                    "bin": number,
                    "count": len(rows),
                    "confidence": float(cases.confidence.iloc[rows].mean()),
                    "accuracy": float(cases.correct.iloc[rows].mean()),
                }
                for number in range(BINS)
                if (rows := dimensions["confidence"].get(str(number))) is not None
            ],
            "right_without_video": int(((cases.correct > 0) & (cases.no_video_correct > 0)).sum()),
        }

    def table(self, members: Members) -> list[dict[str, Any]]:
        return [
            asdict(row) for row in slice_table(self.cases, dict(list(members.items())[:MOST_ROWS]))
        ]

    def against(self, other: "Analysis") -> pd.DataFrame:
        """The cases that both answered and neither trained on, with the other's columns added."""
        theirs = other.cases.drop_duplicates("case").set_index("case")[["prediction", "correct"]]
        return self.cases.join(theirs.add_prefix("other_"), on="case", how="inner")

    def compare(self, other: "Analysis") -> dict[str, Any]:
        """What `other` fixes and breaks, with a paired test over videos."""
        both = self.against(other)
        gain = both.other_correct - both.correct
        return {
            "checkpoint": other.run.checkpoint,
            "count": len(both),
            "fixes": int((gain > 0).sum()),
            "breaks": int((gain < 0).sum()),
            "difference": asdict(intervals.mean(gain, both.content)) if len(both) else None,
            "p_value": intervals.paired_p_value(gain, both.content),
        }
