"""The charts of an evaluation. Each has the title of the table that holds its numbers."""

from collections.abc import Iterator
from typing import Any

from cmqr.evaluation.calibration import BINS
from cmqr.evaluation.intervals import Estimate
from cmqr.evaluation.tables import p_text
from cmqr.support.text import counted
from viz import palette
from viz.figures.charts.chart import (
    Chart,
    Trace,
    axis,
    hover,
    layout,
    percent_axis,
    pick,
    row_axis,
    trace,
    whiskers,
)

SLICE_ROWS = 12
COVERAGE = "Accuracy against the share answered"
WRONG = {"outcome": "wrong"}

Figures = dict[str, Any]
Series = tuple[str, str, list[Estimate | None]]


def evaluation_charts(summary: Figures, most_rows: int = SLICE_ROWS) -> dict[str, Chart]:
    """By title. What the run cannot show is left out."""
    found = [
        *(_by(summary, name, rows, most_rows) for name, rows in summary["slices"].items() if rows),
        summary["worst_slices"] and _worst(summary),
        summary["confusions"] and _confusions(summary["confusions"]),
        summary["calibration"] and calibration(summary["checkpoint"], summary["calibration"]),
        len(summary["coverage"]) > 1 and _coverage(summary),
    ]
    return {chart.title: chart for chart in found if chart}


def _questions(count: int) -> str:
    return counted(count, "question")


def _by(summary: Figures, dimension: str, rows: list[Figures], most: int) -> Chart:
    picks = [pick(row["name"], {dimension: row["name"]}) for row in rows[:most]]
    cut = f" These are the {most} largest of {len(rows):,}." * (len(rows) > most)
    return _slices(summary, f"By {dimension}", cut, rows[:most], picks, [""] * len(picks))


def _worst(summary: Figures) -> Chart:
    found = summary["worst_slices"]
    rows = [each["slice"] for each in found]
    picks = [
        pick(f"{each['dimension']}: {row['name']}", {each["dimension"]: row["name"]})
        for each, row in zip(found, rows, strict=True)
    ]
    remarks = [f"all the rest: {each['rest']:.1%}, {p_text(each['p_value'])}" for each in found]
    return _slices(summary, "Worst slices", "", rows, picks, remarks)


def _series(summary: Figures, rows: list[Figures], paired: bool) -> Iterator[Series]:
    def estimates(holders: list[Figures], key: str) -> list[Estimate | None]:
        return [each[key] and Estimate(**each[key]) for each in holders]

    if paired:
        pairs = [row["comparison"] for row in rows]
        yield summary["checkpoint"], palette.BLUE, estimates(pairs, "accuracy")
        yield summary["comparison"]["checkpoint"], palette.RIVAL, estimates(pairs, "other_accuracy")
        return
    yield summary["checkpoint"], palette.BLUE, estimates(rows, "accuracy")
    if summary["with_no_video"]:
        blind = [row["no_video_accuracy"] for row in rows]
        yield (
            "no video",
            palette.GREY,
            [None if b is None else Estimate(b, None, None) for b in blind],
        )


def _slices(
    summary: Figures,
    title: str,
    note: str,
    rows: list[Figures],
    picks: list[Figures],
    remarks: list[str],
) -> Chart:
    paired = bool(summary.get("comparison") and summary["comparison"]["count"])
    series, names = list(_series(summary, rows, paired)), [each["row"] for each in picks]
    counts = [(row["comparison"] if paired else row)["count"] for row in rows]
    places = list(range(len(rows)))
    measured = [[(name, its[n]) for name, _, its in series if its[n]] for n in places]
    hovers = [
        hover(
            names[n],
            _questions(counts[n]),
            *(f"{name}: {each.text()}" for name, each in measured[n] if each),
            remarks[n],
        )
        for n in places
    ]
    bars = [
        trace(
            "bar",
            name,
            hovers,
            picks,
            orientation="h",
            x=[each and each.value for each in its],
            y=places,
            marker={"color": colour},
            error_x=whiskers(its),
            # One label says all of a row, and the whole row answers, even where its bars are empty.
            hoverinfo="skip" if n else "text",
        )
        for n, (name, colour, its) in enumerate(series)
    ]
    figures = [
        {
            "text": " · ".join(f"{each.value:.0%}" for _, each in measured[n] if each),
            "y": n,
            "x": 1,
            "xref": "paper",
            "xanchor": "left",
            "xshift": 4,
            "showarrow": False,
        }
        for n in places
    ]
    blind = " Where the grey bar is as long, the question alone does as well."
    reading = "In brackets is the number of questions." + blind * (len(series) > 1 and not paired)
    return Chart(
        title,
        reading + note,
        bars,
        layout(
            76 + 36 * len(rows),
            xaxis=percent_axis("accuracy, with its 95% interval", range=[0, 1]),
            yaxis=row_axis(names, [f" ({count:,})" for count in counts]),
            margin={"l": 8, "r": 8 + 42 * len(series), "t": 28, "b": 40},
            annotations=figures,
            bargap=0.6 / len(series),
            hovermode="y",
        ),
    )


def _confusions(found: list[Figures]) -> Chart:
    names = [f"{each['answer']} → {each['prediction']}" for each in found]
    counts = [each["count"] for each in found]
    bars = trace(
        "bar",
        "times",
        [hover(name, _questions(count)) for name, count in zip(names, counts, strict=True)],
        [
            pick(e["answer"], {"answer": e["answer"], "prediction": e["prediction"]} | WRONG)
            for e in found
        ],
        orientation="h",
        x=counts,
        y=list(range(len(found))),
        text=[f"{count:,}" for count in counts],
        textposition="outside",
        cliponaxis=False,
        marker={"color": palette.BLUE},
    )
    return Chart(
        "Most frequent confusions",
        "Each is the right answer → what the model said instead.",
        [bars],
        layout(
            8 + 30 * len(found),
            xaxis=axis("", visible=False),
            yaxis=row_axis(names),
            margin={"l": 8, "r": 40, "t": 4, "b": 4},
            showlegend=False,
            bargap=0.5,
            hovermode="y",
        ),
    )


def calibration(model: str, bins: list[Figures]) -> Chart:
    most, width = max(each["count"] for each in bins), 100 // BINS
    honest = {
        "type": "scatter",
        "name": "perfect",
        "x": [0, 1],
        "y": [0, 1],
        "mode": "lines",
        "line": {"dash": "dot", "color": palette.GREY},
        "hoverinfo": "skip",
    }
    measured = trace(
        "scatter",
        model,
        [
            hover(
                f"{width * b['bin']:.0f} to {width * (b['bin'] + 1):.0f}% sure",
                f"{_questions(int(b['count']))}, {b['confidence']:.1%} sure on average",
                f"{b['accuracy']:.1%} right",
            )
            for b in bins
        ],
        [pick(f"{b['confidence']:.1%}", {"confidence": f"{b['bin']:.0f}"}) for b in bins],
        x=[each["confidence"] for each in bins],
        y=[each["accuracy"] for each in bins],
        mode="markers",
        cliponaxis=False,
        marker={
            "color": palette.BLUE,
            "opacity": 1,
            "size": [7 + 17 * (each["count"] / most) ** 0.5 for each in bins],
        },
    )
    return Chart(
        "Calibration",
        "A dot under the dotted line is surer than it is right. A larger dot holds more questions.",
        [measured, honest],
        layout(290, xaxis=percent_axis("how sure the model is"), yaxis=percent_axis("accuracy")),
    )


def _coverage(summary: Figures) -> Chart:
    steps = summary["coverage"]
    found = [Estimate(**each["accuracy"]) for each in steps]
    shares = [each["share"] for each in steps]
    # Rounded down, so that "at least" is true.
    least = [f"at least {int(1000 * each['confidence']) / 1000:.1%} sure" for each in steps]
    answered = [f"{each['share']:.0%} ({_questions(each['count'])})" for each in steps]
    curve = trace(
        "scatter",
        summary["checkpoint"],
        [
            hover(sure, f"answered: {part}", f"right: {each.text()}")
            for sure, part, each in zip(least, answered, found, strict=True)
        ],
        [pick(None, {"sure": str(each["confidence"])}) for each in steps],
        x=shares,
        y=[each.value for each in found],
        mode="lines+markers",
        line={"color": palette.BLUE},
        marker={"size": 4},
    )
    return Chart(
        COVERAGE,
        "What is gained by answering only the questions that the model is surest of.",
        [curve, *_band(shares, found), *_uncautioned(summary)],
        layout(
            290,
            xaxis=percent_axis("share of questions answered"),
            yaxis=percent_axis("accuracy of those"),
            hoverdistance=40,
        ),
        [
            f"Answering only when {sure}, it answers {part} and gets {each.text()} right."
            for sure, part, each in zip(least, answered, found, strict=True)
        ],
    )


def _band(shares: list[float], found: list[Estimate]) -> Iterator[Trace]:
    if known := [(x, each) for x, each in zip(shares, found, strict=True) if each.low is not None]:
        yield {
            "type": "scatter",
            "name": "95% interval",
            "x": [x for x, _ in known + known[::-1]],
            "y": [each.low for _, each in known] + [each.high for _, each in known[::-1]],
            "mode": "none",
            "fill": "toself",
            "fillcolor": "rgba({}, {}, {}, 0.16)".format(*bytes.fromhex(palette.BLUE[1:])),
            "hoverinfo": "skip",
        }


def _uncautioned(summary: Figures) -> Iterator[Trace]:
    """The model's own choice of what to stand by, to hold against the curve."""
    if summary["with_confidence"] < summary["count"]:
        return
    for row in summary["slices"].get("caution", ()):
        if row["name"] == "none":
            share, right = row["count"] / summary["count"], Estimate(**row["accuracy"])
            about = f"answered: {share:.0%} ({_questions(row['count'])})", f"right: {right.text()}"
            yield trace(
                "scatter",
                "with no caution",
                [hover("answers with no caution", *about)],
                [pick(None, {"caution": "none"})],
                x=[share],
                y=[right.value],
                mode="markers",
                marker={"color": palette.ORANGE, "size": 11, "symbol": "diamond"},
            )
