"""Evaluations as rows of text, for the terminal and for reports alike."""

from collections.abc import Iterator, Sequence
from typing import Any

from cmqr.evaluation.intervals import FEWEST_VIDEOS, Estimate
from cmqr.evaluation.scoring import RULES
from cmqr.support.tables import Table, unreadable_table
from cmqr.support.text import counted

TERMINAL_ROWS = 24
SLICE_NOTES = {
    "answer frequency": "How often the right answer occurs among these questions.",
    "answer list": "Whether a right answer is in the list that the model was trained with.",
    "caution": "What the model said of its own answer. One answer can have several cautions.",
}


def _questions_on(questions: int, videos: int) -> str:
    return f"{counted(questions, 'question')} on {counted(videos, 'video')}"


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


def model_notes(about: dict[str, Any]) -> list[str]:
    """How a model was asked, or how its file of predictions was paired with the questions."""
    if not (found := about["matching"]):
        return about["remarks"]
    missing, unmatched, empty = len(found["missing"]), len(found["unmatched"]), found["empty"]
    notes = [
        f"{about['checkpoint']} answers {found['matched']:,} of {found['matched'] + missing:,} "
        f"questions, in its column “{found['column']}”, matched by {found['by']}.",
        f"Missing, and not scored: {counted(missing, 'question')}." * bool(missing),
        f"Unmatched, and left out: {counted(unmatched, 'row')}." * bool(unmatched),
        f"Empty, and counted as wrong: {counted(empty, 'prediction')}." * bool(empty),
    ]
    return [*filter(None, notes), *about["remarks"]]


def summary_notes(summary: dict[str, Any]) -> list[str]:
    """Whatever a reader must know beside an evaluation's figures."""
    notes = [*set_apart(summary), *model_notes(summary)]
    for key, what in (("with_confidence", "Calibration"), ("with_no_video", "No-video accuracy")):
        if 0 < summary[key] < summary["count"]:
            notes.append(f"{what} counts only the {summary[key]:,} rows that give it.")
    if (
        summary["scoring"] != "exact"
        or summary["matching"]
        or "answer list" not in summary["slices"]
    ):
        notes.append(RULES[summary["scoring"]])
    if 0 < summary["videos"] < FEWEST_VIDEOS:
        notes.append(f"There are no intervals, as those need {FEWEST_VIDEOS} videos.")
    if trouble := summary.get("tags_trouble"):
        notes.append(f"Tags are left out. {trouble}")
    return notes


def p_text(p: float) -> str:
    """Rounded down, so that a p which is under 0.05 never reads as 0.050."""
    return "p < 0.001" if p < 0.001 else f"p = {int(p * 1000) / 1000:.3f}"


class SliceColumns:
    """One model's accuracy beside its no-video accuracy, or two models' with their difference."""

    def __init__(self, summary: dict[str, Any]) -> None:
        other = summary.get("comparison")
        self.paired, self.blind = bool(other and other["count"]), summary["with_no_video"] > 0
        self.names = ("questions", "accuracy", *["no video"] * self.blind)
        if other and self.paired:
            self.names = "questions", summary["checkpoint"], other["checkpoint"], "difference"

    def cells(self, row: dict[str, Any]) -> tuple[str, ...]:
        if not self.paired:
            blind = "" if row["no_video_accuracy"] is None else f"{row['no_video_accuracy']:.1%}"
            return f"{row['count']:,}", Estimate(**row["accuracy"]).text(), *[blind] * self.blind
        if not (both := row["comparison"])["count"]:
            return "0", "", "", ""
        accuracies = (f"{both[name]['value']:.1%}" for name in ("accuracy", "other_accuracy"))
        return f"{both['count']:,}", *accuracies, _points(both["difference"])


def _cut(rows: Sequence[Any], most: int | None, which: str) -> str:
    if most is None or len(rows) <= most:
        return ""
    return f"These are the {most} {which} of {len(rows):,}."


def _slice_table(
    name: str, rows: list[dict[str, Any]], columns: SliceColumns, most: int | None
) -> Table:
    note = f"{SLICE_NOTES.get(name, '')} {_cut(rows, most, 'largest')}".strip()
    cells = [(row["name"], *columns.cells(row)) for row in rows[:most]]
    return Table(f"By {name}", (name, *columns.names), cells, note, len(cells) < len(rows))


def _matching_tables(about: dict[str, Any] | None, most: int | None) -> Iterator[Table]:
    if about and about["matching"]:
        for key, title, column in (
            ("missing", "Questions that are missing from", "id, video and question"),
            ("unmatched", "Rows that match no question in", "row"),
        ):
            rows = about["matching"][key]
            cells, note = [(each,) for each in rows[:most]], _cut(rows, most, "first")
            yield Table(f"{title} {about['checkpoint']}", (column,), cells, note, bool(note))


def evaluation_tables(
    summary: dict[str, Any], most_rows: int | None = TERMINAL_ROWS
) -> list[Table]:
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
    asked = ("questions", f"{summary['count']:,} on {counted(summary['videos'], 'video')}")
    columns = SliceColumns(summary)
    tables = [
        Table(
            title, ("", "with 95% interval"), [asked, *headline], " ".join(summary_notes(summary))
        ),
        *(_slice_table(name, rows, columns, most_rows) for name, rows in summary["slices"].items()),
        Table(
            "Worst slices",
            ("slice", *columns.names, "the rest", ""),
            [
                (
                    f"{w['dimension']}: {w['slice']['name']}",
                    *columns.cells(w["slice"]),
                    f"{w['rest']:.1%}",
                    p_text(w["p_value"]),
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
        *_matching_tables(summary, most_rows),
        *_matching_tables(summary.get("comparison"), most_rows),
    ]
    if causes := summary.get("causes"):
        rows = [(each["name"], f"{each['count']:,}", each["meaning"]) for each in causes["counts"]]
        tables.append(
            Table(
                "Causes of errors (automatic)", ("cause", "errors", "test"), rows, luck_note(causes)
            )
        )
    if summary.get("comparison"):
        tables.append(_comparison_table(summary))
    return [table for table in tables if table.rows]


def _points(difference: dict[str, Any]) -> str:
    scaled = {name: each and 100 * each for name, each in difference.items()}
    value, *spread = Estimate(**scaled).text("+.1f").split(" ", 1)
    return " ".join([value, "points", *spread])


def _comparison_table(summary: dict[str, Any]) -> Table:
    other = summary["comparison"]
    rows = [("compared on", _questions_on(other["count"], other["videos"]))]
    if other["count"]:
        rows += [
            (summary["checkpoint"], Estimate(**other["accuracy"]).text()),
            (other["checkpoint"], Estimate(**other["other_accuracy"]).text()),
            ("difference", _points(other["difference"])),
            ("fixes", f"{other['fixes']:,}"),
            ("breaks", f"{other['breaks']:,}"),
        ]
    title = f"{other['checkpoint']}, compared with {summary['checkpoint']}"
    return Table(title, ("", "with 95% interval"), rows, comparison_note(other))


def comparison_note(other: dict[str, Any]) -> str:
    notes = []
    if (p := other["p_value"]) is not None:
        verdict = "more than chance" if p < 0.05 else "within chance"
        notes.append(f"The difference is {verdict} (paired {p_text(p)}).")
    elif other["count"]:
        notes.append(f"Testing the difference needs {FEWEST_VIDEOS} videos.")
    if other["left_out"]:
        notes.append(
            f"Of the {other['count'] + other['left_out']:,} questions, {other['left_out']:,} "
            f"cannot be compared: {other['checkpoint']} was trained on their videos, "
            "or was not asked them."
        )
    return " ".join([*notes, *model_notes(other)])


def luck_note(causes: dict[str, Any]) -> str:
    if not causes["searched"]:
        return ""
    gap = causes["gap"]
    if gap["low"] is None:
        verdict = "There are too few videos to tell that from luck."
    elif gap["low"] > 0:
        verdict = f"The gap, {_points(gap)}, is more than luck."
    else:
        verdict = "That does not show that other clips help more than luck would."
    return (
        f"Of {causes['searched']:,} errors searched, "
        f"some clips give a right answer in {causes['right_answer_rate']:.0%}, "
        f"and an equally likely wrong answer in {causes['matched_wrong_answer_rate']:.0%}. "
        f"{verdict}"
    )
