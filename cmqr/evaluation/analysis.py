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
from cmqr.evaluation.coverage import coverage
from cmqr.evaluation.run import Run
from cmqr.evaluation.slices import Members, slice_table, worst_slices
from cmqr.support.text import normalise_answer, split_words

TABLES = ("type", "first word", "answer frequency", "answer list", "video length", "caution")
AFTER_ANSWERING = {"caution"}
"""Slices that the model makes itself. Its doubts are no finding about where it is weak."""
COMPARED = ("prediction", "correct", "confidence", "no_video_prediction", "no_video_correct")
CONFUSIONS = 12
FREQUENCIES = ("once", "2 to 9 times", "10 to 99 times", "100 times or more")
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
        """Those that the run's columns allow."""
        cases = self.cases
        words = [split_words(question) for question in cases.question]
        times = cases.answer.map(cases.answer.value_counts())
        frequency = np.array(FREQUENCIES)[np.digitize(times, [2, 10, 100])]
        listed = np.where(cases.answer_rank > 0, "in the list", "outside the list")
        single = {
            "first word": [each[0] for each in words],
            "answer frequency": frequency.tolist(),
            "answer": cases.answer.tolist(),
            "prediction": cases.prediction.map(normalise_answer).tolist(),
        }
        if cases.answer_rank.notna().all():
            kinds = np.where(cases.task == "open", listed, "options or a count")
            single["answer list"] = kinds.tolist()
        if cases.duration.notna().all():
            seconds = [
                min(span[1] or whole, whole) - min(span[0], whole) if span else whole
                for span, whole in zip(cases.span.tolist(), cases.duration.tolist(), strict=True)
            ]
            lengths = np.array(LENGTHS)[np.digitize(seconds, [1e-9, 10, 15, 30, 120])]
            single["video length"] = lengths.tolist()
        bins = confidence_bin(cases.confidence.fillna(-1)).tolist()
        found: dict[str, Members] = {name: grouped(zip(each)) for name, each in single.items()}
        found |= {
            "type": grouped([name] if name else [] for name in cases.type.tolist()),
            "word": grouped(map(set, words)),
            "confidence": grouped([str(each)] if each >= 0 else [] for each in bins),
        }
        if cases.cautions.notna().all():
            found["caution"] = grouped(set(kinds) or {"none"} for kinds in cases.cautions)
        return found

    def tagged(self, tags: Mapping[str, Iterable[str]]) -> Members:
        return grouped(tags.get(case, ()) for case in self.cases.case.tolist())

    @cached_property
    def headline(self) -> dict[str, Any]:
        cases, seen, run = self.cases, self.trained_on, self.run
        figures: dict[str, Any] = {
            "checkpoint": run.checkpoint,
            "dataset": run.dataset,
            "count": len(cases),
            "videos": cases.whole_video.nunique(),
        }
        counted = cases.dropna(subset="squared_error")
        for name, rows, column, estimate in (
            ("accuracy", cases, "correct", intervals.share),
            (
                "no_video_accuracy",
                cases.dropna(subset="no_video_correct"),
                "no_video_correct",
                intervals.share,
            ),
            ("count_mse", counted, "squared_error", intervals.mean_size),
        ):
            found = estimate(rows[column], rows.whole_video) if len(rows) else None
            figures |= {
                name: found and found.value,
                f"{name}_interval": found and [found.low, found.high],
            }
        return figures | {
            "trained_on": {
                "count": len(seen),
                "videos": seen.whole_video.nunique(),
                "accuracy": float(seen.correct.mean()) if len(seen) else None,
            },
            "scoring": run.scoring,
            "remarks": list(run.remarks),
            "matching": run.matching,
            "with_confidence": int(cases.confidence.count()),
            "with_no_video": int(cases.no_video_correct.count()),
            "unreadable": run.unreadable,
            "unreadable_questions": sum(each["questions"] for each in run.unreadable),
        }

    @cached_property
    def summary(self) -> dict[str, Any]:
        """Every figure that needs only the run."""
        cases, dimensions = self.cases, self.dimensions
        searchable = {
            name: dimensions[name]
            for name in (*TABLES, "answer", "word")
            if name in dimensions and name not in AFTER_ANSWERING
        }
        weak, searched = worst_slices(cases, searchable)
        wrong = cases[cases.correct == 0]
        pairs = (
            wrong.groupby(["answer", wrong.prediction.map(normalise_answer)])
            .size()
            .nlargest(CONFUSIONS)
        )
        sure = cases.dropna(subset="confidence")
        error = (
            calibration_error(sure.confidence, sure.correct, sure.whole_video)
            if len(sure)
            else None
        )
        return self.headline | {
            "slices": {name: self.table(dimensions[name]) for name in TABLES if name in dimensions},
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
            "coverage": coverage(sure),
            "right_without_video": int(((cases.correct > 0) & (cases.no_video_correct > 0)).sum()),
        }

    def figures(
        self, tags: Mapping[str, Iterable[str]], trouble: str = "", other: Analysis | None = None
    ) -> dict[str, Any]:
        """The summary, with a table of the tags, or the `trouble` that there was with them.

        Beside `other`, the whole and every slice gain a `comparison`.
        """
        members = self.dimensions | {"tag": self.tagged(tags)}
        slices = self.summary["slices"] | {"tag": self.table(members["tag"])}
        found = self.summary | {"slices": slices, "tags_trouble": trouble or None}
        if other is None:
            return found
        theirs = self.against(other).other_correct.reindex(self.cases.index).to_numpy(float)
        own, videos = self.cases.correct.to_numpy(), pd.factorize(self.cases.whole_video)[0]

        def paired(dimension: str, row: dict[str, Any]) -> dict[str, Any]:
            rows = members[dimension][row["name"]]
            rows = rows[~np.isnan(theirs[rows])]
            return row | {"comparison": _paired(own[rows], theirs[rows], videos[rows])}

        return found | {
            "slices": {name: [paired(name, row) for row in rows] for name, rows in slices.items()},
            "worst_slices": [
                each | {"slice": paired(each["dimension"], each["slice"])}
                for each in self.summary["worst_slices"]
            ],
            "comparison": self.compare(other),
        }

    def table(self, members: Members) -> list[dict[str, Any]]:
        return [asdict(row) for row in slice_table(self.cases, members)]

    def against(self, other: Analysis) -> pd.DataFrame:
        """The cases that both answered and neither trained on, with the other's columns added."""
        theirs = other.cases.set_index("case")[list(COMPARED)]
        keys = [other.run.keys.find(key) for key in self.cases.case.tolist()]
        both = theirs.reindex(keys).set_axis(self.cases.index).add_prefix("other_")
        return self.cases.join(both.dropna(subset="other_correct"), how="inner")

    def beside(self, other: Analysis, cases: pd.DataFrame) -> pd.DataFrame:
        """Some of the run's cases, with the other's columns where the two can be compared."""
        both = self.against(other)
        return cases.join(both[[f"other_{name}" for name in COMPARED]]).assign(
            other_checkpoint=other.run.checkpoint, compared=cases.index.isin(both.index)
        )

    def compare(self, other: Analysis) -> dict[str, Any]:
        """Both accuracies on the cases that they share, and what `other` fixes and breaks."""
        both = self.against(other)
        gain, videos = both.other_correct - both.correct, both.whole_video
        return {
            "checkpoint": other.run.checkpoint,
            "videos": videos.nunique(),
            "left_out": len(self.cases) - len(both),
            "fixes": int((gain > 0).sum()),
            "breaks": int((gain < 0).sum()),
            "p_value": intervals.paired_p_value(gain, videos) if len(both) else None,
            "remarks": list(other.run.remarks),
            "matching": other.run.matching,
        } | _paired(both.correct.to_numpy(), both.other_correct.to_numpy(float), videos.to_numpy())


def _paired(own: np.ndarray, other: np.ndarray, videos: np.ndarray) -> dict[str, Any]:
    """Two models' credit on the same questions. The difference is the other's gain."""
    estimates = {
        "accuracy": (intervals.share, own),
        "other_accuracy": (intervals.share, other),
        "difference": (intervals.mean, other - own),
    }
    return {"count": len(own)} | {
        name: asdict(estimate(values, videos).within(-1, 1)) if len(own) else None
        for name, (estimate, values) in estimates.items()
    }
