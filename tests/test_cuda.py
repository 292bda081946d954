"""Runs only where there is a GPU. The rest of the suite uses it too, when it is there."""

import numpy as np
import pytest
import torch

import cmqr
from cmqr.data.examples import Examples
from cmqr.support.progress import silent
from cmqr.training.curriculum import Curriculum
from cmqr.training.loop import Trainer
from cmqr.training.presets import Preset
from cmqr.training.run import make_accelerator
from cmqr.training.start import start_network
from tests.planted import COLOUR, PRESET, data

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")


def test_the_gpu_and_the_cpu_give_the_same_answers(tiny, planted):
    video = planted / "videos/test0.mp4"
    on_gpu, on_cpu = (
        cmqr.load(planted / "tiny", device).explain(video, COLOUR) for device in ("cuda", "cpu")
    )
    assert on_gpu.answer == on_cpu.answer
    assert on_gpu.answers[0].probability == pytest.approx(on_cpu.answers[0].probability, abs=1e-3)


def test_the_reader_gives_the_same_answer_and_evidence_on_both(reading, planted, monkeypatch):
    monkeypatch.setenv("CMQR_PRECISION", "fp32")
    video, do = planted / "videos/test0.mp4", cmqr.Intervention(drop_clips=[0])
    on_gpu, on_cpu = (
        cmqr.load(planted / "reading", device).explain(
            video, COLOUR, intervention=do, attribution=True
        )
        for device in ("cuda", "cpu")
    )
    assert on_gpu.answer == on_cpu.answer
    assert on_gpu.answers[0].probability == pytest.approx(on_cpu.answers[0].probability, abs=1e-3)
    for part in ("shapley", "evidence"):
        found, wanted = (getattr(why.attribution, part) for why in (on_gpu, on_cpu))
        np.testing.assert_allclose(found, wanted, atol=0.02)


def test_a_training_step_never_waits_for_the_gpu(tiny, planted):
    preset = Preset.model_validate(PRESET).changed(["training.splice=0.3"])
    examples = Examples(*data(planted), tiny.backbone)
    trainer = Trainer(
        *start_network(preset, examples, None, silent),
        Curriculum(examples),
        preset.training,
        make_accelerator(preset),
    )
    step = np.arange(0, 24, 3), "open", np.random.default_rng(0), 0.5, 1e-3, 0.1
    trainer.step(*step)
    torch.cuda.set_sync_debug_mode("error")
    try:
        loss = trainer.step(*step)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert loss.isfinite()
