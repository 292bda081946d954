"""The front door in the terminal."""

from collections.abc import Sequence
from pathlib import Path

from cmqr.commands.terminal import print_tables, print_unreadable
from cmqr.data.folder import VideoFolder
from cmqr.evaluation.tables import Table
from cmqr.explain.adjustment import Adjustment
from cmqr.support.errors import CmqrError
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
