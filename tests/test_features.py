import errno
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from torch.nn.functional import cosine_similarity

from cmqr import CmqrError, read_video
from cmqr.data.bank import DiskRows
from cmqr.data.examples import Examples
from cmqr.data.question import Question
from cmqr.features import encoder, xclip
from cmqr.features.backbone import Backbone
from cmqr.features.config import SIGLIP2, XCLIP, BackboneConfig
from cmqr.features.encoder import shared_encoder
from cmqr.features.extraction import extract
from cmqr.features.pixels import PixelEncoder
from cmqr.features.text_store import TextStore
from cmqr.support.files import trim_cache
from cmqr.support.hub import model_folder
from cmqr.video import Sampling, VideoFile
from tests.planted import PRESET, write_photo
from viz.examples import examples

CPU = torch.device("cpu")


@pytest.fixture
def backbone(tmp_path):
    return Backbone(BackboneConfig(**PRESET["backbone"]), root=tmp_path)


@pytest.fixture
def encoded(monkeypatch):
    """Lists the shape of every batch of frames that the pixel encoder is given."""
    shapes, encode = [], PixelEncoder.encode_clips
    monkeypatch.setattr(
        PixelEncoder, "encode_clips", lambda self, x: shapes.append(x.shape[:2]) or encode(self, x)
    )
    return shapes


def videos(planted, count):
    return {str(n): VideoFile(planted / f"videos/train{n}.mp4") for n in range(count)}


def test_features_are_kept_by_content_and_by_settings(backbone, planted, tmp_path, encoded):
    (source,) = videos(planted, 1).values()
    copy = VideoFile(shutil.copy(source.path, tmp_path / "renamed.mp4"))
    assert torch.equal(backbone.features(source).motion, backbone.features(copy).motion)
    assert len(encoded) == 1
    Backbone(backbone.config.model_copy(update={"size": 12}), root=tmp_path).features(source)
    assert len(encoded) == 2


def test_extraction_resumes_and_lists_what_it_cannot_read(backbone, planted, tmp_path, encoded):
    def stop(stage, done, total):
        if done == 2:
            raise KeyboardInterrupt

    (tmp_path / "bad.mp4").touch()
    sources = videos(planted, 5) | {"bad": VideoFile(tmp_path / "bad.mp4")}
    with pytest.raises(KeyboardInterrupt):
        extract(sources, backbone, stop)
    assert extract(sources, backbone) == {"bad": "bad.mp4 is empty."}
    assert len(encoded) == 5


def test_a_damaged_entry_is_computed_again(backbone, planted):
    (source,) = videos(planted, 1).values()
    before, words = (
        backbone.features(source).motion.clone(),
        backbone.language.questions([["a"]], keep=True).words,
    )
    for path in (
        backbone.store.path("pixels", source.key),
        TextStore(backbone.root, "hashed-words").path,
    ):
        path.unlink()
        path.write_bytes(b"damaged" * 40)
    assert torch.equal(backbone.features(source).motion, before)
    assert torch.equal(backbone.language.questions([["a"]], keep=True).words, words)


def test_a_full_disk_gets_one_sentence_and_leaves_no_half_file(backbone, planted, monkeypatch):
    def fill_up(path, content):
        with path.open("wb") as file:
            file.write(content[:10])
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(Path, "write_bytes", fill_up)
    with pytest.raises(CmqrError, match="No space left on device"):
        extract(videos(planted, 1), backbone)
    assert not [path for path in backbone.root.rglob("*") if path.is_file()]


def test_a_still_is_encoded_once_and_stands_for_every_clip(backbone, encoded):
    assert backbone.encode(np.zeros((8, 2, 24, 24, 3), np.uint8)).appearance.shape[:2] == (8, 2)
    assert encoded == [(1, 1)]


def test_what_a_visitor_types_is_not_written_to_disk(backbone):
    backbone.language.questions([["my", "secret"]])
    assert not list(backbone.root.iterdir())


@pytest.mark.parametrize("limit", ["20GB", "-1", "nan"])
def test_a_cache_limit_that_is_no_size_gets_one_sentence(monkeypatch, tmp_path, limit):
    monkeypatch.setenv("CMQR_CACHE", str(tmp_path))
    monkeypatch.setenv("CMQR_CACHE_GB", limit)
    with pytest.raises(CmqrError, match="number of gigabytes"):
        trim_cache()


def test_the_cache_is_trimmed_oldest_first_and_other_files_are_left(tmp_path, monkeypatch):
    monkeypatch.setenv("CMQR_CACHE", str(tmp_path))
    monkeypatch.setenv("CMQR_CACHE_GB", str(1500 / 2**30))
    (tmp_path / "features-v1").mkdir()
    for age, name in enumerate(("mine.txt", "features-v1/old", "features-v1/new"), 1):
        (tmp_path / name).write_bytes(bytes(1000))
        os.utime(tmp_path / name, (age, age))
    trim_cache()
    assert sorted(path.name for path in tmp_path.rglob("*") if path.is_file()) == [
        "mine.txt",
        "new",
    ]


def test_a_failed_download_gets_one_sentence_and_an_interrupted_one_goes_on(tmp_path, monkeypatch):
    (tmp_path / "config.json").write_text("{}")
    connected = False

    def download(name, revision, allow_patterns, local_files_only=False):
        if not local_files_only:
            if not connected:
                raise ConnectionError(errno.ENETUNREACH, "Network is unreachable")
            (tmp_path / "model.safetensors").touch()
        return str(tmp_path)

    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    with pytest.raises(CmqrError, match=r"Could not download some/model .*unreachable"):
        model_folder("some/model")
    connected = True
    assert (model_folder("some/model") / "model.safetensors").exists()
    connected = False
    assert model_folder("some/model") == tmp_path


def test_glove_vectors_come_from_the_file(tmp_path):
    (tmp_path / "glove.txt").write_text("the 1 0 0\ndog 0 2 0\n")
    (rows,) = shared_encoder(f"glove:{tmp_path}/glove.txt", CPU).encode_text(["dog the unseen"])
    assert rows.shape == (4, 3)
    assert rows[1:3].tolist() == [[0, 2, 0], [1, 0, 0]]


def test_bert_gives_each_word_one_vector_however_many_pieces_it_has(tmp_path):
    from transformers import BertConfig, BertModel, BertTokenizer

    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "dog", "##s", "run"]
    BertTokenizer(vocab={piece: number for number, piece in enumerate(pieces)}).save_pretrained(
        tmp_path
    )
    BertModel(
        BertConfig(
            vocab_size=8,
            hidden_size=8,
            num_hidden_layers=1,
            num_attention_heads=1,
            intermediate_size=8,
        )
    ).save_pretrained(tmp_path)
    config = BackboneConfig(video="pixels", key_frame=None, text=str(tmp_path))
    text = Backbone(config, root=tmp_path).language.questions([["dogs", "run"], ["dog"]])
    assert text.present.tolist() == [[True, True], [True, False]]
    assert not torch.equal(text.words[0, 0], text.words[1, 0])


def test_the_fast_x_clip_gives_the_stock_models_features():
    from transformers import XCLIPModel

    frames = torch.from_numpy(read_video(examples()["cup"].source.path, Sampling(1, 8)).frames)
    ours, stock = (
        shared_encoder(XCLIP, CPU),
        XCLIPModel.from_pretrained(model_folder(XCLIP), dtype=torch.float32),
    )
    with torch.no_grad():
        expected = stock.get_video_features(
            ours.pixels(frames[0], xclip.MEAN, xclip.STD)[None]
        ).pooler_output
        assert cosine_similarity(ours.encode_clips(frames)["motion"].float(), expected) > 0.99


def test_the_text_towers_give_the_stock_models_vectors(monkeypatch):
    from transformers import AutoModel, AutoTokenizer

    monkeypatch.setenv("CMQR_PRECISION", "fp32")
    monkeypatch.setattr(encoder, "_opened", {})
    texts = ["a photo of a dog", "a photo of a cockatoo", "a photo", "what is the dog doing"]
    texts += ["a red " * 25, "the blue " * 25]
    for name, padding in (
        (XCLIP, {"padding": True}),
        (SIGLIP2, {"padding": "max_length", "max_length": 64}),
    ):
        folder = model_folder(name)
        ids = AutoTokenizer.from_pretrained(folder)(texts, return_tensors="pt", **padding).input_ids
        with torch.no_grad():
            stock = AutoModel.from_pretrained(folder).get_text_features(ids).pooler_output
            ours = torch.cat(shared_encoder(name, CPU).encode_text(texts))
        torch.testing.assert_close(ours, stock, atol=1e-4, rtol=0)


def test_no_clip_sees_another_in_the_real_backbones(shipped):
    frames = read_video(examples()["reel"].source.path).frames
    first, second = (shipped.backbone.encode(frames[clips]) for clips in ([0, 3], [0, 6]))
    for name, part in first.parts().items():
        assert torch.equal(part[0], getattr(second, name)[0])
        assert not torch.equal(part[1], getattr(second, name)[1])


def test_a_bank_gives_back_every_eight_bit_value_exactly(tmp_path):
    values = torch.arange(256, dtype=torch.uint8).view(torch.float8_e4m3fn).float().nan_to_num()
    table = DiskRows(tmp_path, CPU, torch.float8_e4m3fn)
    table.append(values[None])
    assert torch.equal(table.take(np.array([0]))[0], values)


def test_more_questions_encode_only_what_is_new_and_leave_the_others_alone(
    backbone, tmp_path, monkeypatch
):
    photo, language = VideoFile(write_photo(tmp_path / "red.png", "red", 1)), backbone.language
    old = Question("1", "red", "what is it?", "a box", ("a box", "", "a cup"))
    new = Question("2", "red", "which one is red?", "a hat", ("a hat", "a box"))
    first = Examples([old], lambda _: photo, backbone)
    before = first.batch(np.array([0]), "choice")
    encode, asked = language.questions, []
    monkeypatch.setattr(
        language, "questions", lambda texts, **how: asked.extend(texts) or encode(texts, **how)
    )
    batch = first.with_more([new, old, new], None).batch(np.array([3, 2]), "choice")
    assert (asked, len(first)) == ([new.words], 1)

    text, (options, offered) = encode([new.words, old.words]), batch.options
    assert torch.equal(batch.text.present, text.present)
    assert torch.equal(batch.text.words[text.present], text.words[text.present].float())
    assert torch.equal(batch.text.sentence, text.sentence.float())
    assert offered.tolist() == [[True, True, False], [True, False, True]]
    wanted = language.answers(["a hat", "a box", "a box", "a cup"])
    assert torch.equal(options[offered], wanted.float())
    assert torch.equal(first.batch(np.array([0]), "choice").text.words, before.text.words)
