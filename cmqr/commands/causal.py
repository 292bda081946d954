"""The front door in the terminal."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cmqr.commands.terminal import print_tables, print_unreadable
from cmqr.data.folder import VideoFolder
from cmqr.explain.adjustment import Adjustment
from cmqr.support.errors import CmqrError
from cmqr.support.tables import Table
from cmqr.video import VideoFile


def videos_in(paths: Sequence[Path]) -> list[VideoFile]:
    """The files among `paths`, and the videos under the folders."""
    for path in paths:
        if not path.exists():
            raise CmqrError(f"There is no video or folder {path}.")
    folder = VideoFolder(path for path in paths if path.is_dir())
    return [VideoFile(path) for path in (*filter(Path.is_file, paths), *folder.files.values())]


def print_adjustment(found: Adjustment) -> None:
    print_unreadable([{"video": name, "cause": why} for name, why in found.unreadable.items()])
    kept = f"clip{'s' * (len(found.kept) > 1)} {', '.join(map(str, found.kept))}"
    answers = [
        (a.text, f"{a.seen:.1%}", f"{a.adjusted:.1%}", f"{a.lowest:.1%} to {a.highest:.1%}")
        for a in found.answers
    ]
    donors = [(d.video, d.answer.text, f"{d.answer.probability:.1%}") for d in found.donors]
    assumptions = "".join(f"\n- {each}" for each in found.assumptions)
    print_tables(
        Table(f"Keeping {kept}", ("the rest from", "answer", "probability"), donors),
        Table(
            found.sentence,
            ("answer", "P(A | V)", "adjusted", "range"),
            answers,
            f"The adjusted answer is P(A | do(V)) only if all of these hold:{assumptions}",
        ),
    )


def print_story(found: dict[str, Any]) -> None:
    def points(effect: float | None) -> str:
        return "undefined" if effect is None else f"{100 * effect:+.1f}"

    def share(chance: float | None) -> str:
        return "" if chance is None else f"{chance:.1%}"

    seen, front_door = (points(found["algebra"][name]) for name in ("seen", "front_door"))
    effects = [
        ("1. the truth, from the generator", points(found["truth"]), points(found["truth"])),
        ("2. a plain network", points(found["plain"]), seen),
        ("3. the same with LGCAM", points(found["lgcam"]), seen),
        ("4. the front door, done literally on 2", points(found["front_door"]), front_door),
    ]
    pairs = [
        (
            *("yes" if pair[name] else "no" for name in ("speeding", "late")),
            f"{pair['videos']:,}",
            share(pair["near_misses"]),
            share(pair["plain"]),
        )
        for pair in found["pairs"]
    ]
    print_tables(
        Table(
            "The training videos",
            ("speeding", "brakes late", "videos", "near misses", "the plain network expects"),
            pairs,
        ),
        Table(
            "How much likelier does speeding make a near miss?",
            ("by", "points", "the algebra predicts"),
            effects,
            "Estimate 4 keeps each video's braking clips, takes the rest from training videos, "
            "and averages the probabilities.",
        ),
    )
