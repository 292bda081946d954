"""Opens a run of format 1, which has no checksum, fewer columns, and keys that rows can share."""

import csv
from pathlib import Path

import pandas as pd

from cmqr.evaluation.keys import case_key, number_repeats


def is_whole(folder: Path, cases: pd.DataFrame) -> bool:
    """Whether the run's other files know of no question or video that `cases` lacks."""
    stored = {path.stem for path in folder.glob("features-v1/*/timeline/*.safetensors")}
    listed = 0
    if (folder / "predictions.csv").exists():
        # It is there to be opened in a spreadsheet, which may have saved it in any encoding.
        with (folder / "predictions.csv").open(encoding="latin-1", newline="") as file:
            listed = sum(bool(row.get("content")) for row in csv.DictReader(file))
    return listed <= len(cases) and stored <= set(cases.content)


def upgraded(cases: pd.DataFrame) -> pd.DataFrame:
    keys = [case_key(*pair) for pair in zip(cases.case, cases.video, strict=True)]
    return cases.assign(
        case=number_repeats(keys, cases.id.tolist()),
        answers=[[answer] for answer in cases.answer],
        span=None,
        cautions=[[] for _ in keys],
        whole_video=cases.content,
    )
