"""Evaluations and audits as rows of text, for the terminal and for reports alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from cmqr.evaluation.intervals import Estimate

if TYPE_CHECKING:
    from cmqr.evaluation.audit import Audit


@dataclass(frozen=True)
class Table:
    title: str
    columns: tuple[str, ...]
    rows: Sequence[tuple[str, ...]]
    note: str = ""


def _questions_on(questions: int, videos: int) -> str:
    return (
        f"{questions:,} question{'s' * (questions != 1)} on {videos:,} video{'s' * (videos != 1)}"
    )


def set_apart(about: dict[str, Any]) -> list[str]:
    """Sentences on what the figures leave out."""
    seen, lost, notes = about["trained_on"], about["unreadable"], []
    if seen["count"]:
        notes.append(
            f"Left out: {_questions_on(seen['count'], seen['videos'])} that this checkpoint "
            f"was trained on. It gets {seen['accuracy']:.1%} of those."
        )
    if lost:
        questions = sum(each["questions"] for each in lost)
        notes.append(f"Not scored: {_questions_on(questions, len(lost))} that could not be read.")
    return notes


def unreadable_table(unreadable: list[dict[str, Any]]) -> Table:
    return Table(
        "Missing or unreadable", ("video", "cause"), [(e["video"], e["cause"]) for e in unreadable]
    )


def _slice_cells(row: dict[str, Any]) -> tuple[str, ...]:
    return (
        f"{row['count']:,}",
        Estimate(**row["accuracy"]).text(),
        f"{row['no_video_accuracy']:.1%}",
    )


def evaluation_tables(summary: dict[str, Any]) -> list[Table]:
    headline = [
        (label, Estimate(summary[key], *summary[f"{key}_interval"]).text(form))
        for key, label, form in (
            ("accuracy", "accuracy", ".1%"),
            ("no_video_accuracy", "with no video", ".1%"),
            ("count_mse", "count: mean squared error", ".2f"),
        )
        if summary[key] is not None
    ]
    if summary["calibration_error"]:
        headline.append(("calibration error", Estimate(**summary["calibration_error"]).text(".3f")))
    title = f"{summary['checkpoint']} on {summary['dataset']}"
    asked = ("questions", f"{summary['count']:,} on {summary['videos']:,} videos")
    columns = "questions", "accuracy", "no video"
    tables = [
        Table(title, ("", "with 95% interval"), [asked, *headline], " ".join(set_apart(summary))),
        *(
            Table(
                f"By {name}", (name, *columns), [(row["name"], *_slice_cells(row)) for row in rows]
            )
            for name, rows in summary["slices"].items()
        ),
        Table(
            "Worst slices",
            ("slice", *columns, "the rest", "p"),
            [
                (
                    f"{w['dimension']}: {w['slice']['name']}",
                    *_slice_cells(w["slice"]),
                    f"{w['rest']:.1%}",
                    f"{w['p_value']:.2g}",
                )
                for w in summary["worst_slices"]
            ],
            f"p is corrected for the {summary['slices_searched']} slices searched.",
        ),
        Table(
            "Most frequent confusions",
            ("right answer", "prediction", "times"),
            [
                (each["answer"], each["prediction"], str(each["count"]))
                for each in summary["confusions"]
            ],
        ),
        Table(
            "Calibration",
            ("mean probability", "questions", "accuracy"),
            [
                (f"{b['confidence']:.1%}", f"{b['count']:,}", f"{b['accuracy']:.1%}")
                for b in summary["calibration"]
            ],
        ),
        unreadable_table(summary["unreadable"]),
    ]
    if causes := summary.get("causes"):
        rows = [(each["name"], f"{each['count']:,}", each["meaning"]) for each in causes["counts"]]
        tables.append(
            Table(
                "Causes of errors (automatic)", ("cause", "errors", "test"), rows, luck_note(causes)
            )
        )
    if (other := summary.get("comparison")) and other["difference"]:
        cells = (
            f"{other['fixes']:,}",
            f"{other['breaks']:,}",
            Estimate(**other["difference"]).text("+.1%"),
            f"{other['p_value']:.3f}",
        )
        tables.append(
            Table(
                f"{other['checkpoint']}, compared",
                ("fixes", "breaks", "accuracy", "paired p"),
                [cells],
            )
        )
    return [table for table in tables if table.rows]


def luck_note(causes: dict[str, Any]) -> str:
    if not causes["searched"]:
        return ""
    return (
        f"Of {causes['searched']:,} errors searched, "
        f"some scene gives the right answer in {causes['right_answer_rate']:.0%}, "
        f"and an equally likely wrong answer in {causes['matched_wrong_answer_rate']:.0%}. "
        "Only the gap is more than luck."
    )


def audit_table(audit: "Audit") -> Table:
    rows: list[tuple[str, ...]] = []
    for finding in audit.findings:
        controls = [f"{name}: {each.text(finding.form)}" for name, each in finding.controls.items()]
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
