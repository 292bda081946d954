"""Several cases as one figure for a paper: frames, the question, the truth and each answer."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from string import ascii_uppercase
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, FigureBase
from matplotlib.patches import Rectangle

from cmqr import CmqrError, Explanation
from cmqr.explain.case import Case, ModelAnswer
from cmqr.support.printable import printable
from cmqr.video.picture import from_jpeg
from viz import palette
from viz.figures.drawing import draw
from viz.figures.maps import evidence_overlay

WIDTHS = {1: 3.3, 2: 6.9}
"""In inches, for one column and for two."""
PANELS = ("frames", "answers", "shapley", "evidence")
FRAME_WIDTH, TALLEST_FRAME, GAP, STRIP = 1.28, 1.5, 0.04, 0.26
POINTS, LETTER_WIDTH = 7.5, 0.6
"""The type's size, and a letter's mean width as a share of it."""
FRAMED = "Framed: a clip of the model's scene."
MARKS = {True: ("✓ ", palette.GOOD), False: ("✗ ", palette.BAD), None: ("", palette.INK)}


@dataclass(frozen=True)
class Layout:
    columns: int = 1
    panels: Sequence[str] = PANELS[:3]
    frames: int | None = None
    """In a row. By default, as many as fit at a legible size."""

    def __post_init__(self) -> None:
        if self.columns not in WIDTHS:
            raise CmqrError("A figure fits 1 column or 2.")
        if isinstance(self.panels, str) or not set(self.panels) <= set(PANELS):
            raise CmqrError(f"The panels must be a list of some of {', '.join(PANELS)}.")
        if self.frames is not None and self.frames < 1:
            raise CmqrError("A row needs at least one frame.")


class Frame(NamedTuple):
    time: float
    jpeg: bytes
    scene_of: str = ""
    """The letter of each model whose scene it is in."""
    heat: np.ndarray | None = None


def cases_figure(cases: Sequence[Case], layout: Layout, form: str) -> bytes:
    def paint(figure: Figure) -> None:
        width = WIDTHS[layout.columns]
        figure.set_layout_engine("none")
        sheet = Sheet(figure.add_axes((0, 0, 1, 1)), width, layout)
        figure.set_size_inches(width, sheet.fill(cases))

    return draw(paint, (1, 1), form)


def draw_cases(cases: Sequence[Case], layout: Layout, into: FigureBase | Axes) -> Axes:
    """At the axes' own width. If they are too low for that, the whole drawing shrinks."""
    axes = into if isinstance(into, Axes) else into.add_subplot()
    width, room = np.divide(axes.get_window_extent().size, axes.figure.dpi)
    shrink = min(room / Sheet(axes, width, layout).fill(cases), 1)
    for text in axes.texts:
        text.set_fontsize(float(text.get_fontsize()) * shrink)
    return axes


class Sheet:
    """Writes down a page. The axes' coordinates are inches from the top left."""

    def __init__(self, axes: Axes, width: float, layout: Layout) -> None:
        self.axes, self.width, self.layout, self.y = axes, width, layout, GAP
        self.legend: dict[str, None] = {}

    def fill(self, cases: Sequence[Case]) -> float:
        """Returns the height."""
        explained = [each.why for case in cases for each in case.answers if each.why]
        values = [v for why in explained if why.attribution for v in why.attribution.shapley]
        extent = max([palette.LEAST_EFFECT, *map(abs, values)])
        for case in cases:
            self._case(case, extent)
            self.y += 0.13
        self._lines(" ".join(self.legend), size=6, color=palette.SOFT)
        self.axes.set(xlim=(0, self.width), ylim=(self.y, 0), aspect="equal", anchor="NW")
        self.axes.set_axis_off()
        return self.y

    def _case(self, case: Case, extent: float) -> None:
        panels, several = self.layout.panels, len(case.answers) > 1
        timed: Explanation | None = None
        self._lines(case.question, weight="bold")
        if "frames" in panels or "evidence" in panels:
            self._frames(case)
        if "answers" in panels and case.truth:
            self._lines(f"Truth: {' or '.join(case.truth[:3])}")
        for letter, each in zip(ascii_uppercase, case.answers, strict=False):
            name = f"({letter}) " * several + each.model
            strip = "shapley" in panels and each.why and len(each.why.clips) > 1
            if "answers" in panels:
                self._answer(name, each)
            if strip and each.why and each.why.attribution:
                if "answers" not in panels:
                    self._lines(name)
                self._shapley(timed := each.why, extent)
        if timed:
            for x, time, side in (
                (GAP, timed.clips[0].start, "left"),
                (self.width - GAP, timed.clips[-1].end, "right"),
            ):
                self._text(x, self.y - 0.02, f"{time:.1f} s", 6, ha=side, color=palette.SOFT)
            self.y += 0.06

    def _answer(self, name: str, said: ModelAnswer) -> None:
        mark, colour = MARKS[said.right]
        sure = "" if said.probability is None else f" ({said.probability:.0%})"
        change = f", under {said.why.change.do}" if said.why and said.why.change else ""
        answer = textwrap.shorten(said.answer, 200, placeholder="…") or "(no answer)"
        self._lines(f"{name}: {mark}{answer}{sure}{change}", color=colour)

    def _frames(self, case: Case) -> None:
        across = self.layout.frames or max(round(self.width / FRAME_WIDTH), 1)
        frames = _chosen(case, across, "evidence" in self.layout.panels)
        if not frames:
            return
        pictures = [from_jpeg(frame.jpeg) for frame in frames]
        shape = pictures[0].shape[0] / pictures[0].shape[1]
        width = min((self.width - GAP * (across + 1)) / across, TALLEST_FRAME / shape)
        top, bottom = self.y + GAP, self.y + GAP + width * shape
        for number, (frame, picture) in enumerate(zip(frames, pictures, strict=True)):
            left, label = GAP + number * (width + GAP), f"{frame.time:.1f} s" * (len(frames) > 1)
            if frame.heat is not None:
                picture = palette.painted(picture, frame.heat)
                self.legend["Colour on a frame: where the answer was found."] = None
            self.axes.imshow(picture, extent=(left, left + width, bottom, top))
            if frame.scene_of:
                self._box(left, top, width, bottom - top, fill=False, ec=palette.ORANGE, lw=1.8)
                label += ", scene" + f" of {', '.join(frame.scene_of)}" * (len(case.answers) > 1)
                self.legend[FRAMED] = None
            self._text(left + width / 2, bottom + 0.03, label, 6, ha="center", color=palette.SOFT)
        self.y = bottom + 0.17

    def _shapley(self, why: Explanation, extent: float) -> None:
        """The strip spans the video, so that two models' clips lie on one time axis."""
        assert why.attribution is not None
        first, last, middle = why.clips[0].start, why.clips[-1].end, self.y + STRIP / 2
        scale = (self.width - 2 * GAP) / (last - first)
        scene = _scene(why)
        for number, (clip, value) in enumerate(
            zip(why.clips, why.attribution.shapley, strict=True)
        ):
            left, width = GAP + (clip.start - first) * scale, (clip.end - clip.start) * scale - 0.02
            self._box(left, self.y, width, STRIP, fc=palette.WELL, lw=0)
            colour = palette.FOR if value > 0 else palette.AGAINST
            self._box(left, middle, width, -value / extent * STRIP / 2, fc=colour, lw=0)
            if number in scene:
                self._box(left, self.y, width, STRIP, fill=False, ec=palette.ORANGE, lw=0.7)
                self.legend[FRAMED] = None
        self.axes.plot([GAP, self.width - GAP - 0.02], [middle] * 2, lw=0.4, color=palette.GREY)
        self.y += STRIP + GAP
        self.legend[
            "Bars: each clip's Shapley value for the model's answer, for (up) or against (down); "
            f"a full bar is {extent:.2f} in log-probability."
        ] = None

    def _box(self, left: float, top: float, width: float, height: float, **style: Any) -> None:
        self.axes.add_patch(Rectangle((left, top), width, height, **style))

    def _lines(self, text: str, size: float = POINTS, **style: Any) -> None:
        letter = size * LETTER_WIDTH * (1.1 if "weight" in style else 1) / 72
        for line in textwrap.wrap(printable(text), max(int(self.width / letter), 8)):
            self._text(GAP, self.y, line, size, **style)
            self.y += 1.3 * size / 72

    def _text(self, x: float, y: float, text: str, size: float, **style: Any) -> None:
        self.axes.text(x, y, text, size=size, va="top", parse_math=False, **style)


def _chosen(case: Case, count: int, evidence: bool) -> list[Frame]:
    """Each model's scene in turn, and then the frames furthest in time from those."""
    explained = [
        (letter, each.why)
        for letter, each in zip(ascii_uppercase, case.answers, strict=False)
        if each.why and each.why.pictures
    ]
    scenes, rest = [], [Frame(*each) for each in dict.fromkeys(case.frames)]
    for letter, why in explained:
        overlay = evidence_overlay(why) if evidence else None
        heat = {clip: overlay.colours[clip] for clip in overlay.clips} if overlay else {}
        own = [
            Frame(clip.key_time, picture, heat=heat.get(number))
            for number, (clip, picture) in enumerate(zip(why.clips, why.pictures, strict=True))
        ]
        scenes.append([(letter, why.clips[clip], own[clip]) for clip in _scene(why)])
        rest = rest or [frame for frame, c in zip(own, why.clips, strict=True) if not c.dropped]
    marked = [each for turn in zip_longest(*scenes) for each in turn if each]
    chosen: dict[float, Frame] = {}
    for _, clip, frame in marked:
        if len(chosen) < count and not any(clip.start <= time < clip.end for time in chosen):
            chosen[frame.time] = frame
    while len(chosen) < count and (rest := [each for each in rest if each.time not in chosen]):
        far = max(rest, key=lambda each: min((abs(each.time - t) for t in chosen), default=0))
        chosen[far.time] = far

    def letters(frame: Frame) -> str:
        found = {
            letter
            for letter, clip, own in marked
            if clip.start <= frame.time < clip.end or (own is frame and clip.end > clip.start)
        }
        return "".join(sorted(found))

    return [chosen[time]._replace(scene_of=letters(chosen[time])) for time in sorted(chosen)]


def _scene(why: Explanation) -> list[int]:
    """The causal scene or else the best scene, with its most telling clip first."""
    found = why.attribution
    clips = [number for number, clip in enumerate(why.clips) if clip.selected]
    clips = clips or (found.occlusion.scene if found and found.occlusion else [])
    return sorted(clips, key=lambda c: -(found.shapley[c] if found else why.clips[c].score or 0))
