"""A backbone is whole, is the one that the model was trained on, and fits its part."""

import json
import os
import shutil
from pathlib import Path

import pytest
import torch
from huggingface_hub import constants
from safetensors.torch import load_file, save_file

import cmqr
from cmqr import CmqrError
from cmqr.adapters.network.explainer import NetworkExplainer
from cmqr.evaluation.run import evaluate, load_run
from cmqr.features import encoder
from cmqr.features.backbone import Backbone
from cmqr.features.config import BackboneConfig
from cmqr.features.lineup import pinned
from cmqr.inference.checkpoint import load_checkpoint
from cmqr.support.hub import model_folder
from cmqr.video import Stored, VideoFile
from tests.planted import COLOUR, data, train_on
from tests.tiny_backbones import Hub, write_backbone

NAME = "some/model"
PLAIN = {"video": "pixels", "key_frame": None, "text": "hashed-words", "frames": 2, "size": 24}


@pytest.fixture(autouse=True)
def _nothing_loaded(monkeypatch):
    monkeypatch.setattr(encoder, "_opened", {})


@pytest.fixture
def hub(tmp_path, monkeypatch):
    hub = Hub(tmp_path / "hub")
    monkeypatch.setattr("huggingface_hub.snapshot_download", hub.download)
    return hub


@pytest.fixture(scope="module")
def folders(tmp_path_factory, reader_folder):
    kinds = "xclip", "siglip", "bert", "resnet"
    found = {kind: write_backbone(tmp_path_factory.mktemp(kind), kind) for kind in kinds}
    return found | {"blip": reader_folder}


@pytest.fixture
def video(planted):
    return VideoFile(planted / "videos/test0.mp4")


def backbone(root, **settings):
    return Backbone(BackboneConfig(**PLAIN | settings), root=root / "cache")


def words(root, **settings):
    return backbone(root, **settings).language.questions([["dog", "cat"]], keep=True).words[0]


def as_bin(folder):
    """Turns safetensors, whole or in shards, into pickles."""
    for file in folder.glob("*.safetensors"):
        torch.save(load_file(file), folder / f"pytorch_{file.stem}.bin")
        file.unlink()
    for index in folder.glob("model.*.index.json"):
        text = index.read_text().replace('"model-', '"pytorch_model-')
        (folder / "pytorch_model.bin.index.json").write_text(text.replace(".safetensors", ".bin"))
        index.unlink()


def remove(folder, pattern):
    for file in folder.glob(pattern):
        file.unlink()


def drop_weights(folder, part):
    path = folder / "model.safetensors"
    save_file({k: v.clone() for k, v in load_file(path).items() if part not in k}, path)


def lose_pieces(folder):
    remove(folder, "tokenizer.json")
    (folder / "vocab.txt").write_text("[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\na\n")


def narrow(folder):
    config = folder / "config.json"
    config.write_text(
        config.read_text().replace('"intermediate_size": 16', '"intermediate_size": 8')
    )


def parts(kind, name):
    """A BERT runs as transformers has it, and an X-CLIP on this project's layers."""
    return {"text": name} if kind == "bert" else {"video": name, "text": None}


@pytest.mark.parametrize("kind", ["bert", "xclip"])
@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda folder: remove(folder, "tokenizer*"), "tokenizer's files are missing"),
        (lambda folder: (folder / "tokenizer.json").write_text("{"), "tokenizer cannot be read"),
        (lose_pieces, r"6 of its \d+ word pieces"),
        (lambda folder: drop_weights(folder, ".0."), r"no weights for \S*encoder.layers?.0"),
        (narrow, "cannot be read as its config describes"),
        (lambda folder: remove(folder, "*.safetensors"), "a file of its weights is missing"),
        (lambda folder: os.truncate(folder / "model.safetensors", 999), "weights cannot be read"),
        (lambda folder: remove(folder, "config.json"), "config.json is missing"),
    ],
)
def test_a_backbone_that_is_not_whole_is_refused_and_nothing_is_stored(
    tmp_path, kind, damage, cause
):
    name = write_backbone(tmp_path / kind, kind)
    damage(Path(name))
    with pytest.raises(CmqrError, match=f"{cause}.*; copy it again"):
        words(tmp_path, **parts(kind, name))
    assert not (tmp_path / "cache").exists()


def test_weights_that_are_never_run_may_be_missing(tmp_path, folders):
    drop_weights(shutil.copytree(folders["bert"], tmp_path / "bert"), "pooler")
    assert words(tmp_path, text=str(tmp_path / "bert")).equal(words(tmp_path, text=folders["bert"]))


def test_a_download_with_no_tokenizer_is_refused_offline_and_completed_online(hub, tmp_path):
    write_backbone(hub.publish("a"), "xclip")
    remove(model_folder(NAME), "tokenizer*")
    hub.connected = False
    with pytest.raises(CmqrError, match=r"tokenizer's files are missing; delete .*some--model to"):
        words(tmp_path, video=NAME, text=None)
    hub.connected = True
    dog, cat = words(tmp_path, video=NAME, text=None)
    assert not dog.equal(cat)


@pytest.mark.parametrize("kind", ["bert", "xclip"])
@pytest.mark.parametrize(("shard", "pickled"), [("5KB", False), ("5KB", True), ("1GB", True)])
def test_sharded_and_bin_backbones_give_the_same_vectors(
    hub, folders, tmp_path, kind, shard, pickled
):
    write_backbone(remote := hub.publish("a"), kind, max_shard_size=shard)
    if pickled:
        as_bin(remote)
    weights = [file for file in model_folder(NAME).glob("*model*") if file.suffix != ".json"]
    assert (len(weights) > 1) == (shard == "5KB")
    weights[0].unlink()
    found, expected = (words(tmp_path, **parts(kind, name)) for name in (NAME, folders[kind]))
    assert found.equal(expected)


def test_only_one_form_of_the_weights_is_downloaded(hub):
    write_backbone(remote := hub.publish("a"), "bert")
    (remote / "pytorch_model.bin").touch()
    assert not list(model_folder(NAME).glob("*.bin"))


@pytest.mark.parametrize("kind", ["bert", "xclip"])
def test_a_bin_that_holds_more_than_weights_is_not_unpickled(tmp_path, kind):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    name = write_backbone(tmp_path / kind, kind)
    remove(Path(name), "*.safetensors")
    torch.save({"weight": Trap()}, tmp_path / kind / "pytorch_model.bin")
    with pytest.raises(CmqrError, match="weights cannot be read"):
        words(tmp_path, **parts(kind, name))
    assert not (tmp_path / "ran").exists()


def test_a_checkpoint_keeps_to_its_revision_when_the_hub_moves_on(hub, planted, video, tmp_path):
    write_backbone(hub.publish("a"), "xclip")
    settings = f"backbone.video={NAME}", "backbone.text=null", "training.epochs=1"
    trained = train_on(planted, tmp_path / "model", *settings)
    assert trained.config.backbone.revisions == {NAME: "a" * 40}

    def explain(cache):
        encoder._opened.clear()
        model = NetworkExplainer(load_checkpoint(tmp_path / "model"), root=tmp_path / cache)
        return model.explain(video, COLOUR).to_dict()

    before = explain("first")
    write_backbone(hub.publish("b"), "xclip", seed=1)
    shutil.rmtree(hub.folder / "cache")
    assert model_folder(NAME).name == "b" * 40
    assert explain("second") == before

    model = cmqr.load(tmp_path / "model")
    run, sheet = evaluate(model, *data(planted))
    case = next(run.save(tmp_path / "run", sheet.pack).cases.itertuples())
    hub.connected = False
    shutil.rmtree(hub.folder / "cache")
    encoder._opened.clear()
    elsewhere = NetworkExplainer(model.checkpoint, root=tmp_path / "third", run=tmp_path / "run")
    assert elsewhere.explain(Stored(case.content, ""), case.question).answer == case.prediction


def test_each_revision_has_its_own_features_and_text_vectors(hub, video, tmp_path):
    found = []
    for seed, digit in enumerate("ab"):
        write_backbone(hub.publish(digit), "xclip", seed)
        settings = {"video": NAME, "text": None, "revisions": {NAME: hub.main}}
        found.append(
            (backbone(tmp_path, **settings).features(video).motion, words(tmp_path, **settings))
        )
    assert all((one - other).abs().max() > 0.1 for one, other in zip(*found, strict=True))


def test_a_folder_that_changed_is_refused_if_pinned_and_otherwise_read_afresh(tmp_path):
    name = write_backbone(tmp_path / "bert", "bert")
    revisions = pinned(BackboneConfig(**PLAIN | {"text": name})).revisions
    before = words(tmp_path, text=name)
    (tmp_path / "bert/notes.txt").write_text("mine")
    assert words(tmp_path / "other", text=name, revisions=revisions).equal(before)
    write_backbone(tmp_path / "bert", "bert", seed=1)
    assert not words(tmp_path, text=name).equal(before)
    with pytest.raises(CmqrError, match="not those that this model was trained on"):
        words(tmp_path / "another", text=name, revisions=revisions)


def test_saving_an_old_checkpoint_again_pins_its_reader_and_checks_it(reading, tmp_path):
    folder = shutil.copytree(reading.checkpoint.folder, tmp_path / "copy")
    config = json.loads((folder / "config.json").read_text())
    old = {key: value for key, value in config.items() if key != "checksum"} | {"format": 1}
    old["backbone"] = {key: value for key, value in old["backbone"].items() if key != "revisions"}
    (folder / "config.json").write_text(json.dumps(old))
    load_checkpoint(folder).save(folder)
    assert json.loads((folder / "config.json").read_text()) == config
    assert list(config["backbone"]["revisions"]) == [config["backbone"]["scene_reader"]]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"key_frame": "resnet"}, "cannot be backbone.key_frame, which must be a SigLIP"),
        ({"key_frame": "xclip"}, "cannot be backbone.key_frame"),
        ({"video": "xclip", "key_frame": "xclip"}, "cannot be both"),
        ({"video": "siglip"}, "cannot be backbone.video, which must be an X-CLIP or a ResNet"),
        ({"video": "bert"}, "cannot be backbone.video"),
        ({"text": "xclip"}, "cannot be backbone.text"),
        ({"video": "resnet", "text": None}, "reads no text"),
        ({"scene_reader": "siglip"}, "cannot be backbone.scene_reader"),
        ({"video": "xclip", "size": 32}, "of 24 pixels.*set backbone.size=24"),
        ({"key_frame": "siglip", "size": 32}, "set backbone.key_frame_size=24"),
        ({"key_frame": "siglip", "key_frame_size": 4}, "needs 8 or more"),
        ({"scene_reader": "blip", "scene_reader_size": 4}, "needs 8 or more"),
    ],
)
def test_a_bad_pairing_is_refused(folders, tmp_path, settings, cause):
    settings = {name: folders.get(value, value) for name, value in settings.items()}
    with pytest.raises(CmqrError, match=cause):
        pinned(BackboneConfig(**PLAIN | settings))
    with pytest.raises(CmqrError, match=cause):
        backbone(tmp_path, **settings).load()


def test_stored_features_do_not_hide_a_bad_pairing(folders, video, tmp_path):
    backbone(tmp_path, video=folders["resnet"]).features(video)
    with pytest.raises(CmqrError, match=r"cannot be backbone\.key_frame"):
        backbone(tmp_path, key_frame=folders["resnet"]).features(video)


def test_an_encoder_with_a_size_of_its_own_may_differ_from_the_frames(folders, video, tmp_path):
    settings = {"key_frame": folders["siglip"], "key_frame_size": 16, "key_regions": True}
    made = backbone(
        tmp_path, size=32, scene_reader=folders["blip"], scene_reader_size=48, **settings
    )
    assert (made.features(video).key_regions.shape[1], made.reader.grid) == (4, 6)


def test_a_checkpoint_from_the_hub_is_named_by_its_id(hub, tiny, planted, tmp_path):
    shutil.copytree(tiny.checkpoint.folder, hub.publish("a"))
    model = cmqr.load(NAME)
    assert model.explain(planted / "videos/test0.mp4", COLOUR).checkpoint == NAME
    run, sheet = evaluate(model, *data(planted))
    run.save(tmp_path / "run", sheet.pack)
    assert load_run(tmp_path / "run").checkpoint == NAME
    assert load_checkpoint(tmp_path / "run/checkpoint" / NAME).answers == model.checkpoint.answers


def test_a_timeout_that_is_meant_as_never_is_one_that_a_socket_can_wait(hub, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 10**9)
    write_backbone(hub.publish("a"), "bert")
    model_folder(NAME)
    assert 3600 < constants.HF_HUB_ETAG_TIMEOUT < 2**31 / 1000


def test_the_typical_thing_is_fitted_in_training_and_kept_in_the_checkpoint(planted, tmp_path):
    name = write_backbone(tmp_path / "xclip", "xclip")
    settings = f"backbone.video={name}", "backbone.text=null", "training.epochs=1"
    train_on(planted, tmp_path / "model", *settings, "model.contrast=0.5")
    assert load_checkpoint(tmp_path / "model").network.region_match.typical.abs().max() > 0
