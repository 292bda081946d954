"""What is stored is checked when it is read. A cache is computed again, and the rest is refused."""

import errno
import json
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from safetensors.torch import load_file, save_file

import viz
from cmqr import CmqrError, Explanation
from cmqr.adapters.network.explainer import NetworkExplainer
from cmqr.features import backbone as backbones
from cmqr.features.backbone import TIMELINE, Backbone
from cmqr.features.config import BackboneConfig
from cmqr.features.scene_reader import Prompt
from cmqr.features.store_v1 import FeatureStoreV1, TextStoreV1
from cmqr.features.word_vectors import HashedWords
from cmqr.inference.checkpoint import load_checkpoint
from cmqr.support.files import bundled
from cmqr.video import Stored, VideoFile
from tests.planted import COLOUR, PRESET

RUN = Path(__file__).parent / "formats/v1/run"
CONFIG = BackboneConfig(**PRESET["backbone"])


@pytest.fixture
def video(planted):
    return VideoFile(planted / "videos/test0.mp4")


def zero(path, count, place=0.5):
    content = bytearray(path.read_bytes())
    start = int(len(content) * place)
    content[start : start + count] = bytes(count)
    path.unlink()
    path.write_bytes(content)


def sql(path, query, *values):
    with closing(sqlite3.connect(path)) as database, database:
        return database.execute(query, values).fetchall()


@pytest.mark.parametrize("entry", ["pixels", TIMELINE])
def test_a_feature_file_with_a_few_bytes_zeroed_is_made_again(video, tmp_path, entry):
    backbone = Backbone(CONFIG, root=tmp_path)
    before = backbone.watch(video)
    zero(backbone.store.path(entry, video.key), 8, 0.8)
    assert not backbone.has(video)
    after = backbone.watch(video)
    assert after.features.motion.equal(before.features.motion)
    assert after.pictures == before.pictures
    assert backbone.has(video)


@pytest.mark.parametrize("change", ["data = zeroblob(length(data))", "rows = 1", "data = 7"])
def test_a_changed_text_vector_is_made_again_and_stored(tmp_path, change):
    language = Backbone(CONFIG, root=tmp_path).language
    before = language.questions([["a", "dog"]], keep=True).words
    (path,) = tmp_path.rglob("*.sqlite")
    stored = sql(path, "SELECT * FROM vectors")
    sql(path, f"UPDATE vectors SET {change}")
    assert language.questions([["a", "dog"]], keep=True).words.equal(before)
    assert sql(path, "SELECT * FROM vectors") == stored


def test_the_readers_patches_and_responses_are_made_again(reader_folder, video, tmp_path):
    config = CONFIG.model_copy(update={"scene_reader": reader_folder, "scene_reader_size": 24})

    def read():
        backbone = Backbone(config, root=tmp_path)
        prompt = Prompt(("what", "colour"), backbone.pictures(video)[:1])
        return backbone.reader.read_and_keep([prompt])[0].state

    before = read()
    (patches,), (responses,) = tmp_path.glob("*/*/*-at-24-*/*"), tmp_path.rglob("*-at-24-*.sqlite")
    zero(patches, 64, 0.7)
    ((stored,),) = sql(responses, "SELECT data FROM vectors")
    sql(responses, "UPDATE vectors SET data = ?", stored[:-8] + bytes(8))
    assert read().equal(before)


@pytest.mark.parametrize("age", ["first release", "earlier decoder"])
def test_an_earlier_decoders_entry_serves_only_a_run_or_a_video_that_is_gone(
    planted, video, tmp_path, monkeypatch, age
):
    right = Backbone(CONFIG, root=tmp_path / "clean").features(video).motion
    old, other = tmp_path / "old", VideoFile(planted / "videos/test1.mp4")
    with monkeypatch.context() as earlier:
        earlier.setattr(backbones, "DECODER", backbones.DECODER - 1)
        Backbone(CONFIG, root=old).watch(video, other.read(CONFIG.sampling))
    if age == "first release":
        for path in list((old / "features-v2").rename(old / "features-v1").glob("*/*/*")):
            save_file({name: part.clone() for name, part in load_file(path).items()}, path)

    kept = Backbone(CONFIG, root=old).features(Stored(video.key, "gone")).motion.clone()
    assert not kept.equal(right)
    assert Backbone(CONFIG, root=tmp_path / "clean", run=old).features(video).motion.equal(kept)
    assert Backbone(CONFIG, root=old).features(video).motion.equal(right)


@pytest.mark.parametrize("entry", ["pixels", TIMELINE])
@pytest.mark.parametrize("place", [0.3, 0.6])
def test_a_zeroed_sector_in_a_released_feature_file_is_noticed(tmp_path, entry, place):
    store = FeatureStoreV1(shutil.copytree(RUN, tmp_path / "run"), CONFIG)
    (path,) = (store.folder / entry).iterdir()
    assert store.read(entry, path.stem)
    zero(path, 512, place)
    assert store.read(entry, path.stem) is None


def test_released_text_vectors_are_used_unless_damaged_or_all_alike(tmp_path, monkeypatch):
    path = TextStoreV1(shutil.copytree(RUN, tmp_path / "old"), "hashed-words").path
    texts = [text for (text,) in sql(path, "SELECT text FROM vectors")]
    encoded, encode = [], HashedWords.encode_text
    monkeypatch.setattr(HashedWords, "encode_text", lambda *a: encoded.extend(a[1]) or encode(*a))

    def answers():
        encoded.clear()
        shutil.rmtree(tmp_path / "old/features-v2", ignore_errors=True)
        return Backbone(CONFIG, root=tmp_path / "old").language.answers(texts, keep=True)

    right = answers()
    assert not encoded
    sql(path, "UPDATE vectors SET data = zeroblob(length(data)) WHERE text = ?", texts[0])
    assert (answers().equal(right), encoded) == (True, texts[:1])
    sql(path, "UPDATE vectors SET rows = 1, data = ?", right[0].numpy().tobytes())
    assert answers().equal(right)


def test_a_runs_damaged_text_store_is_left_in_place(tmp_path):
    path = TextStoreV1(shutil.copytree(RUN, tmp_path / "run"), "hashed-words").path
    path.write_bytes(b"damaged" * 99)
    language = Backbone(CONFIG, root=tmp_path, run=tmp_path / "run").language
    assert len(language.answers(["dog"])) == 1
    assert path.exists()


@pytest.mark.parametrize("name", ["crossroads-causal", "crossroads-plain"])
def test_a_released_checkpoint_opens_unless_part_of_it_is_zeroed(tmp_path, name):
    folder = shutil.copytree(bundled("checkpoints") / name, tmp_path / name)
    config = json.loads((folder / "config.json").read_text())
    config.pop("checksum", None)
    (folder / "config.json").write_text(json.dumps(config | {"format": 1}))
    assert load_checkpoint(folder).answers
    zero(folder / "model.safetensors", 4096)
    with pytest.raises(CmqrError, match="damaged"):
        load_checkpoint(folder)


def test_a_checkpoints_card_audit_and_line_ends_may_change(tiny, tmp_path):
    folder = shutil.copytree(tiny.checkpoint.folder, tmp_path / "copy")
    (folder / "README.md").write_text("Mine.")
    (folder / "audit.json").write_text("{}")
    (folder / "config.json").write_text((folder / "config.json").read_text(), newline="\r\n")
    assert load_checkpoint(folder).card == "Mine."


@pytest.mark.parametrize("save", [Explanation.save, viz.save])
def test_a_saved_explanation_may_be_reformatted_and_not_changed(tiny, video, tmp_path, save):
    why = tiny.explain(video, COLOUR)
    save(why, tmp_path / "why.json")
    content = json.loads((tmp_path / "why.json").read_text())
    again = Explanation.parse(json.dumps(content, indent=2, sort_keys=True), "why.json")
    assert again.to_dict() == why.to_dict()
    assert "checksum" not in why.to_dict()
    content["answers"][0]["probability"] /= 2
    with pytest.raises(CmqrError, match=r"why\.json was damaged or edited"):
        Explanation.parse(json.dumps(content), "why.json")


@pytest.mark.parametrize("fault", [errno.ENOSPC, errno.EROFS, errno.ENOTDIR])
def test_a_cache_that_cannot_be_written_does_not_stop_an_answer(
    reading, video, tmp_path, monkeypatch, fault
):
    def refuse(*_, **__):
        raise OSError(fault, os.strerror(fault))

    def explain(root):
        return NetworkExplainer(reading.checkpoint, root).explain(video, COLOUR, attribution=True)

    expected = explain(tmp_path / "free").to_dict()
    if fault == errno.ENOTDIR:
        (tmp_path / "cache").touch()
    else:
        monkeypatch.setattr(Path, "write_bytes" if fault == errno.ENOSPC else "mkdir", refuse)
    assert explain(tmp_path / "cache").to_dict() == expected
    assert not list(tmp_path.glob("cache/**/*.safetensors"))
