"""Writes a world as videos and question files, for the commands that read those."""

from pathlib import Path

import pandas as pd

from cmqr.crossroads.world import SIZES, World
from cmqr.support.files import check_free, replacing
from cmqr.support.progress import Progress
from cmqr.video.playback import write_mp4

SIZE = 240


def write_world(world: World, folder: Path, most: int | None, progress: Progress) -> None:
    check_free(folder)
    for split in SIZES:
        crossings = world.crossings(split)[:most]
        for done, crossing in enumerate(crossings, 1):
            write_mp4(
                folder / "videos" / f"{crossing.key}.mp4", crossing.shown_frames(SIZE), quality=18
            )
            progress(f"Drawing {split}", done, len(crossings))
        rows = [
            {
                "id": q.id,
                "video": q.video,
                "question": q.text,
                "answer": q.answer,
                "options": "|".join(q.options),
                "type": q.type,
            }
            for crossing in crossings
            for q in crossing.questions
        ]
        with replacing(folder / f"{split}.csv") as draft:
            pd.DataFrame(rows).to_csv(draft, index=False)
