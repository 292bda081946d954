"""What the Errors page notices when its files change while the app runs."""

import shutil

import pytest

from cmqr import CmqrError
from cmqr.support.progress import silent
from tests.planted import COLOUR
from viz.server.datasets import OwnFiles


def test_mended_and_added_videos_and_edited_questions_are_noticed(tiny, planted, tmp_path):
    (videos := tmp_path / "videos").mkdir()
    shutil.copy(planted / "videos/test0.mp4", videos / "good.mp4")
    (videos / "broken.mp4").write_text("no")
    file = tmp_path / "own.csv"
    rows = "".join(f"{name},{COLOUR},red\n" for name in ("good", "broken", "late"))
    file.write_text(f"video,question,answer\n{rows}")
    dataset = OwnFiles(file, [videos], ["tiny"], lambda _: tiny)

    def visit():
        dataset.refresh()
        if dataset.open("tiny") is None:
            dataset.evaluate("tiny", silent)
        return dataset.require("tiny")

    first = visit()
    assert (len(first.run.cases), visit()) == (1, first)
    shutil.copy(planted / "videos/test1.mp4", videos / "broken.mp4")
    assert len(visit().run.cases) == 2
    shutil.copy(planted / "videos/test2.mp4", videos / "late.mp4")
    assert len(visit().run.cases) == 3

    file.write_text("")
    with pytest.raises(CmqrError, match=r"own\.csv"):
        visit()
    file.write_text(f"video,question,answer\ngood,{COLOUR},blue\n")
    assert visit().run.cases.answer.tolist() == ["blue"]
    with pytest.raises(CmqrError, match="not in this data set"):
        dataset.source_of(first.run.cases.case[0])
