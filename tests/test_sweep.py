"""Many interventions in one pass give what each gives alone."""

import pytest

from cmqr import Intervention
from cmqr.adapters.network.sweep import Sweep
from cmqr.video import VideoFile
from tests.figures import assert_same_figures
from tests.planted import COLOUR, COLOURS, WHICH, write_varied

DROPS = [Intervention(drop_clips=each) for each in ([0], [1, 2], [3], range(8))]
PINS = [Intervention(select=each, global_branch=False) for each in ([3], [0, 2], [0, 1, 2, 3])]


@pytest.mark.parametrize("asked", [(COLOUR, ()), (WHICH, COLOURS)])
@pytest.mark.parametrize("name", ["tiny", "reading"])
def test_each_row_is_the_explanation_that_its_intervention_gets(request, tmp_path, name, asked):
    model, video = request.getfixturevalue(name), write_varied(tmp_path / "varied.mp4")
    sweep = Sweep(model, model.ask(VideoFile(video), *asked), exact=True)
    for interventions in (DROPS, PINS):
        for do, point in zip(interventions, sweep.many(interventions), strict=True):
            alone = model.explain(video, *asked, intervention=do)
            assert_same_figures(model.describe(point).to_dict(), alone.to_dict())


@pytest.mark.parametrize("exact", [False, True])
def test_a_scene_is_read_once_and_alone_only_if_exact(reading, tmp_path, monkeypatch, exact):
    reader, batches = reading.backbone.reader, []
    read = reader.read
    monkeypatch.setattr(reader, "read", lambda prompts: batches.append(prompts) or read(prompts))
    video = VideoFile(write_varied(tmp_path / "varied.mp4"))
    sweep = Sweep(reading, reading.ask(video, COLOUR), exact)
    for point in sweep.many(PINS) + sweep.many(DROPS) + sweep.many(PINS):
        reading.describe(point)
    prompts = [each for batch in batches for each in batch]
    assert len(PINS) <= len(prompts) == len(set(prompts))
    assert (max(map(len, batches)) == 1) == exact
