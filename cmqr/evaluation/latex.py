"""Tables as LaTeX that fits its page. They need the booktabs package, and nothing else."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from cmqr.support.printable import printable
from cmqr.support.tables import Table

ESCAPES = str.maketrans(
    {mark: "\\" + mark for mark in "&%$#_{}"}
    | {mark: "{" + mark + "}" for mark in "[]*"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "`": r"\textasciigrave{}"}
    | {"“": "``", "”": "''", '"': "''", "‘": "`", "’": "'", "×": r"$\times$", "−": "$-$"}
    | {"≤": r"$\leq$", "≥": r"$\geq$", "\0": r"\allowbreak{}"}
)
MINUS = re.compile(r"(?<![^\s(])-(?=\d)")
LONG_WORD = re.compile(r"\S{15,}")
BREAK_AFTER = re.compile(r"([_/:]|[^\W_]{12}(?=[^\W_]{4}))")
BEYOND_PDFLATEX = re.compile(r"[^ -~£°±µÀ-ÏÑ-ÖØ-Ýß-ïñ-öø-ýÿ-ăĆ-ďĒ-ėĚ-ģŁ-ňŌ-ťŨ-űŴ-ž–—…€]+")
"""What pdfLaTeX's default fonts lack, and stop at."""

# In characters of a table's type. A class's own sizes are not known, so these are `article`'s.
COLUMN, PAGE, BETWEEN_COLUMNS = 54, 84, 2
PAGE_LINES = 44
UNDER = "– "
"""Starts a row that belongs to the one above, and stays on its page."""


def to_latex(tables: Iterable[Table]) -> str:
    floats = (each for table in tables for each in _floats(table))
    return "% Needs \\usepackage{booktabs}.\n" + "\n".join(floats)


def _breakable(text: str) -> str:
    """With a NUL wherever a long word, such as a file's name, may be broken."""
    return LONG_WORD.sub(lambda word: BREAK_AFTER.sub("\\1\0", word[0]), printable(text))


def _text(text: str, wraps: bool) -> str:
    def line(plain: str) -> str:
        plain = _breakable(plain) if wraps else printable(plain)
        escaped = re.sub("-(?=-)", "-{}", MINUS.sub("−", plain).translate(ESCAPES))
        return BEYOND_PDFLATEX.sub(_by_engine, escaped)

    return (r"\newline " if wraps else "; ").join(map(line, text.split("\n")))


def _by_engine(match: re.Match[str]) -> str:
    """XeLaTeX and LuaLaTeX get the characters, and pdfLaTeX their numbers."""
    numbers = " ".join(f"U+{ord(each):04X}" for each in match[0])
    return rf"\ifdefined\Umathchar{{{match[0]}}}\else{{[{numbers}]}}\fi{{}}"


def _length(text: str) -> float:
    shown = BEYOND_PDFLATEX.sub(lambda match: "U+0000 " * len(match[0]), text)
    return len(shown) + 0.4 * sum(map(shown.count, "%+-"))


def _widths(columns: Sequence[Sequence[str]], numeric: Sequence[bool]) -> list[float]:
    """Each column gets its longest word. What is left goes to figures, then text, then headings."""
    words = [re.split(r"[\s\0]", _breakable(" ".join(column))) for column in columns]
    widths = [max(map(_length, each)) + 0.5 for each in words]
    room = PAGE - BETWEEN_COLUMNS * len(columns)
    cells = [max(map(_length, column[1:]), default=0) for column in columns]
    figures = [length * each for length, each in zip(cells, numeric, strict=True)]
    for lengths in (figures, cells, [_length(column[0]) for column in columns]):
        wanted = [max(length - width, 0) for length, width in zip(lengths, widths, strict=True)]
        granted = min(max(room - sum(widths), 0) / (sum(wanted) or 1), 1)
        widths = [width + granted * more for width, more in zip(widths, wanted, strict=True)]
    return [width * room / sum(widths) for width in widths]


def _pages(table: Table, widths: Sequence[float]) -> Iterator[list[tuple[str, ...]]]:
    """A float cannot run over a page's end."""

    def height(row: Sequence[str]) -> int:
        return max(
            sum(len(textwrap.wrap(line, max(int(width), 1))) or 1 for line in cell.split("\n"))
            for cell, width in zip(row, widths, strict=True)
        )

    starts = [n for n, row in enumerate(table.rows) if not (n and row[0].startswith(UNDER))]
    rows: list[tuple[str, ...]] = []
    used = height(table.columns) + len(table.title + table.note) // PAGE
    for start, end in pairwise([*starts, len(table.rows)]):
        lines = sum(map(height, together := table.rows[start:end]))
        if rows and used + lines > PAGE_LINES:
            yield rows
            rows, used = [], height(table.columns)
        rows += together
        used += lines
    yield rows


def _floats(table: Table) -> Iterator[str]:
    columns = list(zip(table.columns, *table.rows, strict=True))
    numeric = [all(re.match(r"[-+]?\d|$", cell) for cell in cells[1:]) for cells in columns]
    numeric[0] = False
    natural = sum(max(map(_length, cells)) + BETWEEN_COLUMNS for cells in columns)
    wraps, place = natural > PAGE, "table*" if natural > COLUMN else "table"
    widths = _widths(columns, numeric) if wraps else [float(PAGE)] * len(columns)
    kinds, starts, end = ["lr"[each] for each in numeric], [""] * len(columns), r" \\"
    if wraps:
        shares = (int(1000 * (width + BETWEEN_COLUMNS) / PAGE) / 1000 for width in widths)
        kinds = [rf"p{{\dimexpr{share}\linewidth-2\tabcolsep}}" for share in shares]
        starts = [r"\raggedleft " if each else r"\raggedright " for each in numeric]
        end = r" \tabularnewline"

    def line(row: Sequence[str]) -> str:
        cells = (start + _text(cell, wraps) for start, cell in zip(starts, row, strict=True))
        return " & ".join(cells) + end

    for number, rows in enumerate(_pages(table, widths)):
        caption = f"{table.title}, continued." if number else f"{table.title}. {table.note}"
        lines = [
            rf"\begin{{{place}}}[htbp]",
            r"\centering\footnotesize\setlength{\tabcolsep}{4pt}",
            rf"\caption{{{_text(' '.join(caption.split()), wraps=True)}}}\smallskip",
            rf"\begin{{tabular}}{{{''.join(kinds)}}}",
            *(r"\toprule", line(table.columns), r"\midrule", *map(line, rows), r"\bottomrule"),
            r"\end{tabular}",
            rf"\end{{{place}}}",
        ]
        yield "\n".join(lines) + "\n"
