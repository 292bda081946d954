"""What an audit finds."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from pydantic import TypeAdapter

from cmqr.evaluation.intervals import Estimate, mean, share
from cmqr.evaluation.latex import UNDER, to_latex
from cmqr.evaluation.tables import set_apart
from cmqr.support.tables import Table

ABOUT = (
    "checkpoint",
    "dataset",
    "count",
    "videos",
    "accuracy",
    "no_video_accuracy",
    "trained_on",
    "unreadable",
)
"""The figures of an evaluation that an audit repeats."""


@dataclass(frozen=True)
class Finding:
    name: str
    method: str
    count: int
    """How many questions or trials it rests on."""
    figure: Estimate
    controls: dict[str, Estimate] = field(default_factory=dict)
    chance: float | None = None
    form: str = ".1%"
    """How to print it."""
    differences: dict[str, Estimate] = field(default_factory=dict)
    """The model minus each control, question by question, so that what they share cancels."""


def compared(
    name: str,
    method: str,
    values: ArrayLike,
    controls: Mapping[str, ArrayLike],
    videos: ArrayLike,
    chance: float | None = None,
    form: str = ".1%",
    shares: bool = True,
) -> Finding:
    """A mean beside its controls, which were measured on the same questions.

    `shares` says that the values can only lie from 0 to 1.
    """
    estimate = share if shares else mean
    own = np.asarray(values, float)
    others = {label: np.asarray(each, float) for label, each in controls.items()}
    return Finding(
        name,
        method,
        len(own),
        estimate(own, videos),
        {label: estimate(each, videos) for label, each in others.items()},
        chance,
        form,
        {label: mean(own - each, videos) for label, each in others.items()},
    )


@dataclass(frozen=True)
class Curve:
    """The answer's mean probability as units are removed, or put back, in one order."""

    unit: str
    direction: str
    order: str
    fractions: list[float]
    probabilities: list[float]


@dataclass(frozen=True)
class Audit:
    about: dict[str, Any]
    findings: list[Finding]
    curves: list[Curve]
    calibration: list[dict[str, float]]
    skipped: list[str]
    """A sentence for each test that this model or data set does not allow."""

    def value(self, name: str) -> float | None:
        return next((each.figure.value for each in self.findings if each.name == name), None)

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Audit:
        return TypeAdapter(cls).validate_python(stored | {"about": stored})

    def to_latex(self) -> str:
        return to_latex([_paper_table(self)])

    def to_dict(self) -> dict[str, Any]:
        parts = asdict(self)
        return {
            **parts.pop("about"),
            "needle": self.value("needle"),
            "pointing": self.value("pointing"),
            **parts,
        }


def audit_table(audit: Audit) -> Table:
    rows: list[tuple[str, ...]] = []
    for finding in audit.findings:
        gaps = {
            name: f"; the model minus this, {each.text('+' + finding.form)}"
            for name, each in finding.differences.items()
        }
        controls = [
            f"{name}: {each.text(finding.form)}{gaps.get(name, '')}"
            for name, each in finding.controls.items()
        ]
        chance = [] if finding.chance is None else [f"chance: {finding.chance:{finding.form}}"]
        rows.append(
            (
                finding.name,
                f"{finding.count:,}",
                finding.figure.text(finding.form),
                "\n".join(controls + chance),
            )
        )
    title = f"Audit of {audit.about['checkpoint']} on {audit.about['dataset']}"
    note = " ".join([*set_apart(audit.about), *audit.skipped])
    return Table(title, ("test", "n", "model (95% interval)", "controls"), rows, note)


def _paper_table(audit: Audit) -> Table:
    """Each control has a row of its own, as a page is too narrow for them beside the test."""
    rows: list[tuple[str, ...]] = []
    for each in audit.findings:
        rows.append((each.name, f"{each.count:,}", each.figure.text(each.form), ""))
        for name, control in each.controls.items():
            gap = each.differences[name].text("+" + each.form) if name in each.differences else ""
            rows.append((UNDER + name, "", control.text(each.form), gap))
        if each.chance is not None:
            rows.append((UNDER + "chance", "", f"{each.chance:{each.form}}", ""))
    columns = "test, and its controls", "n", "with 95% interval", "the model minus this"
    return replace(audit_table(audit), columns=columns, rows=rows)
