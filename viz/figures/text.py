"""An explanation in the terminal."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from cmqr import Explanation
from cmqr.commands.terminal import print_tables
from cmqr.explain.explanation import Search
from cmqr.explain.wording import clock
from cmqr.support.tables import Table
from viz.figures.cleaning import cleaned

LEVELS = "▁▂▃▄▅▆▇█"
CURVE_WIDTH = 60


def _share(value: float | None) -> str:
    return "" if value is None else f"{value:.1%}"


def _table(title: str, columns: Mapping[str, Sequence[str]], note: str = "") -> Table:
    there = {name: cells for name, cells in columns.items() if any(cells)}
    return Table(title, tuple(there), list(zip(*there.values(), strict=True)), note)


def _found(search: Search) -> Table:
    """The peaks, and the curve as one line, in which each mark is the best fit of its time."""
    start, end = search.parts[0].start, search.parts[-1].end
    edges = np.linspace(start, end, CURVE_WIDTH + 1)
    fits = (
        max(part.fit for part in search.parts if part.start <= after and before <= part.end)
        for before, after in pairwise(edges)
    )
    curve = "".join(LEVELS[round(fit * (len(LEVELS) - 1))] for fit in fits)
    peaks = {
        "peak": [f"{clock(peak.start)}-{clock(peak.end)}" for peak in search.peaks],
        "fit": [f"{peak.fit:.2f}" for peak in search.peaks],
        "to explain it, add": [
            "(explained here)" if n == search.shown else f"--start {peak.start} --end {peak.end}"
            for n, peak in enumerate(search.peaks)
        ],
    }
    note = f"{clock(start)} {curve} {clock(end)}\n{search.sentence}"
    return _table("Where in the video", peaks, note)


def print_explanation(why: Explanation) -> None:
    why = cleaned(why)
    found = why.attribution
    gradients = found.integrated_gradients if found else None
    occlusion = found.occlusion if found else None
    lgcam = why.lgcam.appearance if why.lgcam else None
    best = occlusion.scene if occlusion else []
    answers = {
        "answer": [each.text for each in why.answers],
        "probability": [_share(each.probability) for each in why.answers],
        "causal branch": [_share(each.causal) for each in why.compared],
        "no video": [_share(each.no_video) for each in why.compared],
    }
    clips = {
        "clip": [str(number) for number in range(len(why.clips))],
        "seconds": [f"{clip.start:.1f}-{clip.end:.1f}" for clip in why.clips],
        "score": [_share(clip.score) for clip in why.clips],
        "scene": [
            "dropped" if clip.dropped else "causal" * clip.selected or "best" * (number in best)
            for number, clip in enumerate(why.clips)
        ],
        "local": [_share(each) for each in lgcam.local] if lgcam else [],
        "global": [_share(each) for each in lgcam.global_] if lgcam else [],
        "Shapley": [f"{each:+.2f}" for each in found.shapley] if found else [],
        "±": [f"{each:.2f}" for each in found.shapley_error or ()] if found else [],
        "evidence": [_share(np.sum(each)) for each in found.evidence or ()] if found else [],
        "IG": [f"{each:+.2f}" for each in gradients.clips] if gradients else [],
    }
    words = {
        "word": why.words,
        "IG": [f"{each:+.2f}" for each in gradients.words] if gradients else [],
        "left out": [f"{-each:+.2f}" for each in occlusion.words or ()] if occlusion else [],
    }
    if why.coattention and why.coattention.word_to_region and why.coattention.nowhere:
        maps = np.array(why.coattention.word_to_region)
        peaks = [np.unravel_index(each.argmax(), each.shape) for each in maps]
        words["hottest clip, row, column"] = [", ".join(map(str, peak)) for peak in peaks]
        words["its share"] = [_share(each.max()) for each in maps]
        words["nowhere"] = [_share(each) for each in why.coattention.nowhere]

    change = f"\n{why.change.do}: {why.change.sentence}" if why.change else ""
    cautions = "".join(f"\nCaution: {each.sentence}" for each in why.cautions)
    tables = [
        _table(f"{why.question} {why.answer}", answers, why.summary + cautions + change),
        *([_found(why.search)] if why.search else []),
        _table(
            "When",
            clips,
            "No clip stands out." * (why.scene_stands_out is False and len(why.clips) > 1),
        ),
        _table("Where", words),
    ]
    if found:
        trust, scene = found.trust, "best scene" if occlusion else "causal scene"
        tests = {
            "with the whole video": trust.probability,
            f"without the {scene}": trust.scene_removed,
            "without as many random clips": trust.random_removed,
            f"with only the {scene}": trust.scene_only,
            "with only as many random clips": trust.random_only,
            "with no video": trust.no_video,
        }
        rows: list[tuple[str, ...]] = [
            (name, _share(value)) for name, value in tests.items() if value is not None
        ]
        note = trust.verdict
        if gradients:
            note += (
                f"\nIntegrated Gradients (IG) starts from {gradients.baseline}; its error is "
                f"{gradients.convergence_error:.3f} of {abs(gradients.score_difference):.3f}."
            )
        if occlusion:
            note += (
                "\nThe best scene is the fewest clips, by Shapley value, that keep most of what "
                f"the video adds. These tests called the model at most {occlusion.budget} times."
            )
        tables.append(
            Table("Do the pictures show why?", (f"“{found.answer}”", "probability"), rows, note)
        )
    print_tables(*(table for table in tables if len(table.columns) > 1))
