"""A run's folder, its state, its start, and its processes."""

import errno
import json
import os
import socket
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from safetensors.torch import save_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from cmqr import CmqrError
from cmqr.commands.terminal import print_training
from cmqr.inference.checkpoint import load_checkpoint
from cmqr.support.processes import my_share
from cmqr.support.tensor_files import read_tensors
from cmqr.training.presets import Preset
from cmqr.training.run import Splits, train
from tests.planted import COLOUR, PRESET, SIZES, data
from tests.test_damage import zero
from tests.test_training import KilledError


def briefly(planted, out, *settings, change=lambda question: question, **options):
    questions, library = data(planted, "val")
    questions = [question for question in questions if question.text == COLOUR]
    preset = Preset.model_validate(PRESET).changed(["training.epochs=2", *settings])
    return train(preset, Splits(list(map(change, questions)), questions, library), out, **options)


def in_the_last_step(act):
    return lambda stage, done, total: act() if (stage, done) == ("Training", total) else None


def kill():
    raise KilledError


def test_a_folder_takes_one_training_at_a_time(planted, tmp_path):
    refused = []

    def intrude():
        for resume in (False, True):
            with pytest.raises(CmqrError, match="Another training is writing") as error:
                briefly(planted, tmp_path / "out", "training.seed=1", resume=resume)
            refused.append(error)

    briefly(planted, tmp_path / "out", progress=in_the_last_step(intrude))
    assert len(refused) == 2
    assert load_checkpoint(tmp_path / "out").config.training["settings"]["seed"] == 0
    assert not list((tmp_path / "out").glob(".*"))


def test_a_run_that_could_not_start_does_not_hold_its_folder(planted, tmp_path):
    with pytest.raises(CmqrError, match="None of the videos"):
        briefly(planted, tmp_path / "out", change=lambda q: replace(q, video="nowhere"))
    assert not (tmp_path / "out").exists()
    (tmp_path / ".training.lock").touch()
    assert briefly(planted, tmp_path).answers


@pytest.mark.parametrize("version", [1, 2])
def test_a_state_resumes_unless_it_is_damaged(planted, tmp_path, version):
    with pytest.raises(KilledError):
        briefly(planted, tmp_path, progress=in_the_last_step(kill))
    path = tmp_path / "training/state.safetensors"
    if version == 1:
        tensors, about, _ = read_tensors(path)
        history = json.loads(about["history"])
        old = {"recipe": history["recipe"][:64]} | {k: history[k] for k in ("losses", "scores")}
        tensors = {name: each.clone() for name, each in tensors.items()}
        save_file(tensors, path, {"format": "1", "history": json.dumps(old)})
    whole = path.read_bytes()
    zero(path, 4096 if version == 1 else 16, 0.3)
    with pytest.raises(CmqrError, match="damaged, so the run cannot resume"):
        briefly(planted, tmp_path, resume=True)
    path.write_bytes(whole)
    assert briefly(planted, tmp_path, resume=True).answers


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
@pytest.mark.skipif(not Path("/dev/full").exists(), reason="it needs a device that is always full")
@pytest.mark.parametrize("file", ["events.out", "state.safetensors", "config.json"])
def test_a_full_disk_gets_one_sentence_and_the_run_resumes(planted, tmp_path, monkeypatch, file):
    def full(path, mode="r", *more, opened=Path.open, **options):
        fails = "w" in mode and path.name.startswith(file)
        return opened(Path("/dev/full") if fails else path, mode, *more, **options)

    with monkeypatch.context() as disk:
        disk.setattr(Path, "open", full)
        with pytest.raises(CmqrError, match=f"Could not write .*{file}.*No space left"):
            briefly(planted, tmp_path)
    record = briefly(planted, tmp_path, resume=True).config.training
    curves = EventAccumulator(str(tmp_path / "training/tensorboard")).Reload()
    points = {each.step: each.value for each in curves.Scalars("validation/score")}
    assert points == pytest.approx(dict(enumerate(record["validation_by_epoch"], 1)), abs=1e-4)


def test_a_full_cache_gets_one_sentence(planted, tmp_path, monkeypatch):
    def full(**_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr("tempfile.TemporaryFile", full)
    with pytest.raises(CmqrError, match=r"cache folder .*No space left"):
        briefly(planted, tmp_path)


def test_fine_tuning_that_only_harms_keeps_the_untouched_model(tiny, planted, tmp_path, capsys):
    parent, harmful = tiny.checkpoint, ("training.learning_rate=0.05", "model.k=2")
    options = {"parent": parent, "change": lambda question: replace(question, answer="squares")}
    with pytest.raises(KilledError):
        briefly(planted, tmp_path, *harmful, progress=in_the_last_step(kill), **options)
    briefly(planted, tmp_path, *harmful, resume=True, **options)
    kept = load_checkpoint(tmp_path)
    record, before = kept.config.training, parent.network.state_dict()
    assert record["validation"] == pytest.approx(record["validation_at_start"], abs=1e-3)
    assert record["validation"] > max(record["validation_by_epoch"])
    assert (kept.answers, kept.config.model) == (parent.answers, parent.config.model)
    assert kept.config.trained_on == parent.config.trained_on
    changed = {k for k, v in kept.network.state_dict().items() if not v.equal(before[k])}
    assert changed <= {"temperature"}
    print_training(record | {"checkpoint": "tuned"})
    rows = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert ["start", f"{record['validation']:.3f}", "kept"] in rows


def test_the_processes_of_each_machine_share_out_every_video(monkeypatch):
    shares = []
    for rank in (2, 3):
        ranks = {"RANK": rank, "WORLD_SIZE": 4, "LOCAL_RANK": rank - 2, "LOCAL_WORLD_SIZE": 2}
        for name, value in ranks.items():
            monkeypatch.setenv(name, str(value))
        shares.append(list(my_share(dict.fromkeys("abcde"))))
    assert shares == [["a", "c", "e"], ["b", "d"]]


@pytest.mark.parametrize("command", ["extract", "train"])
def test_two_machines_each_fill_their_cache_and_outwait_torchs_limit(planted, tmp_path, command):
    impatient = (
        "import datetime, cmqr.commands.cli, torch.distributed.distributed_c10d as d;"
        "d.default_pg_timeout = datetime.timedelta(milliseconds=1); cmqr.commands.cli.main()"
    )
    options = [f"--preset={planted}/preset.json", f"--videos={planted}/videos", "--json"]
    if command == "train":
        options += [f"--train={planted}/test.csv", f"--val={planted}/val.csv"]
        options += [f"--out={tmp_path}/out", "--set=training.epochs=1"]
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    shared = os.environ | {
        "MASTER_ADDR": "127.0.0.1",
        "MASTER_PORT": str(port),
        "GLOO_SOCKET_IFNAME": "lo",
        "WORLD_SIZE": "2",
        "LOCAL_WORLD_SIZE": "1",
        "LOCAL_RANK": "0",
        "OMP_NUM_THREADS": "1",
        "CMQR_DEVICE": "cpu",
    }
    machines = [
        subprocess.Popen(
            [sys.executable, "-c", impatient, command, *options],
            env=shared | {"RANK": rank, "CMQR_CACHE": str(tmp_path / rank)},
        )
        for rank in "01"
    ]
    try:
        assert [machine.wait(300) for machine in machines] == [0, 0]
    finally:
        for machine in machines:
            machine.kill()
    videos = sum(SIZES.values()) - SIZES["train"] * (command == "train")
    assert [len(list(tmp_path.glob(f"{rank}/*/*/pixels/*"))) for rank in "01"] == [videos] * 2
