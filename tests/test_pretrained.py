import numpy as np
import pytest
import torch
from transformers import BlipForQuestionAnswering

import cmqr
from cmqr import CmqrError, Intervention
from cmqr.adapters.pretrained.chat import SmolVlm
from cmqr.features.blip import MEAN, STD, Blip
from tests.black_boxes import write_video
from tests.tiny_chat import write_llava, write_smol
from tests.tiny_reader import write_reader

QUESTION = "what colour is it?"
FRAMES = np.random.default_rng(0).integers(0, 255, (2, 32, 32, 3), np.uint8)


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("hf") / "patch.mp4")


@pytest.fixture(autouse=True)
def full_precision(monkeypatch):
    monkeypatch.setattr("cmqr.features.pretrained.fast_dtype", lambda _: torch.float32)


def opened(write, folder):
    return cmqr.load(f"hf:{write(folder)}", "cpu")


@pytest.mark.parametrize("write", [write_reader, write_smol, write_llava])
def test_a_transformers_model_is_explained_with_and_without_options(write, video, tmp_path):
    model = opened(write, tmp_path)
    why = model.explain(video, QUESTION, attribution="red")
    trust = why.attribution.trust
    assert (why.checkpoint, len(why.clips), why.lgcam) == (f"hf:{tmp_path.name}", 4, None)
    assert any(why.attribution.shapley)
    assert sum(why.attribution.shapley) == pytest.approx(
        np.log(trust.probability / trust.no_video), abs=1e-3
    )
    blind = model.explain(video, QUESTION, intervention=Intervention(drop_clips=range(4)))
    assert blind.answers == why.no_video
    chosen = model.explain(video, QUESTION, ["red", "blue", "dog"])
    assert len({each.probability for each in chosen.answers}) == 3
    assert sum(each.probability for each in chosen.answers) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize(
    ("write", "kind", "method"),
    [(write_reader, Blip, "encode_picture"), (write_smol, SmolVlm, "_encode")],
)
def test_each_frame_is_encoded_once(write, kind, method, video, tmp_path, monkeypatch):
    encode, seen = getattr(kind, method), []
    monkeypatch.setattr(kind, method, lambda *given: seen.append(1) or encode(*given))
    model = opened(write, tmp_path)
    model.smallest_change(video, QUESTION)
    model.explain(video, "which is it?", ["red", "dog"], intervention=Intervention(drop_clips=[1]))
    assert len(seen) == 4


def test_blip_on_one_frame_gives_the_stock_models_probability(tmp_path):
    ours = opened(write_reader, tmp_path).calls.scorer
    blip, ids = ours.model, torch.tensor(ours.model.pieces(["what colour is it ?"]))
    pixels = blip.pixels(torch.from_numpy(FRAMES[:1]), MEAN, STD)
    stock = BlipForQuestionAnswering.from_pretrained(blip.name).requires_grad_(False)
    seen = stock.vision_model(pixel_values=pixels)[0]
    asked = stock.text_encoder(input_ids=ids, encoder_hidden_states=seen)[0]
    answer = torch.tensor([[blip.start, *blip.pieces(["red"])[0][1:]]])
    logits = stock.text_decoder(input_ids=answer, encoder_hidden_states=asked).logits
    theirs = logits[0].log_softmax(-1)[[0, 1], answer[0, 1:]].sum()
    assert ours.score(FRAMES[:1], QUESTION, "red") == pytest.approx(float(theirs), abs=1e-3)


def test_smolvlm_without_its_processor_gives_the_stock_forward_pass(tmp_path):
    ours = opened(write_smol, tmp_path).calls.scorer
    tile = f"<fake_token_around_image><global-img>{'<image>' * 4}<fake_token_around_image>"
    ids = ours._ids(f"User:{tile * 2}{QUESTION}<end> Bot:")
    pixels = torch.from_numpy(FRAMES).permute(0, 3, 1, 2)[None] / 127.5 - 1
    theirs = ours.weights.model(input_ids=ids, pixel_values=pixels).logits[0, -1].log_softmax(-1)
    assert ours._state(FRAMES, QUESTION)[1].tolist() == pytest.approx(theirs.tolist(), abs=1e-3)


def test_a_model_of_another_kind_is_refused(video, tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "bert"}')
    with pytest.raises(CmqrError, match="not a vision-language model"):
        cmqr.load(f"hf:{tmp_path}").explain(video, QUESTION)
