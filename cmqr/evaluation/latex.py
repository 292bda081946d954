"""Tables as LaTeX. They need the booktabs package, and nothing else."""

import re
from collections.abc import Iterable

from cmqr.evaluation.tables import Table
from cmqr.support.printable import printable

ESCAPES = str.maketrans(
    {mark: "\\" + mark for mark in "&%$#_{}"}
    | {mark: "{" + mark + "}" for mark in "[]*"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {"“": "``", "”": "''", "’": "'", "×": r"$\times$", "−": "$-$"}
)
MINUS = re.compile(r"(?<![^\s(])-(?=\d)")
LONG = 40
"""Characters. A column with a longer cell wraps."""


def to_latex(tables: Iterable[Table]) -> str:
    return "% Needs \\usepackage{booktabs}.\n" + "\n".join(map(_table, tables))


def _text(text: str) -> str:
    lines = (MINUS.sub("−", printable(line)).translate(ESCAPES) for line in text.split("\n"))
    return "; ".join(lines)


def _table(table: Table) -> str:
    columns = [[row[i] for row in table.rows] for i in range(len(table.columns))]
    long = [any(len(cell) > LONG for cell in cells) for cells in columns]
    kinds = [
        f"p{{{0.5 / sum(long):.2f}\\linewidth}}"
        if wraps
        else "lr"[all(re.match(r"[-+]?\d|$", cell) for cell in cells)]
        for cells, wraps in zip(columns, long, strict=True)
    ]
    head, *rows = (" & ".join(map(_text, row)) + r" \\" for row in (table.columns, *table.rows))
    lines = [
        r"\begin{table}[htbp]",
        r"\centering\small",
        rf"\caption{{{_text(f'{table.title}. {table.note}'.strip())}}}",
        rf"\begin{{tabular}}{{{''.join(kinds)}}}",
        *(r"\toprule", head, r"\midrule", *rows, r"\bottomrule"),
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"
