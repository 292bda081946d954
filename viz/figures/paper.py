"""An explanation as a figure at the width of a paper's column."""

import textwrap

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure, SubFigure

from cmqr import Explanation
from cmqr.video.picture import from_jpeg
from viz import palette
from viz.figures.drawing import draw
from viz.figures.look import Viewed
from viz.figures.maps import Overlay, evidence_overlay, overlay_of

COLUMN = 3.3
ACROSS = 4


def paper_figure(why: Viewed, form: str) -> bytes:
    """The map that is looked at, over every clip. A word's has the evidence below it."""
    title = textwrap.wrap(f"{why.question} — {why.answer}", 50)
    title += textwrap.wrap(why.change.do, 50) if why.change else []
    title += textwrap.wrap("Caution: " + ", ".join(c.kind for c in why.cautions), 50) * bool(
        why.cautions
    )
    pictures = [from_jpeg(each) for each in why.pictures] or [
        np.full((90, 160, 3), 220, np.uint8)
    ] * len(why.clips)
    shape = min(pictures[0].shape[0] / pictures[0].shape[1], 1.4)
    overlay, across = overlay_of(why, why.look), min(ACROSS, len(pictures))
    evidence = evidence_overlay(why) if why.look.map == "attention" else None

    def height(frames: int) -> float:
        return 0.55 + -(-frames // across) * (min(0.78 * ACROSS / across * shape, 1.8) + 0.14)

    heights = {
        "answers": 0.5 + 0.17 * len(why.answers),
        "frames": height(len(pictures)),
    }
    heights |= {"evidence": height(len(evidence.clips))} if evidence else {}
    weighed = len(pictures) > 1 and (why.lgcam or why.clips[0].score is not None)
    heights |= {"weights": 1.25} if weighed else {}

    def paint(figure: Figure) -> None:
        figure.suptitle("\n".join(title), x=0.02, ha="left", fontsize=8, fontweight="bold")
        grid = figure.add_gridspec(len(heights), height_ratios=list(heights.values()))
        parts = {name: figure.add_subfigure(grid[row]) for row, name in enumerate(heights)}
        _answers(parts["answers"], why)
        framed = "; causal scene framed" * any(clip.selected for clip in why.clips)
        _frames(parts["frames"], why, dict(enumerate(pictures)), overlay, framed)
        if evidence:
            _frames(parts["evidence"], why, {c: pictures[c] for c in evidence.clips}, evidence)
        if weighed:
            _weights(parts["weights"], why)

    return draw(paint, (COLUMN, sum(heights.values()) + 0.16 * len(title)), form)


def _bars(axes: Axes, series: list[tuple[str, str, list[float]]], across: bool) -> None:
    width = 0.8 / len(series)
    for number, (label, colour, values) in enumerate(series):
        places = np.arange(len(values)) + (number + 0.5) * width - 0.4
        (axes.barh if across else axes.bar)(places, values, width, color=colour, label=label)
    axes.legend(
        ncols=3,
        loc="lower right",
        bbox_to_anchor=(1, 1),
        fontsize=6,
        borderpad=0,
        handlelength=0.8,
        columnspacing=0.8,
        handletextpad=0.4,
    )


def _answers(part: SubFigure, why: Explanation) -> None:
    axes = part.subplots()
    series = [("answer", palette.BLUE, [each.probability for each in why.answers])]
    if why.causal:
        series.append(
            ("causal branch", palette.ORANGE, [each.causal or 0 for each in why.compared])
        )
    _bars(
        axes,
        [*series, ("no video", palette.GREY, [each.no_video for each in why.compared])],
        across=True,
    )
    axes.set_yticks(
        range(len(why.answers)),
        [textwrap.shorten(a.text, 24, placeholder="…") for a in why.answers],
    )
    axes.set(xlim=(0, 1), xlabel="probability")
    axes.invert_yaxis()


def _frames(
    part: SubFigure,
    why: Explanation,
    pictures: dict[int, np.ndarray],
    overlay: Overlay | None,
    note: str = "",
) -> None:
    across = min(ACROSS, len(why.clips))
    cells = part.subplots(-(-len(pictures) // across), across, squeeze=False).ravel()
    for axes in cells[len(pictures) :]:
        axes.set_visible(False)
    for axes, (number, picture) in zip(cells, pictures.items(), strict=False):
        clip = why.clips[number]
        axes.imshow(
            palette.painted(picture, overlay.colours[number]) if overlay else picture,
            alpha=0.25 if clip.dropped else 1,
        )
        axes.set(xticks=[], yticks=[])
        if why.duration:
            axes.set_xlabel(f"{number + 1}: {clip.key_time:.1f} s", fontsize=6, labelpad=1.5)
        axes.spines[:].set(visible=clip.selected, color=palette.ORANGE, linewidth=2)
    title = (overlay.title if overlay else "Key frames") + note
    part.suptitle(textwrap.shorten(title, 66, placeholder="…"), x=0.02, ha="left", fontsize=7)
    if overlay:
        ramp = LinearSegmentedColormap.from_list("heat", np.array(overlay.stops) / 255)
        bar = part.colorbar(
            ScalarMappable(cmap=ramp),
            ax=cells.tolist(),
            location="bottom",
            aspect=50,
            pad=0.02,
        )
        bar.set_ticks([0, 1], labels=overlay.ends, fontsize=6)


def _weights(part: SubFigure, why: Viewed) -> None:
    axes, series = part.subplots(), []
    if why.clips[0].score is not None:
        series.append(("scene score", palette.ORANGE, [clip.score or 0 for clip in why.clips]))
    if stream := getattr(why.lgcam, why.look.stream, None):
        series += [
            ("LGCAM local", palette.LOCAL, stream.local),
            ("LGCAM global", palette.GLOBAL, stream.global_),
        ]
    _bars(axes, series, across=False)
    kept = sum(not clip.dropped for clip in why.clips)
    axes.axhline(1 / max(kept, 1), color=palette.INK, linewidth=0.5, linestyle=":")
    axes.set_xticks(range(len(why.clips)), [str(number + 1) for number in range(len(why.clips))])
    axes.set(
        ylim=(0, max(0.5, *(max(values) for *_, values in series))),
        xlabel=f"clip (dotted: even share{f'; LGCAM: {why.look.stream}' if stream else ''})",
        ylabel="weight",
    )
