import json
import os
import shutil
import socket
import subprocess
import sys
from dataclasses import replace

import pytest
import torch
from safetensors.torch import load_file

import cmqr
from cmqr import CmqrError
from cmqr.data.everyday import everyday_questions
from cmqr.data.question import Question
from cmqr.evaluation.analysis import Analysis
from cmqr.evaluation.run import evaluate
from cmqr.inference.checkpoint import load_checkpoint
from cmqr.training.presets import PRESETS, Preset, TrainingConfig, load_preset
from cmqr.training.run import Splits, train
from cmqr.training.schedule import learning_rate
from cmqr.training.start import answer_list, tasks_in
from tests.planted import COLOUR, PRESET, data, train_on


class KilledError(Exception):
    pass


def kill_at(step):
    def progress(stage, done, total):
        if stage == "Training" and done == step:
            raise KilledError

    return progress


def test_the_whole_network_learns_the_planted_colour_and_needs_the_video_for_it(tiny, planted):
    cases = evaluate(tiny, *data(planted))[0].cases.query("task != 'count'")
    assert cases.correct.mean() > 0.95
    assert cases.no_video_correct.mean() < 0.65


def test_dcn_learns_the_planted_rule_on_a_resnet_and_shows_the_views_that_it_has(planted, tmp_path):
    from transformers import ResNetConfig, ResNetModel

    torch.manual_seed(0)
    config = ResNetConfig(
        embedding_size=8, hidden_sizes=[8, 16, 32, 64], depths=[1] * 4, layer_type="basic"
    )
    ResNetModel(config).save_pretrained(tmp_path / "resnet")
    settings = [
        f"backbone.video={tmp_path / 'resnet'}",
        "backbone.size=64",
        "model.width=16",
        "model.feature_dropout=0",
        "model.dropout=0",
    ]
    preset = load_preset("dcn").changed(
        [*settings, "training.epochs=5", "training.learning_rate=0.005"]
    )
    (learn, library), (choose, _), (test, _) = (
        data(planted, split) for split in ("train", "val", "test")
    )
    learn, choose, test = ([q for q in each if q.text == COLOUR] for each in (learn, choose, test))
    train(preset, Splits(learn, choose, library), tmp_path / "dcn")
    model = cmqr.load(tmp_path / "dcn")
    assert evaluate(model, test, library)[0].cases.correct.mean() > 0.9
    why = model.explain(planted / "videos/test0.mp4", COLOUR, attribution=True)
    assert sum(why.depths) == pytest.approx(1, abs=1e-4)
    assert len(why.coattention.layers) == 3
    assert why.lgcam is None
    assert why.clips[0].score is None


def test_a_killed_run_resumes_to_the_same_weights(planted, tmp_path):
    short = "training.epochs=3", "model.dropout=0.1", "training.splice=0.3"
    train_on(planted, tmp_path / "whole", *short)
    for step in (5, 50):
        with pytest.raises(KilledError):
            train_on(planted, tmp_path / "killed", *short, resume=True, progress=kill_at(step))
    with pytest.raises(CmqrError, match="not a whole checkpoint"):
        load_checkpoint(tmp_path / "killed")
    with pytest.raises(CmqrError, match="add --resume"):
        train_on(planted, tmp_path / "killed", *short)
    with pytest.raises(CmqrError, match="other settings"):
        train_on(planted, tmp_path / "killed", "training.epochs=4", resume=True)
    train_on(planted, tmp_path / "killed", *short, resume=True)
    whole, resumed = (
        (tmp_path / name / "model.safetensors").read_bytes() for name in ("whole", "killed")
    )
    assert whole == resumed
    assert list((tmp_path / "killed/training/tensorboard").iterdir())


def test_nothing_is_overwritten(tiny, planted):
    with pytest.raises(CmqrError, match="finished model"):
        train_on(planted, planted / "tiny", resume=True)
    with pytest.raises(CmqrError, match="not an empty folder"):
        train_on(planted, planted / "videos")


def test_fine_tuning_keeps_what_was_learnt_and_inherits_the_training_videos(
    tiny, planted, tmp_path
):
    (questions, library), parent = data(planted, "val"), tiny.checkpoint
    more = [*questions, replace(questions[0], text="what is it?", answer="squares")]
    preset = Preset.model_validate(PRESET).changed(
        ["training.epochs=1", "training.learning_rate=1e-4"]
    )
    train(preset, Splits(more, questions, library), tmp_path / "tuned", parent=parent)
    with pytest.raises(CmqrError, match="keeps the backbone and the network"):
        train_on(planted, tmp_path / "wider", "model.width=32", parent=parent)
    tuned = cmqr.load(tmp_path / "tuned")
    assert tuned.checkpoint.answers == (*parent.answers, "squares")
    assert evaluate(tuned, *data(planted))[0].cases.correct.mean() > 0.9
    assert Analysis(evaluate(tuned, *data(planted, "train"))[0]).headline["count"] == 0


@pytest.mark.skipif(torch.cuda.is_available(), reason="it launches two processes on the CPU")
def test_two_processes_train_one_model_and_report_what_one_process_measures(planted, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launch = [
        "accelerate.commands.launch",
        "--multi_gpu",
        "--num_processes=2",
        f"--main_process_port={port}",
    ]
    files = [f"--{name}={planted / name}.csv" for name in ("train", "val")]
    options = [
        f"--preset={planted}/preset.json",
        f"--videos={planted}/videos",
        f"--out={tmp_path}/two",
    ]
    command = [
        sys.executable,
        "-m",
        *launch,
        "-m",
        "cmqr",
        "train",
        *files,
        *options,
        "--set=training.epochs=6",
        "--json",
    ]
    environment = os.environ | {
        "CMQR_CACHE": str(tmp_path / "cache"),
        "OMP_NUM_THREADS": "1",
        "GLOO_SOCKET_IFNAME": "lo",
    }
    done = subprocess.run(command, capture_output=True, text=True, env=environment, timeout=300)
    assert done.returncode == 0, done.stderr
    record = json.loads(done.stdout)
    alone = evaluate(cmqr.load(tmp_path / "two"), *data(planted, "val"))[0].cases.correct.mean()
    assert record["processes"] == 2
    assert record["validation"] == pytest.approx(alone)
    assert max(record["validation_by_epoch"]) == pytest.approx(alone, abs=1e-3)
    assert alone > 0.6


def test_a_checkpoint_is_half_precision_and_says_what_it_is(tiny):
    weights = load_file(tiny.checkpoint.folder / "model.safetensors")
    config = json.loads((tiny.checkpoint.folder / "config.json").read_text())
    assert {each.dtype for each in weights.values()} == {torch.float16}
    assert (config["format"], config["views"], config["backbone"]["size"]) == (
        2,
        ["selection", "lgcam"],
        24,
    )


@pytest.mark.parametrize(
    ("name", "damage", "cause"),
    [
        ("model.safetensors", lambda content: content[:2000], "cut short"),
        ("config.json", lambda content: content[:200], "cut short"),
        ("answers.json", lambda content: b'["red"]', "damaged"),
        (
            "config.json",
            lambda content: content.replace(b'"format": 2', b'"format": 3'),
            "newer cmqr",
        ),
        ("model.safetensors", lambda content: content[:-2] + b"\1\2", "damaged"),
        ("answers.json", lambda content: content.replace(b"red", b"rod"), "damaged"),
        ("config.json", lambda content: content.replace(b'"k": 1', b'"k": 3'), "damaged"),
        ("config.json", lambda content: content.replace(b"checksum", b"chicksum"), "damaged"),
    ],
)
def test_a_bad_checkpoint_gets_one_sentence(tiny, tmp_path, name, damage, cause):
    copy = shutil.copytree(tiny.checkpoint.folder, tmp_path / "copy")
    (copy / name).write_bytes(damage((copy / name).read_bytes()))
    with pytest.raises(CmqrError, match=cause):
        cmqr.load(copy)


@pytest.mark.parametrize(("name", "depth"), [("sutd", 3), ("tgif", 8), ("msvd", 5), ("msrvtt", 6)])
def test_the_paper_presets_have_the_settings_of_section_4_2(name, depth):
    preset = load_preset(f"paper-{name}")
    model, training = preset.model, preset.training
    assert (model.width, model.depth, model.heads, model.dictionary_size) == (512, depth, 8, 512)
    assert (training.learning_rate, training.batch, training.epochs) == (2e-4, 64, 50)
    assert (training.causal_weight, training.kl_weight, training.splice) == (0.1, 0.1, 0)
    assert not preset.backbone.aligned


def test_the_papers_rate_halves_only_after_five_epochs_without_progress():
    config = TrainingConfig(schedule="plateau", learning_rate=1)
    assert learning_rate(config, 0.5, list(range(10, 0, -1))) == 1
    assert learning_rate(config, 0.5, [3] * 9) == 1
    assert learning_rate(config, 0.5, [3] * 15) == 0.25


@pytest.mark.parametrize(
    "setting", ["model.widht=3", "model.width=7", "training.epochs=many", "epochs"]
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(CmqrError, match="setting"):
        load_preset(next(iter(PRESETS))).changed([setting])


def test_equally_rare_answers_leave_the_list_together():
    questions = [Question(str(n), "v", "what?", answer) for n, answer in enumerate("aaabbcd")]
    assert answer_list(questions, ["open"], TrainingConfig(answers=3)) == ["a", "b"]


def test_a_count_is_trained_on_the_head_that_will_be_asked_for_it():
    named, counted = (
        Question("", "v", "what?", "dog"),
        Question("", "v", "the total?", "2", counting=True),
    )
    assert tasks_in([counted]) == ("count",)
    assert tasks_in([named, counted]) == ("open",)
    assert tasks_in([named, replace(counted, text="how many?")]) == ("count", "open")


def test_everyday_questions_pair_each_yes_with_a_no_and_trust_no_denial():
    rows = [
        ("a", "what is the dog doing?", "run"),
        ("b", "is this a cat?", "no"),
        ("c", "what flies?", "bird"),
    ]
    rows += [(f"other {number}", "who talks?", "man") for number in range(20)]
    derived = everyday_questions([Question("", *row) for row in rows])
    yes, no = ([q.text for q in derived if q.answer == answer] for answer in ("yes", "no"))
    assert yes == no != []
    assert {(q.video, q.answer) for q in derived if "animal" in q.words} == {
        ("a", "dog"),
        ("c", "bird"),
    }
    assert not any("cat" in q.words for q in derived)
    either = [q for q in derived if "or" in q.words]
    assert [(q.video, q.answer) for q in either] == [("a", "dog"), ("c", "bird")]
    assert all({"dog", "bird"} <= set(q.words) for q in either)
