"""Prints results for people. Users' text is never read as markup, nor obeyed as a control."""

from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console
from rich.table import Table as RichTable

from cmqr.support.printable import printable, printable_lines
from cmqr.support.tables import Table, unreadable_table

if TYPE_CHECKING:
    from cmqr.audit import Audit


def print_tables(*tables: Table) -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    for table in tables:
        drawn = RichTable(*map(printable, table.columns), box=box.SIMPLE_HEAD, show_edge=False)
        for column in drawn.columns:
            column.overflow = "fold"
        for row in table.rows:
            drawn.add_row(*map(printable_lines, row))
        console.print(printable(table.title), style="bold")
        console.print(drawn)
        note = table.note + " --json and --report have all." * table.shortened
        console.print(printable_lines(note) + "\n" * bool(note))


def print_evaluation(summary: dict[str, Any]) -> None:
    from cmqr.evaluation.tables import evaluation_tables

    print_tables(*evaluation_tables(summary))


def print_audit(audit: Audit) -> None:
    from cmqr.audit.findings import audit_table

    print_tables(audit_table(audit))
    print_unreadable(audit.about["unreadable"])


def print_unreadable(unreadable: list[dict[str, Any]]) -> None:
    if unreadable:
        print_tables(unreadable_table(unreadable))


def print_training(record: dict[str, Any]) -> None:
    print_unreadable(
        [{"video": name, "cause": cause} for name, cause in record["unreadable"].items()]
    )
    metric, shared = record["validation_metric"], record["validation_videos_also_trained_on"]
    rows: list[tuple[str, ...]] = [
        (str(epoch), f"{score:.3f}", "kept" * (epoch == record["best_epoch"]))
        for epoch, score in enumerate(record["validation_by_epoch"], 1)
    ]
    if (start := record["validation_at_start"]) is not None:
        rows.insert(0, ("start", f"{start:.3f}", "kept" * (record["best_epoch"] == 0)))
    note = (
        f"{shared} validation videos are also training videos, so these figures flatter the model. "
        * bool(shared)
    )
    if record["best_epoch"] == 0:
        note += f"Every epoch did worse than {record['parent']}, so its weights were kept. "
    note += f"Look inside it with: cmqr app --checkpoint {record['checkpoint']}"
    print_tables(
        Table(
            f"Trained on {record['questions']:,} questions",
            ("epoch", f"validation {metric}", ""),
            rows,
            note,
        )
    )
